import { DeadlineError, FatalError, TransientError } from "../../core/contract/errors.js";
import type { Attempt, Question, Solver } from "../../core/contract/solver.js";
import type { Emit } from "../../core/contract/trace.js";
import { abortable, backoff, Scope, sleep } from "../../core/process/waiting.js";

/** Sends in all, over about 10 s. A busy agent is waited for until the deadline instead. */
const MOST_SENDS = 7;
/** How long a solver that was told to stop gets to cancel its work, before the next task takes its place. */
const CANCEL_WAIT_MS = 1500;

/** A task's clock. It runs from when the task is sent, or for a queue, from when a worker starts. */
export class Clock {
  startedAt = new Date();
  #start = performance.now();

  restart(): void {
    this.startedAt = new Date();
    this.#start = performance.now();
  }

  get seconds(): number {
    return (performance.now() - this.#start) / 1000;
  }
}

export interface Delivery {
  timeout: number;
  clock: Clock;
  signal: AbortSignal;
  emit: Emit;
}

/** Gets one reply within one deadline. Only a fault that brought no reply is sent again, never an answer. */
export async function deliver(
  solver: Solver,
  question: Question,
  { timeout, clock, signal, emit }: Delivery,
): Promise<Attempt> {
  const scope = new Scope(signal);
  const onStart = (): void => {
    clock.restart();
    scope.abortAfter(timeout, new DeadlineError(`No answer within the limit of ${timeout} s.`));
  };
  if (!solver.defersClock) onStart();
  // The agent is told a little less, so that an answer at its limit still arrives within ours.
  const told = timeout - Math.min(timeout / 10, 0.3 + timeout / 100);
  let solving: Promise<Attempt> | undefined;
  try {
    for (let [sends, faults] = [1, 0]; ; sends++) {
      const left = solver.defersClock ? told : Math.max(told - clock.seconds, 0.01);
      solving = solver(
        { ...question, limits: { ...question.limits, timeout: left } },
        { signal: scope.signal, emit, onStart },
      );
      try {
        return await abortable(solving, scope.signal);
      } catch (error) {
        if (!(error instanceof TransientError) || scope.signal.aborted) throw error;
        const pause = backoff(sends, 200, 4000);
        const noTime = !solver.defersClock && clock.seconds + pause / 1000 >= told;
        if (error.kind !== "busy") faults++;
        if (faults >= MOST_SENDS || noTime) throw error.kind === "unreachable" ? new FatalError(error.message) : error;
        emit({ type: "note", kind: "retry", text: error.message });
        await sleep(pause, scope.signal);
      }
    }
  } finally {
    scope.end();
    if (solving && scope.signal.aborted) await abortable(solving, AbortSignal.timeout(CANCEL_WAIT_MS)).catch(() => {});
  }
}
