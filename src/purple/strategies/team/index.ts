import { Failure, stopsRun } from "../../../core/contract/failure.js";
import type { Model } from "../../../core/contract/model.js";
import { Scope } from "../../../core/process/waiting.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";
import { plannerNeedsEndpoint, plannerSettings } from "../../../core/settings/side-models.js";
import { LoopLimits } from "../../agent/limits.js";
import type { Agent, Ending } from "../../agent/session.js";
import { openWorkspace } from "../../tools/workspace.js";
import { connectOtherModel } from "../member.js";
import type { Job, StrategyMaker } from "../strategy.js";
import { rosterFor } from "./roster.js";
import { Rounds } from "./rounds.js";
import { Team } from "./team.js";

/** A planner, a critic, workers and an answer finder, who talk on threads and share one budget and one workspace. */
export const team: StrategyMaker = async (agent, settings) => {
  const planner = await plannerModel(agent.model, settings);
  return {
    facts: { planner_model: planner.info.name, team: rosterFor(agent, planner, true).compact ? "compact" : "full" },
    solve: (job) => solveTogether(agent, planner, job),
  };
};

async function solveTogether(agent: Agent, planner: Model, job: Job): Promise<Ending> {
  const { question, allowance, emit } = job;
  if (agent.model.info.slots === 1) {
    const text = "The endpoint has one slot, so the team's members take turns. Give it a longer --timeout.";
    emit({ type: "note", kind: "info", text });
  }
  const workspace = await openWorkspace(question.files);
  const scope = new Scope(job.signal);
  const limits = new LoopLimits(allowance, { ...job, signal: scope.signal });
  const context = { ...job, workspace, limits, emit: limits.counting(emit) };
  const roster = rosterFor(agent, planner, question.files.length > 0);
  const members = new Team(roster, context, (fatal) => scope.abort(fatal));
  try {
    const ending = await new Rounds(members, roster, context).run();
    scope.signal.throwIfAborted();
    return ending;
  } finally {
    limits.end();
    scope.end();
    await members.close();
    await workspace.close();
  }
}

async function plannerModel(workers: Model, settings: PurpleSettings): Promise<Model> {
  const own = plannerSettings(settings);
  if (!own) return workers;
  // That server answers with its one model whatever name is asked for, and the run would record the wrong one.
  if (workers.info.server === "gaia-model" && !settings.plannerBaseUrl) throw plannerNeedsEndpoint();
  const blame = (error: unknown): never => {
    if (!stopsRun(error)) throw error;
    throw new Failure(error.kind, `The planner's model (see the GAIA_PLANNER_* settings) failed. ${error.message}`);
  };
  const keyName = own.openaiKey === settings.openaiKey ? undefined : "GAIA_PLANNER_API_KEY";
  const options = { prices: settings.plannerPrices, priceSetting: "GAIA_PLANNER_PRICES", keyName };
  const model = await connectOtherModel(settings, own, options).catch(blame);
  return { info: model.info, reply: (prompt, context) => model.reply(prompt, context).catch(blame) };
}
