import type { Limits, Wait } from "../contract/solver.js";
import { TaskClock } from "./task-clock.js";
import { Scope } from "./waiting.js";

/** The scope of one task in an agent. Where the evaluator allows it, the model stops its clock to wait for the endpoint. */
export function taskScope(parent: AbortSignal, { timeout, maxWait }: Limits, onWait: (wait: Wait) => void): Scope {
  const evaluator = maxWait === undefined ? undefined : { maxWait, endAttempt: (reason: Error) => scope.abort(reason) };
  const scope: Scope = new Scope(parent, { clock: new TaskClock(onWait), timeout, evaluator });
  return scope;
}
