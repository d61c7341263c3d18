import { setTimeout as sleep } from "node:timers/promises";

/** At most `requests` start in any span of `seconds`. */
export interface Pace {
  requests: number;
  seconds: number;
}

/** Spaces the requests that all tasks send to one service. Times are milliseconds of `performance.now()`. */
export class Pacer {
  readonly #starts: number[] = [];
  #heldUntil = 0;

  constructor(private readonly pace: Pace) {}

  /** Resolves when the caller may start a request. */
  async turn(signal: AbortSignal): Promise<void> {
    while (this.#nextStart() > performance.now()) await sleepUntil(this.#nextStart(), signal);
    this.#starts.push(performance.now());
    if (this.#starts.length > this.pace.requests) this.#starts.shift();
  }

  /** Lets no request start for this long. */
  hold(seconds: number): void {
    this.#heldUntil = Math.max(this.#heldUntil, performance.now() + seconds * 1000);
  }

  #nextStart(): number {
    const oldest = this.#starts.at(-this.pace.requests);
    return Math.max(this.#heldUntil, oldest === undefined ? 0 : oldest + this.pace.seconds * 1000);
  }
}

/** A timer can fire a millisecond early, hence the loop. */
export async function sleepUntil(time: number, signal: AbortSignal): Promise<void> {
  while (time > performance.now()) await sleep(time - performance.now(), undefined, { signal });
}

/** The seconds that a `Retry-After` header asks for, as a number or as a date. */
export function retryAfterSeconds(header: string | null): number | undefined {
  const seconds = /^\d+(\.\d+)?$/.test(header ?? "") ? Number(header) : (Date.parse(header ?? "") - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(seconds, 0);
}
