import type { Budget, Settle } from "../contract/attempt.js";
import { Failure } from "../contract/failure.js";
import type { Prices } from "../contract/prices.js";

export const NO_CAP: Budget = { isCapped: false, reserve: () => () => {} };

/** How far from the cap a run may stop, as a share of it. */
const TOLERANCE = 0.1;
/** All calls in flight may cost this many times their estimates, as when every task comes to a step of long thinking. */
const HEADROOM = 10;

interface Reservation {
  dollars: number | null;
  grant(settle: Settle): void;
  refuse(reason: unknown): void;
}

/** All that a run or a sweep spends. Under a cap, a call starts only while there is room for it and for those in flight. */
export class Ledger implements Budget {
  readonly isCapped: boolean;
  readonly #inFlight = new Set<Reservation>();
  readonly #waiting = new Set<Reservation>();
  #spent = 0;
  #hasRefused = false;

  constructor(
    private readonly cap: number | null,
    private readonly subject = "run",
  ) {
    this.isCapped = cap !== null;
  }

  get spent(): number {
    return this.#spent;
  }

  /** Set once nothing more may be spent. */
  get failure(): Failure | undefined {
    if (this.cap === null || (this.#spent < this.cap && !this.#hasRefused)) return undefined;
    const verb = this.#spent < this.cap ? "and its next call could pass" : "which reaches";
    const spent = Number(this.#spent.toPrecision(4));
    return new Failure("cost", `The ${this.subject} has spent $${spent}, ${verb} --max-cost ${this.cap}.`);
  }

  add(dollars: number): void {
    this.#spent += dollars;
    this.#advance();
  }

  reserve(dollars: number | null, signal: AbortSignal): Settle | Promise<Settle> {
    if (!this.isCapped) return (cost) => this.add(cost);
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const leave = (): void => request.refuse(signal.reason);
      const answer = <T>(tell: (value: T) => void) => {
        return (value: T): void => {
          this.#waiting.delete(request);
          signal.removeEventListener("abort", leave);
          tell(value);
        };
      };
      const request: Reservation = { dollars, grant: answer(resolve), refuse: answer(reject) };
      signal.addEventListener("abort", leave);
      this.#waiting.add(request);
      this.#advance();
    });
  }

  /** Refusals wait for the calls in flight, which would otherwise be cut off after they were paid for. */
  #advance(): void {
    for (const request of this.#waiting) {
      if (this.#hasRoomFor(request)) {
        this.#inFlight.add(request);
        request.grant((cost) => this.#inFlight.delete(request) && this.add(cost));
      } else if (this.#inFlight.size > 0) return;
      else {
        this.#hasRefused = true;
        request.refuse(this.failure);
      }
    }
  }

  #hasRoomFor(request: Reservation): boolean {
    const cap = this.cap ?? Infinity;
    if (this.failure) return false;
    const expected = [...this.#inFlight, request].reduce((sum, { dollars }) => sum + (dollars ?? Infinity), 0);
    const all = this.#spent + expected;
    if (this.#inFlight.size > 0) return all <= cap && this.#spent + expected * HEADROOM <= cap * (1 + TOLERANCE);
    // An estimate errs high, so it alone must not stop a run that is far from its cap.
    return this.#spent < cap * (1 - TOLERANCE) || request.dollars === null || all <= cap * (1 + TOLERANCE);
  }
}

/** One attempt's share of a ledger. Its cost shows in its calls, its trace and its row, and is counted once. */
export class Account implements Budget {
  readonly isCapped: boolean;
  #settled: number;
  #counted: number;

  /** `earlier` is what the ledger has counted of this attempt already. */
  constructor(
    private readonly ledger: Ledger,
    readonly prices: Prices | undefined,
    earlier = 0,
  ) {
    this.#settled = earlier;
    this.#counted = earlier;
    this.isCapped = ledger.isCapped;
  }

  async reserve(dollars: number | null, signal: AbortSignal): Promise<Settle> {
    const settle = await this.ledger.reserve(dollars, signal);
    return (cost) => {
      this.#settled += cost;
      settle(this.#increase(this.#settled));
    };
  }

  raiseTo(total: number): void {
    if (total > this.#counted) this.ledger.add(this.#increase(total));
  }

  #increase(total: number): number {
    const more = Math.max(total - this.#counted, 0);
    this.#counted += more;
    return more;
  }
}
