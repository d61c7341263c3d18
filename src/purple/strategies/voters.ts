import { randomInt } from "node:crypto";
import { isSelfHosted } from "../../core/contract/model.js";
import type { ModelInfo } from "../../core/contract/profile.js";
import type { StrategyMaker } from "./strategy.js";
import { VoteRun, type Voter } from "./vote.js";

/** At the 0.2 that we choose for llama.cpp, voters mostly repeat one another, and a vote adds only cost. */
const VARIED_TEMPERATURE = 0.7;

/** A model's first voter samples as a solo attempt does. Its others differ by seed and, unless the user chose it, temperature. */
export const vote: StrategyMaker = async (settings, describe) => {
  const { votes, voteModels, votePrices, seed } = settings;
  const { model: main } = await describe();
  const names = Array.from({ length: votes }, (_, index) => voteModels?.[index % voteModels.length] ?? main.name);
  const voters: [Omit<Voter, "seed">, ModelInfo][] = [];
  for (const [index, name] of names.entries()) {
    const usual = { name, prices: votePrices?.[name], priceSetting: "GAIA_VOTE_PRICES" };
    const isOurChoice =
      (await describe(usual)).model.sampling.temperature !== undefined && settings.temperature === undefined;
    const temperature = settings.voteTemperature ?? (isOurChoice ? VARIED_TEMPERATURE : undefined);
    const model = names.indexOf(name) < index ? { ...usual, temperature } : usual;
    const member = `voter ${index + 1}${voteModels ? ` (${name})` : ""}`;
    voters.push([{ name: member, model }, (await describe(model)).model]);
  }
  const takesSeed = ({ server }: ModelInfo): boolean => seed !== undefined || isSelfHosted(server);
  const varied = voters.findLast(([{ model }]) => model.name === main.name)?.[1] ?? main;
  return {
    strategy(question, context) {
      // Drawn anew for each task, so that the repeats of a run stay independent.
      const first = seed === undefined ? randomInt(2 ** 30) : seed + (question.repeat ?? 0) * votes;
      const drawn = voters.map(([voter, info], at) => ({ ...voter, seed: takesSeed(info) ? first + at : undefined }));
      return new VoteRun(drawn, question, context).run();
    },
    facts: {
      votes,
      vote_seeds: seed !== undefined ? `from ${seed}` : takesSeed(main) ? "random" : "none",
      vote_temperature: varied.sampling.temperature ?? "default",
      ...(voteModels && { vote_models: names.join() }),
    },
  };
};
