import { randomInt } from "node:crypto";
import { isSelfHosted } from "../../core/contract/model.js";
import type { Facts, ModelInfo } from "../../core/contract/profile.js";
import type { StrategyContext } from "../../core/contract/strategy.js";
import type { PurpleSettings } from "../../core/settings/settings.js";
import type { NamedChoice } from "./models.js";

export interface Voter {
  name: string;
  model: NamedChoice;
  seed: number | undefined;
}

export interface Voters {
  /** The voters of one task. */
  draw(repeat?: number): Voter[];
  facts: Facts;
}

/** At the 0.2 that we choose for llama.cpp, voters mostly repeat one another, and a vote adds only cost. */
const VARIED_TEMPERATURE = 0.7;

/** A model's first voter samples as a solo attempt does. Its others differ by seed and, unless the user chose it, temperature. */
export async function prepareVoters(settings: PurpleSettings, describe: StrategyContext["describe"]): Promise<Voters> {
  const { votes, voteModels, votePrices, seed } = settings;
  const { model: main } = await describe();
  const names = Array.from({ length: votes }, (_, index) => voteModels?.[index % voteModels.length] ?? main.name);
  const voters: (Omit<Voter, "seed"> & { info: ModelInfo })[] = [];
  for (const [index, name] of names.entries()) {
    const usual = { name, prices: votePrices?.[name], priceSetting: "GAIA_VOTE_PRICES" };
    const isOurChoice =
      (await describe(usual)).model.sampling.temperature !== undefined && settings.temperature === undefined;
    const temperature = settings.voteTemperature ?? (isOurChoice ? VARIED_TEMPERATURE : undefined);
    const model = names.indexOf(name) < index ? { ...usual, temperature } : usual;
    voters.push({
      name: `voter ${index + 1}${voteModels ? ` (${name})` : ""}`,
      model,
      info: (await describe(model)).model,
    });
  }
  const takesSeed = ({ server }: ModelInfo): boolean => seed !== undefined || isSelfHosted(server);
  const varied = voters.findLast(({ model }) => model.name === main.name)?.info ?? main;
  return {
    draw(repeat = 0): Voter[] {
      // Drawn anew for each task, so that the repeats of a run stay independent.
      const first = seed === undefined ? randomInt(2 ** 30) : seed + repeat * votes;
      return voters.map(({ info, ...voter }, index) => ({
        ...voter,
        seed: takesSeed(info) ? first + index : undefined,
      }));
    },
    facts: {
      votes,
      vote_seeds: seed !== undefined ? `from ${seed}` : takesSeed(main) ? "random" : "none",
      vote_temperature: varied.sampling.temperature ?? "default",
      ...(voteModels && { vote_models: names.join() }),
    },
  };
}
