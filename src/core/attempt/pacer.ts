import type { AttemptContext } from "../contract/attempt.js";

/** At most `requests` start in any span of `seconds`. */
export interface Pace {
  requests: number;
  seconds: number;
}

/** Spaces the requests that all tasks send to a service whose limit is known, in the order in which they came. */
export class Pacer {
  /** In milliseconds of `performance.now()`, and some in the future. */
  readonly #starts: number[] = [];
  #heldUntil = 0;

  constructor(
    private readonly pace: Pace,
    private readonly service: string,
  ) {}

  /** Resolves when the caller may start a request. */
  async turn(context: AttemptContext): Promise<void> {
    do {
      const oldest = this.#starts.at(-this.pace.requests) ?? -Infinity;
      const start = Math.max(performance.now(), this.#heldUntil, oldest + this.pace.seconds * 1000);
      if (this.#starts.push(start) > this.pace.requests) this.#starts.shift();
      const cause = { kind: "rate_limit", reason: `Requests to ${this.service} are paced.` } as const;
      // A timer can fire a millisecond early.
      if (start > performance.now()) await context.wait(cause, (start - performance.now() + 1) / 1000);
    } while (this.#heldUntil > performance.now());
  }

  /** Lets no request start for this long. */
  hold(seconds: number): void {
    this.#heldUntil = Math.max(this.#heldUntil, performance.now() + seconds * 1000);
  }
}
