import type { AttemptContext } from "../../core/contract/attempt.js";
import type { Model } from "../../core/contract/model.js";
import type { Facts } from "../../core/contract/profile.js";
import type { Question } from "../../core/contract/solver.js";
import type { PurpleSettings } from "../../core/settings/settings.js";
import type { Allowance } from "../agent/limits.js";
import type { Agent, Ending } from "../agent/session.js";

export interface Job extends AttemptContext {
  question: Question;
  /** The caller's limits, within the operator's caps. */
  allowance: Allowance;
}

/** A way to spend the agent on a question. The executor makes a Solver of it, and counts usage from its trace. */
export interface Strategy {
  solve(job: Job): Promise<Ending>;
  /** Settings that the card and a run's record should name. */
  facts?: Facts;
}

/** The agent around another model, with the prompt and tools that suit it. */
export type AgentFor = (model: Model) => Promise<Agent>;

export type StrategyMaker = (
  agent: Agent,
  settings: PurpleSettings,
  agentFor: AgentFor,
) => Strategy | Promise<Strategy>;
