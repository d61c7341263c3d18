import { sumBy } from "es-toolkit";
import { scopeWithin } from "../../core/attempt/context.js";
import type { AttemptContext, Clock } from "../../core/contract/attempt.js";
import { GaiaError } from "../../core/contract/errors.js";
import { Failure } from "../../core/contract/failure.js";
import type { EndedBy } from "../../core/contract/solver.js";
import type { TraceEvent } from "../../core/contract/trace.js";
import type { Scope } from "../../core/process/waiting.js";

export interface Allowance {
  seconds: number;
  /** Model calls, the last one for the answer included. */
  steps: number;
  /** US dollars. */
  cost?: number | undefined;
}

const OVERDUE = new Failure("timeout", "The model gave no answer before the time limit.");
const OUT_OF_TIME = new Failure("timeout", "Out of time.");

/** What sub-agents leave to the agent that started them: a step to act on their findings, and its answer. */
const PARENT_STEPS = 2;

interface Used {
  steps: number;
  subAgents: number;
  /** By every model call, those of tools included. */
  cost(): number;
}

/** `spent` gives the task's cost since it began or went on, and `earlier` is its trace from before a stop. */
export function usedSoFar(spent = (): number => 0, earlier: readonly TraceEvent[] = []): Used {
  const calls = earlier.filter((event) => event.type === "model");
  const cost = sumBy(calls, ({ tokens }) => tokens.cost ?? 0);
  return { steps: calls.filter(({ purpose }) => !purpose).length, subAgents: 0, cost: () => cost + spent() };
}

/** The steps, time and money of one attempt. Several loops may share one. Declare it with `using`. */
export class LoopLimits {
  /** Aborts at the deadline, or when the caller gives up. */
  readonly signal: AbortSignal;
  /** Aborts earlier, when only enough time is left to ask for the answer. */
  readonly workSignal: AbortSignal;
  readonly secondsLeft: (clock?: Clock) => number;
  readonly #scopes: Scope[];
  #stepNumber = 0;
  #slowestCall = 0;

  constructor(
    private readonly allowance: Allowance,
    { signal, clock }: Pick<AttemptContext, "signal" | "clock">,
    private readonly used = usedSoFar(),
    private readonly isSubAgent = false,
  ) {
    if (isSubAgent) used.subAgents++;
    const { seconds } = allowance;
    const whole = scopeWithin({ signal, clock }, seconds, OVERDUE);
    const work = scopeWithin({ signal: whole.signal, clock }, seconds - reservedSeconds(seconds), OUT_OF_TIME);
    const deadline = clock.seconds + seconds;
    this.#scopes = [whole, work];
    this.signal = whole.signal;
    this.workSignal = work.signal;
    this.secondsLeft = (own = clock) => deadline - own.seconds;
  }

  /** The same steps and money, and the time until this loop must ask for its answer. */
  forSubAgent(context: Pick<AttemptContext, "signal" | "clock">): LoopLimits {
    const { steps, seconds } = this.allowance;
    if (steps - this.used.steps - this.used.subAgents - PARENT_STEPS < 2)
      throw new GaiaError("Too few steps are left for another sub-agent. Do it yourself, or answer.");
    const left = this.secondsLeft(context.clock) - reservedSeconds(seconds);
    return new LoopLimits({ ...this.allowance, seconds: left }, context, this.used, true);
  }

  /** The limit that leaves room only for the last call, if one does. */
  reached(): EndedBy | undefined {
    if (this.stepsLeft() <= 1) return "steps";
    // At most half of the whole, so that one slow reply cannot end a task that has most of its time.
    const timeForTwoCalls = Math.min(2 * this.#slowestCall, this.allowance.seconds / 2);
    if (this.workSignal.aborted || this.secondsLeft() < timeForTwoCalls) return "deadline";
    return isSpent(this.used.cost(), this.allowance) ? "cost" : undefined;
  }

  isLow(): boolean {
    const { steps, seconds, cost = Infinity } = this.allowance;
    const fewSteps = this.stepsLeft() <= Math.min(Math.max(steps / 10, 3), steps / 2);
    const littleTime = this.secondsLeft() < Math.max(reservedSeconds(seconds) + seconds / 8, 3 * this.#slowestCall);
    return fewSteps || littleTime || this.used.cost() > cost * 0.85;
  }

  /** Each other sub-agent needs a step for its findings. */
  stepsLeft(): number {
    const { steps, subAgents } = this.used;
    return this.allowance.steps - steps - (this.isSubAgent ? subAgents - 1 + PARENT_STEPS : 0);
  }

  /** Counts a model call as it starts, and gives its number within this loop, from 1. A `stored` one is counted already. */
  takeStep(stored?: number): number {
    if (stored === undefined) this.used.steps++;
    this.#stepNumber = stored ?? this.#stepNumber + 1;
    return this.#stepNumber;
  }

  timeCall(seconds: number): void {
    // An old slow call, such as the first on a cold cache, says ever less about the next.
    this.#slowestCall = Math.max(seconds, this.#slowestCall / 2);
  }

  [Symbol.dispose](): void {
    if (this.isSubAgent) this.used.subAgents--;
    for (const scope of this.#scopes) scope.end();
  }
}

export function isSpent(dollars: number, { cost = Infinity }: Pick<Allowance, "cost">): boolean {
  return dollars > 0 && dollars >= cost;
}

function reservedSeconds(seconds: number): number {
  return Math.min(seconds / 4, 90);
}
