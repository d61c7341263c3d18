import type { AgentProfile } from "../../core/contract/profile.js";
import type { Solver } from "../../core/contract/solver.js";
import { abortable, briefly, lazy } from "../../core/process/waiting.js";
import { createExecutor, type Executor } from "./executor.js";
import type { ExecutorConfig } from "./executor-config.js";

export interface LazyExecutor {
  solver: Solver;
  profile(): Promise<AgentProfile>;
  close(): Promise<void>;
}

/** An executor for a service, which must listen before its model's endpoint is up: each task tries again to reach it. */
export function lazyExecutor(executorConfig: ExecutorConfig): LazyExecutor {
  let latest: Promise<Executor> | undefined;
  const executor = lazy(() => (latest = createExecutor(executorConfig)));
  return {
    async solver(question, context) {
      const { solver } = await abortable(executor(), context.signal);
      const { timeout } = question.limits;
      const left = timeout && Math.max(timeout - context.clock.seconds, 0.01);
      return solver({ ...question, limits: { ...question.limits, timeout: left } }, context);
    },
    profile: async () => (await executor()).profile,
    // An endpoint that is still loading must not hold up a stop.
    close: async () => (await briefly(Promise.resolve(latest), 500))?.close(),
  };
}
