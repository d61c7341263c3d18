import type { AttemptContext, Budget, WaitCause } from "../contract/attempt.js";
import { Failure, kindOf, stopsRun } from "../contract/failure.js";
import type { Emit } from "../contract/trace.js";
import { abortable, Scope, sleep } from "../process/waiting.js";
import { NO_CAP } from "./budget.js";
import { AttemptClock, type ClockOptions } from "./clock.js";
import { stallListeners } from "./suspension.js";

/** Bounds one attempt's waiting under rate limits, which can go on without an outage. */
export const MAX_PACED_SECONDS = 3600;

/** A solver ends itself at its limit. One that does not is ended this much later. */
export const AGENT_GRACE_SECONDS = 0.2;

export interface AttemptTerms extends Pick<ClockOptions, "onWait" | "maxCredit"> {
  signal?: AbortSignal | undefined;
  emit?: Emit | undefined;
  budget?: Budget | undefined;
  /** Seconds. */
  timeout?: number | undefined;
  maxWait?: number | undefined;
}

export interface OpenAttempt extends AttemptContext {
  clock: AttemptClock;
  /** Aborts whatever is still running. */
  close(reason?: unknown): void;
}

/** Always `close` it. It ends by itself `grace` seconds after its time limit. */
export function openAttempt(terms: AttemptTerms = {}, grace = 0): OpenAttempt {
  const { timeout, maxWait, emit = (): void => {}, budget = NO_CAP } = terms;
  const scope = new Scope(terms.signal);
  const clock = new AttemptClock({ ...terms, limit: timeout, pauses: maxWait !== undefined || "maxCredit" in terms });
  const cancelAlarm = clock.alarm(
    () => clock.limit + grace - clock.seconds,
    () => scope.abort(new Failure("timeout", `No answer within the limit of ${timeout} s.`)),
  );
  const report = (): void => clock.report();
  stallListeners.add(report);

  function abandon<T>(error: T): T {
    const kind = kindOf(error);
    const isUnscored = kind === "spoiled" || kind === "lost" || stopsRun(error);
    // Under another team's evaluator nothing is run again, so the agent is left to answer as best it can.
    if (kind === "cost" || (isUnscored && maxWait !== undefined)) scope.abort(error);
    return error;
  }

  async function wait<T>(
    this: AttemptContext,
    cause: WaitCause,
    until: number | ((signal: AbortSignal) => Promise<T>),
  ): Promise<T> {
    this.signal.throwIfAborted();
    if (maxWait !== undefined && clock.waited > maxWait + MAX_PACED_SECONDS)
      throw abandon(new Failure("spoiled", `The attempt waited for over an hour. ${cause.reason}`));
    using pause = new Scope(this.signal);
    if (cause.kind === "outage" && maxWait !== undefined)
      pause.abortAfter(maxWait, new Failure("outage", cause.reason));
    const release = this.clock.hold(cause);
    try {
      const waiting = typeof until === "number" ? sleep(until * 1000, pause.signal) : until(pause.signal);
      return (await abortable<unknown>(waiting, pause.signal)) as T;
    } catch (error) {
      throw stopsRun(error) ? abandon(error) : error;
    } finally {
      release();
    }
  }

  function close(reason?: unknown): void {
    cancelAlarm();
    stallListeners.delete(report);
    scope.abort(reason);
  }

  return { signal: scope.signal, clock, budget, emit, maxWait, wait, abandon, close };
}

/** Runs work in a context of its own, and stops waiting for it as soon as that has ended. */
export async function withAttempt<T>(
  terms: AttemptTerms,
  work: (context: AttemptContext) => Promise<T>,
  grace = 0,
): Promise<T> {
  const context = openAttempt(terms, grace);
  try {
    return await abortable(work(context), context.signal);
  } finally {
    context.close();
  }
}

/** For work that runs beside other work of the same attempt, so that one's waiting does not stop the other's time. */
export async function alongside<Context extends AttemptContext, T>(
  context: Context,
  work: (context: Context) => Promise<T>,
): Promise<T> {
  const clock = context.clock.fork();
  try {
    return await work({ ...context, clock });
  } finally {
    clock.join();
  }
}

/** A scope that aborts after this long on the attempt's clock. With `worked`, no waiting ever counts. Always `end` it. */
export function scopeWithin(
  { signal, clock }: Pick<AttemptContext, "signal" | "clock">,
  seconds: number,
  reason: unknown,
  reading: "seconds" | "worked" = "seconds",
): Scope {
  const scope = new Scope(signal);
  const end = clock[reading] + seconds;
  const secondsLeft = (): number => end - clock[reading];
  return scope.onEnd(clock.alarm(secondsLeft, () => scope.abort(reason)));
}

/** Runs work under such a time limit. */
export async function within<Context extends AttemptContext, T>(
  context: Context,
  seconds: number,
  work: (context: Context) => Promise<T>,
  reading?: "worked",
): Promise<T> {
  const tooLate = new Failure("timeout", `No whole reply came within ${seconds} seconds.`);
  using scope = scopeWithin(context, seconds, tooLate, reading);
  try {
    return await work({ ...context, signal: scope.signal });
  } catch (error) {
    throw scope.signal.reason ?? error;
  }
}
