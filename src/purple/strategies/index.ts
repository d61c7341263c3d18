import type { PurpleSettings } from "../../core/settings/settings.js";
import { solo } from "./solo.js";
import type { StrategyMaker } from "./strategy.js";

export const strategies: Record<PurpleSettings["strategy"], () => Promise<StrategyMaker>> = {
  solo: async () => solo,
  vote: async () => (await import("./vote.js")).vote,
  team: async () => (await import("./team/index.js")).team,
};
