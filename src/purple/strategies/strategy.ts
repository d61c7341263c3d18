import type { Facts } from "../../core/contract/profile.js";
import type { Strategy, StrategyContext } from "../../core/contract/strategy.js";
import type { PurpleSettings } from "../../core/settings/settings.js";

export interface ReadyStrategy {
  strategy: Strategy;
  /** Settings that the card and a run's record should name. */
  facts?: Facts;
}

/** Makes one of our strategies from its settings, when the executor starts. It gets nothing that a user's does not. */
export type StrategyMaker = (settings: PurpleSettings, describe: StrategyContext["describe"]) => Promise<ReadyStrategy>;
