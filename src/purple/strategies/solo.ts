import { LoopLimits } from "../agent/limits.js";
import { runLoop } from "../agent/loop.js";
import type { Agent, Ending } from "../agent/session.js";
import { openWorkspace } from "../tools/workspace.js";
import type { Job, StrategyMaker } from "./strategy.js";

export const solo: StrategyMaker = (agent) => ({ solve: (job) => solveAlone(agent, job) });

/** One run of the loop, with a folder and limits of its own. */
export async function solveAlone(agent: Agent, job: Job): Promise<Ending> {
  const workspace = await openWorkspace(job.question.files);
  const limits = new LoopLimits(job.allowance, job);
  limits.countEarlier(job.question.earlier ?? []);
  try {
    return await runLoop(agent, { ...job, workspace, limits, emit: limits.counting(job.emit) });
  } finally {
    limits.end();
    await workspace.close();
  }
}
