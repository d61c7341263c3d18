import type { AttemptContext } from "../contract/attempt.js";

const FIRST_INTERVAL_MS = 8;
const MAX_INTERVAL_MS = 1000;
const SLOWER = 1.15;
/** Each further acceptance in a row speeds up more, so that the pace is soon back when a limit lifts. */
const FASTER_STEP = 0.008;
const MEMORY_SECONDS = 60;

/**
 * Spaces out the requests of all tasks to a service whose limit is not known, in the order in which they came. A 429 slows the pace and each
 * acceptance raises it, so the requests in flight settle at what the endpoint takes, whichever kind of limit it has.
 */
export class Throttle {
  /** Zero until the first 429, and again once they have stopped. */
  #interval = 0;
  #nextAt = 0;
  #slowedAt = 0;
  #streak = 0;
  #timer: NodeJS.Timeout | undefined;
  readonly #queue = new Set<() => void>();
  /** Accepted requests, by the second in which they were sent. */
  readonly #accepted = new Map<number, number>();

  /** Resolves when the caller may start a request. */
  async turn(context: AttemptContext): Promise<void> {
    if (this.#queue.size === 0 && performance.now() >= this.#nextAt) {
      this.#nextAt = performance.now() + this.#interval;
      return;
    }
    let go = (): void => {};
    const turn = new Promise<void>((resolve) => (go = resolve));
    this.#queue.add(go);
    this.#schedule();
    await context
      .wait({ kind: "rate_limit", reason: "Requests are paced." }, () => turn)
      .finally(() => this.#queue.delete(go));
  }

  accepted(sentAt: number): void {
    const second = Math.floor(sentAt / 1000);
    this.#accepted.set(second, (this.#accepted.get(second) ?? 0) + 1);
    for (const old of this.#accepted.keys()) if (old < second - MEMORY_SECONDS) this.#accepted.delete(old);
    this.#interval *= Math.max(1 - FASTER_STEP * (1 + ++this.#streak / 8), 0.5);
    if (this.#interval < FIRST_INTERVAL_MS / 2) this.#interval = 0;
  }

  refused(sentAt: number): void {
    this.#streak = 0;
    // A burst that was sent at the old pace counts once.
    if (sentAt < this.#slowedAt) return;
    this.#slowedAt = performance.now();
    this.#interval = Math.min(Math.max(this.#interval * SLOWER, FIRST_INTERVAL_MS), this.#slowest());
    // A refused request used none of the allowance.
    this.#nextAt = Math.min(this.#nextAt, this.#slowedAt + this.#interval / 3);
    this.#schedule();
  }

  /**
   * A limit by windows is used in full only at a pace a little above it. And slowing down does nothing against 429s that
   * come at random, so the pace also stays near the best of the last minute.
   */
  #slowest(): number {
    const counts = [...this.#accepted].sort(([a], [b]) => a - b).map(([, count]) => count);
    return Math.min(MAX_INTERVAL_MS, 900 / Math.max(0, ...counts.slice(-3)), 2000 / Math.max(0, ...counts));
  }

  #schedule(): void {
    clearTimeout(this.#timer);
    if (this.#queue.size > 0) this.#timer = setTimeout(() => this.#release(), this.#nextAt - performance.now());
  }

  #release(): void {
    for (const go of this.#queue) {
      if (this.#nextAt > performance.now()) break;
      // A timer that was a little late must not lower the pace.
      this.#nextAt = Math.max(this.#nextAt, performance.now() - this.#interval) + this.#interval;
      this.#queue.delete(go);
      go();
    }
    this.#schedule();
  }
}
