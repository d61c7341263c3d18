import { EventEmitter, setMaxListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";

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

/** Waits for work that is worth a moment and no more, such as tidying up. Undefined if it fails or takes longer. */
export function briefly<T>(work: Promise<T>, milliseconds = 3000): Promise<T | undefined> {
  return abortable(work, AbortSignal.timeout(milliseconds)).catch(() => undefined);
}

/** Makes a value on first use. A failure is not kept, so the next use tries again. */
export function lazy<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => {
    made ??= make().catch((error: unknown) => {
      made = undefined;
      throw error;
    });
    return made;
  };
}

/** Doubles from `first` up to `most` milliseconds, with jitter so that callers who failed together part ways. */
export function backoff(failures: number, first: number, most: number): number {
  return Math.min(most, first * 2 ** (failures - 1)) * (0.75 + Math.random() / 2);
}

/** Shared, since making one takes a stack trace. */
const ABORTED = new DOMException("This operation was aborted", "AbortError");

/**
 * A signal that aborts with its parent, on demand or after a time. Declare it with `using`, or `end` it.
 * `AbortSignal.any` would do, but on Node 20 it leaks on a long-lived parent, and lets a time-out be collected before
 * it fires. Signals are slow to make there, so the HTTP client also takes the scope itself.
 */
export class Scope extends EventEmitter {
  aborted = false;
  reason: unknown;
  #controller: AbortController | undefined;
  readonly #follow = (): void => this.abort(this.parent?.reason);
  #timer: NodeJS.Timeout | undefined;
  #onEnd: (() => void) | undefined;

  constructor(private readonly parent?: AbortSignal) {
    super();
    if (parent?.aborted) this.#follow();
    else parent?.addEventListener("abort", this.#follow);
  }

  get signal(): AbortSignal {
    if (this.#controller) return this.#controller.signal;
    this.#controller = new AbortController();
    // Any number of concurrent tasks may follow one signal.
    setMaxListeners(Infinity, this.#controller.signal);
    if (this.aborted) this.#controller.abort(this.reason);
    return this.#controller.signal;
  }

  /** Replaces any earlier time limit. It runs in real time: for an attempt's work, see `within`. */
  abortAfter(seconds: number, reason: unknown): this {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.abort(reason), seconds * 1000);
    return this;
  }

  /** Lets work go on for a moment after `signal` aborts, to collect what has been paid for. */
  abortSoonAfter(signal: AbortSignal, seconds: () => number, reason?: unknown): this {
    const hurry = (): void => void this.abortAfter(seconds(), reason ?? signal.reason);
    if (signal.aborted) hurry();
    signal.addEventListener("abort", hurry);
    return this.onEnd(() => signal.removeEventListener("abort", hurry));
  }

  onEnd(cleanUp: () => void): this {
    this.#onEnd = cleanUp;
    if (this.aborted) cleanUp();
    return this;
  }

  abort(reason: unknown = ABORTED): void {
    if (this.aborted) return;
    this.aborted = true;
    this.reason = reason;
    this.#controller?.abort(reason);
    this.emit("abort");
    this.end();
  }

  end(): void {
    this.#onEnd?.();
    clearTimeout(this.#timer);
    this.parent?.removeEventListener("abort", this.#follow);
  }

  [Symbol.dispose](): void {
    this.end();
  }
}
