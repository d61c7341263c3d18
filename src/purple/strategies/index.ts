import { hash } from "node:crypto";
import { UsageError } from "../../core/contract/errors.js";
import type { GaiaConfig } from "../../core/settings/module.js";
import type { StrategyMaker } from "./common.js";

const builtIn: Record<string, StrategyMaker> = {
  // The only attempt needs no name in the trace.
  solo: async () => ({ strategy: (question, { attempt }) => attempt(question, { name: "" }) }),
  vote: async (...given) => (await import("./vote.js")).vote(...given),
  team: async (...given) => (await import("./team/index.js")).team(...given),
};

export function strategyNamed(name: string, { strategies: own = {} }: GaiaConfig): StrategyMaker {
  // A run's record tells by these names what kind of agent it had.
  const taken = Object.keys(own).find((each) => [...Object.keys(builtIn), "wrap"].includes(each.toLowerCase()));
  if (taken) throw new UsageError(`The strategy name "${taken}" in --config is one of ours. Choose another.`);
  const [maker, strategy] = [new Map(Object.entries(builtIn)).get(name), new Map(Object.entries(own)).get(name)];
  if (maker) return maker;
  if (!strategy) {
    const known = [...Object.keys(builtIn), ...Object.keys(own)].join(", ");
    throw new UsageError(`--strategy (GAIA_STRATEGY) must be one of ${known}, not "${name}". --config can add others.`);
  }
  const strategy_hash = hash("sha256", String(strategy)).slice(0, 16);
  return async () => ({ strategy, facts: { strategy_hash } });
}
