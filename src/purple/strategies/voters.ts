import { randomInt } from "node:crypto";
import { isSelfHosted, type Model } from "../../core/contract/model.js";
import type { Facts } from "../../core/contract/profile.js";
import type { PurpleSettings } from "../../core/settings/settings.js";
import { voterSettings } from "../../core/settings/side-models.js";
import type { Agent } from "../agent/session.js";
import { connectOtherModel } from "./member.js";
import type { AgentFor } from "./strategy.js";

export interface Voter {
  name: string;
  agent: Agent;
}

export interface Voters {
  /** The voters of one task. */
  draw(repeat?: number): Voter[];
  facts: Facts;
}

/** At the 0.2 that we choose for llama.cpp, voters mostly repeat one another, and a vote adds only cost. */
const VARIED_TEMPERATURE = 0.7;

/** A model's first voter samples as a solo attempt does. Its others differ by seed and, unless the user chose it, temperature. */
export async function prepareVoters(main: Agent, settings: PurpleSettings, agentFor: AgentFor): Promise<Voters> {
  const { votes, voteModels, seed } = settings;
  const mainName = main.model.info.name;
  const names = Array.from({ length: votes }, (_, index) => voteModels?.[index % voteModels.length] ?? mainName);
  const usual = new Map([[mainName, main]]);
  const varied = new Map<string, Agent>();
  const voters: Voter[] = [];
  for (const [index, name] of names.entries()) {
    const own = name === mainName ? settings : voterSettings(settings, name);
    const first = usual.get(name) ?? (await agentFor(await connectVoter(settings, own)));
    usual.set(name, first);
    const isRepeat = names.indexOf(name) < index;
    if (isRepeat && !varied.has(name))
      varied.set(name, { ...first, model: await variedModel(first.model, settings, own) });
    voters.push({ name: `voter ${index + 1}${voteModels ? ` (${name})` : ""}`, agent: varied.get(name) ?? first });
  }
  const takesSeed = ({ info }: Model): boolean => seed !== undefined || isSelfHosted(info.server);
  const seeds = seed !== undefined ? `from ${seed}` : takesSeed(main.model) ? "random" : "none";
  const temperature = (varied.get(mainName) ?? main).model.info.sampling.temperature ?? "default";
  return {
    draw(repeat = 0): Voter[] {
      // Drawn anew for each task, so that the repeats of a run stay independent.
      const first = seed === undefined ? randomInt(2 ** 30) : seed + repeat * votes;
      return voters.map(({ name, agent }, index) => ({
        name,
        agent: takesSeed(agent.model) ? { ...agent, model: seeded(agent.model, first + index) } : agent,
      }));
    },
    facts: {
      votes,
      vote_seeds: seeds,
      vote_temperature: temperature,
      ...(voteModels && { vote_models: names.join() }),
    },
  };
}

async function variedModel(model: Model, main: PurpleSettings, own: PurpleSettings): Promise<Model> {
  const isOurChoice = model.info.sampling.temperature !== undefined && own.temperature === undefined;
  const temperature = own.voteTemperature ?? (isOurChoice ? VARIED_TEMPERATURE : undefined);
  if (temperature === undefined || model.info.server === "config") return model;
  return connectVoter(main, { ...own, temperature });
}

function connectVoter(main: PurpleSettings, own: PurpleSettings): Promise<Model> {
  return connectOtherModel(main, own, { prices: main.votePrices?.[own.model ?? ""], priceSetting: "GAIA_VOTE_PRICES" });
}

function seeded(model: Model, seed: number): Model {
  return { info: model.info, reply: (prompt, context) => model.reply({ ...prompt, seed }, context) };
}
