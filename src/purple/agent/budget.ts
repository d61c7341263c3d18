import { DeadlineError, FatalError } from "../../core/contract/errors.js";
import type { EndedBy } from "../../core/contract/solver.js";
import { Scope, secondsOn } from "../../core/process/waiting.js";

export interface Allowance {
  seconds: number;
  /** Model calls, the last one for the answer included. */
  steps: number;
  /** US dollars. */
  cost?: number | undefined;
}

/** The steps, time and money of one attempt. Several loops may share one. Always `end` it. */
export class Budget {
  /** Aborts at the deadline, or when the caller gives up. */
  readonly signal: AbortSignal;
  /** Aborts earlier, when only enough time is left to ask for the answer. */
  readonly workSignal: AbortSignal;
  readonly #scopes: Scope[];
  readonly #deadline: number;
  #steps = 0;
  #cost = 0;
  #slowestCall = 0;

  constructor(
    private readonly allowance: Allowance,
    signal: AbortSignal,
  ) {
    const { seconds } = allowance;
    const whole = new Scope(signal).abortAfter(
      seconds,
      new DeadlineError("The model gave no answer before the time limit."),
    );
    const work = new Scope(whole.signal).abortAfter(
      seconds - reservedSeconds(seconds),
      new DeadlineError("Out of time."),
    );
    this.#scopes = [whole, work];
    this.signal = whole.signal;
    this.workSignal = work.signal;
    this.#deadline = secondsOn(signal) + seconds;
  }

  /** The limit that leaves room only for the last call, if one does. */
  reached(): EndedBy | undefined {
    if (this.#steps >= this.allowance.steps - 1) return "steps";
    if (this.workSignal.aborted || this.secondsLeft() < this.#timeForCalls(2)) return "deadline";
    if (this.allowance.cost !== undefined && this.#cost > 0 && this.#cost >= this.allowance.cost) return "cost";
    return undefined;
  }

  /** Only a few steps are left before a limit. */
  isLow(): boolean {
    const { steps, seconds, cost } = this.allowance;
    const fewSteps = steps - this.#steps <= Math.min(Math.max(steps / 10, 3), steps / 2);
    const littleTime = this.secondsLeft() < Math.max(reservedSeconds(seconds) + seconds / 8, 3 * this.#slowestCall);
    return fewSteps || littleTime || (cost !== undefined && this.#cost > cost * 0.85);
  }

  remaining(): { steps: number; seconds: number } {
    return { steps: this.allowance.steps - this.#steps, seconds: this.secondsLeft() };
  }

  secondsLeft(): number {
    return this.#deadline - secondsOn(this.signal);
  }

  /** Counts a model call as it starts, and gives its number from 1. */
  takeStep(): number {
    return ++this.#steps;
  }

  spend(seconds: number, cost: number | null): void {
    if (cost === null && this.allowance.cost !== undefined) {
      throw new FatalError("GAIA_TASK_MAX_COST cannot be kept, because the endpoint reports no cost. Set GAIA_PRICES.");
    }
    // An old slow call, such as the first on a cold cache, says ever less about the next.
    this.#slowestCall = Math.max(seconds, this.#slowestCall / 2);
    this.charge(cost ?? 0);
  }

  charge(dollars: number): void {
    this.#cost += dollars;
  }

  end(): void {
    for (const scope of this.#scopes) scope.end();
  }

  /** At most half of the whole, so that one slow reply cannot end a task that has most of its time. */
  #timeForCalls(calls: number): number {
    return Math.min(calls * this.#slowestCall, this.allowance.seconds / 2);
  }
}

/** For the last call. */
function reservedSeconds(seconds: number): number {
  return Math.min(seconds / 4, 90);
}
