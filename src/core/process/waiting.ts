import { setMaxListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import type { TaskClock } from "./task-clock.js";

/** Rejects with the signal's own reason, which Node's timer would wrap. */
export async function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  await delay(milliseconds, undefined, { signal }).catch(() => signal?.throwIfAborted());
}

/** Stops waiting when the signal aborts, even for work that ignores it. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
    if (signal.aborted) abort();
  });
}

/** Doubles from `first` up to `most` milliseconds, with jitter so that callers who failed together part ways. */
export function backoff(failures: number, first: number, most: number): number {
  return Math.min(most, first * 2 ** (failures - 1)) * (0.75 + Math.random() / 2);
}

/** What a task's signal, and the signal of every scope below it, carries. */
export interface TaskTerms {
  /** Time limits below the signal run on this clock. */
  clock: TaskClock;
  /** The task's limit on that clock, in seconds. */
  timeout?: number | undefined;
  /** Set where the evaluator waits out outages and repeats spoiled attempts. */
  evaluator?: { maxWait: number; endAttempt(reason: Error): void };
}

const termsBySignal = new WeakMap<AbortSignal, TaskTerms>();
/** How often a time limit that is overdue in real time looks at its task's clock. */
const RECHECK_MS = 100;

export function termsOf(signal: AbortSignal | undefined): TaskTerms | undefined {
  return signal && termsBySignal.get(signal);
}

/** The time for measuring work under this signal. Only differences have a meaning. */
export function secondsOn(signal: AbortSignal): number {
  return termsOf(signal)?.clock.seconds ?? performance.now() / 1000;
}

/**
 * A signal that aborts with its parent, on demand or after a time. Always `end` it. `AbortSignal.any` would do, but
 * on Node 20 it leaks on a long-lived parent, and lets a time-out be collected before it fires.
 */
export class Scope {
  readonly #controller = new AbortController();
  readonly #parent: AbortSignal | undefined;
  readonly #follow = (): void => this.abort(this.#parent?.reason);
  #timer: NodeJS.Timeout | undefined;
  readonly signal: AbortSignal = this.#controller.signal;

  constructor(parent?: AbortSignal, terms: TaskTerms | undefined = termsOf(parent)) {
    if (terms) termsBySignal.set(this.signal, terms);
    this.#parent = parent;
    // Any number of concurrent tasks may follow one signal.
    setMaxListeners(Infinity, this.signal);
    if (parent?.aborted) this.#follow();
    else parent?.addEventListener("abort", this.#follow, { once: true });
  }

  /** Replaces any earlier time limit. */
  abortAfter(seconds: number, reason: unknown): this {
    clearTimeout(this.#timer);
    const clock = termsOf(this.signal)?.clock;
    const end = (clock?.seconds ?? 0) + seconds;
    const check = (): void => {
      const left = clock ? (end - clock.seconds) * 1000 : 0;
      if (left > 0) this.#timer = setTimeout(check, Math.min(Math.max(left, 5), RECHECK_MS));
      else this.abort(reason);
    };
    this.#timer = setTimeout(check, seconds * 1000);
    return this;
  }

  abort(reason?: unknown): void {
    this.#controller.abort(reason);
    this.end();
  }

  end(): void {
    clearTimeout(this.#timer);
    this.#parent?.removeEventListener("abort", this.#follow);
  }
}
