import type { Budget } from "../../core/contract/attempt.js";
import { definedFacts, type Facts } from "../../core/contract/profile.js";
import { defaults } from "../../core/contract/request.js";
import type { Limits } from "../../core/contract/solver.js";
import type { PurpleSettings } from "../../core/settings/settings.js";
import type { Allowance } from "../agent/limits.js";

/** The operator's caps on one task. A caller can lower them, never raise them. */
export type Caps = Partial<Pick<PurpleSettings, "taskMaxSeconds" | "taskMaxSteps" | "taskMaxCost">>;

export function allowanceOf(
  { timeout, maxSteps }: Limits,
  { taskMaxSeconds, taskMaxSteps, taskMaxCost }: Caps,
): Allowance {
  return {
    seconds: Math.min(timeout ?? taskMaxSeconds ?? defaults.timeout, taskMaxSeconds ?? Infinity),
    steps: Math.min(maxSteps ?? taskMaxSteps ?? defaults.maxSteps, taskMaxSteps ?? Infinity),
    cost: taskMaxCost,
  };
}

/** Under a task's own cap on cost, every call must have a price too. */
export function budgetFor({ cost }: Allowance, budget: Budget): Budget {
  if (cost === undefined) return budget;
  return { isCapped: true, prices: budget.prices, reserve: (dollars, signal) => budget.reserve(dollars, signal) };
}

export function capFacts({ taskMaxSeconds, taskMaxSteps, taskMaxCost }: Caps): Facts {
  return definedFacts({ task_max_seconds: taskMaxSeconds, task_max_steps: taskMaxSteps, task_max_cost: taskMaxCost });
}
