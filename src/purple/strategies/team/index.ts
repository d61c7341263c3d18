import type { StrategyContext } from "../../../core/contract/strategy.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";
import { plannerNeedsEndpoint } from "../../../core/settings/side-models.js";
import type { NamedChoice } from "../models.js";
import type { ReadyStrategy } from "../strategy.js";
import { rosterFor } from "./roster.js";
import { Rounds } from "./rounds.js";
import { Team } from "./team.js";

/** A planner, a critic, workers and an answer finder, who talk on threads and share one budget and one workspace. */
export async function team(settings: PurpleSettings, describe: StrategyContext["describe"]): Promise<ReadyStrategy> {
  const agent = await describe();
  const choice = plannerChoice(settings);
  // That server answers with its one model whatever name is asked for, and the run would record the wrong one.
  if (choice && !choice.baseUrl && agent.model.server === "gaia-model") throw plannerNeedsEndpoint();
  const planner = { choice, info: (await describe(choice)).model };
  return {
    facts: { planner_model: planner.info.name, team: rosterFor(agent, planner, true).compact ? "compact" : "full" },
    async strategy(question, context) {
      if (agent.model.slots === 1) {
        const text = "The endpoint has one slot, so the team's members take turns. Give it a longer --timeout.";
        context.emit({ type: "note", kind: "info", text });
      }
      const members = new Team(rosterFor(agent, planner, question.files.length > 0), question, context);
      return new Rounds(members).run().finally(() => members.close());
    },
  };
}

/** Undefined where the planner shares the workers' model. */
function plannerChoice(settings: PurpleSettings): NamedChoice | undefined {
  const { plannerModel: name, plannerBaseUrl: baseUrl, plannerKey: apiKey, plannerPrices: prices } = settings;
  if (!name && !baseUrl) return undefined;
  const keyName = baseUrl || apiKey ? "GAIA_PLANNER_API_KEY" : undefined;
  return { name, baseUrl, apiKey, prices, priceSetting: "GAIA_PLANNER_PRICES", keyName };
}
