import { randomInt } from "node:crypto";
import type { Model } from "../../core/contract/model.js";
import type { Facts } from "../../core/contract/profile.js";
import type { PurpleSettings } from "../../core/settings/settings.js";
import { connectOtherModel } from "./member.js";

export interface Voters {
  /** One model for each voter of one task. */
  draw(): Model[];
  facts: Facts;
}

/** At the 0.2 that we choose for llama.cpp, voters mostly repeat one another, and a vote adds only cost. */
const VARIED_TEMPERATURE = 0.7;
const takesSeeds = ["llama-server", "gaia-model", "vllm", "ollama"];

/** The first voter samples as a solo attempt does. The others differ by seed and, unless the user chose it, temperature. */
export async function prepareVoters(model: Model, settings: PurpleSettings): Promise<Voters> {
  const { votes, voteTemperature } = settings;
  const { sampling, server } = model.info;
  const ourChoice = sampling.temperature !== undefined && settings.temperature === undefined;
  const temperature = voteTemperature ?? (ourChoice ? VARIED_TEMPERATURE : undefined);
  const varied = temperature === undefined ? model : await connectOtherModel(settings, { ...settings, temperature });
  const models = Array.from({ length: votes }, (_, index) => (index === 0 ? model : varied));
  const given = typeof sampling.seed === "number" ? sampling.seed : undefined;
  const seeds = given !== undefined ? `from ${given}` : takesSeeds.includes(server) ? "random" : "none";
  return {
    draw(): Model[] {
      // Drawn anew for each task, so that the repeats of a run stay independent.
      const first = given ?? randomInt(2 ** 30);
      return seeds === "none" ? models : models.map((each, index) => seeded(each, first + index));
    },
    facts: { votes, vote_seeds: seeds, vote_temperature: varied.info.sampling.temperature ?? "default" },
  };
}

function seeded(model: Model, seed: number): Model {
  return { info: model.info, reply: (request) => model.reply({ ...request, seed }) };
}
