import { Budget } from "../agent/budget.js";
import { runLoop } from "../agent/loop.js";
import type { Agent, Ending } from "../agent/session.js";
import { openWorkspace } from "../tools/workspace.js";
import type { Job, StrategyMaker } from "./strategy.js";

export const solo: StrategyMaker = (agent) => ({ solve: (job) => solveAlone(agent, job) });

/** One run of the loop, with a folder and a budget of its own. */
export async function solveAlone(agent: Agent, { question, allowance, signal, emit }: Job): Promise<Ending> {
  const workspace = await openWorkspace(question.files);
  const budget = new Budget(allowance, signal);
  try {
    return await runLoop(agent, { question, workspace, budget, emit });
  } finally {
    budget.end();
    await workspace.close();
  }
}
