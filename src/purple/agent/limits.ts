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

/** The steps, time and money of one attempt. Several loops may share one. Always `end` it. */
export class LoopLimits {
  /** Aborts at the deadline, or when the caller gives up. */
  readonly signal: AbortSignal;
  /** Aborts earlier, when only enough time is left to ask for the answer. */
  readonly workSignal: AbortSignal;
  readonly #scopes: Scope[];
  readonly #deadline: number;
  readonly #clock: Clock;
  /** By all of the attempt's loops. */
  readonly #used: { steps: number; cost: number; subAgents: number };
  #stepNumber = 0;
  #slowestCall = 0;

  constructor(
    private readonly allowance: Allowance,
    { signal, clock }: Pick<AttemptContext, "signal" | "clock">,
    private readonly parent?: LoopLimits,
  ) {
    this.#used = parent ? parent.#used : { steps: 0, cost: 0, subAgents: 0 };
    if (parent) this.#used.subAgents++;
    const { seconds } = allowance;
    const whole = scopeWithin({ signal, clock }, seconds, OVERDUE);
    const work = scopeWithin({ signal: whole.signal, clock }, seconds - reservedSeconds(seconds), OUT_OF_TIME);
    this.#clock = clock;
    this.#scopes = [whole, work];
    this.signal = whole.signal;
    this.workSignal = work.signal;
    this.#deadline = clock.seconds + seconds;
  }

  /** The same steps and money, and the time until this loop must ask for its answer. */
  forSubAgent(context: Pick<AttemptContext, "signal" | "clock">): LoopLimits {
    const { steps, seconds } = this.allowance;
    if (steps - this.#used.steps - this.#used.subAgents - PARENT_STEPS < 2)
      throw new GaiaError("Too few steps are left for another sub-agent. Do it yourself, or answer.");
    const left = this.#deadline - reservedSeconds(seconds) - context.clock.seconds;
    return new LoopLimits({ ...this.allowance, seconds: left }, context, this);
  }

  /** The limit that leaves room only for the last call, if one does. */
  reached(): EndedBy | undefined {
    if (this.#stepsLeft() <= 1) return "steps";
    if (this.workSignal.aborted || this.secondsLeft() < this.#timeForCalls(2)) return "deadline";
    if (this.#used.cost > 0 && this.#used.cost >= (this.allowance.cost ?? Infinity)) return "cost";
    return undefined;
  }

  /** Only a few steps are left before a limit. */
  isLow(): boolean {
    const { steps, seconds, cost } = this.allowance;
    const fewSteps = this.#stepsLeft() <= Math.min(Math.max(steps / 10, 3), steps / 2);
    const littleTime = this.secondsLeft() < Math.max(reservedSeconds(seconds) + seconds / 8, 3 * this.#slowestCall);
    return fewSteps || littleTime || (cost !== undefined && this.#used.cost > cost * 0.85);
  }

  remaining(): { steps: number; seconds: number } {
    return { steps: this.#stepsLeft(), seconds: this.secondsLeft() };
  }

  secondsLeft(): number {
    return this.#deadline - this.#clock.seconds;
  }

  /** Counts a model call as it starts, and gives its number within this loop, from 1. */
  takeStep(): number {
    this.#used.steps++;
    return ++this.#stepNumber;
  }

  /** Counts what an attempt used before it was stopped. */
  countEarlier(events: readonly TraceEvent[]): void {
    for (const event of events) {
      if (event.type !== "model") continue;
      this.#used.cost += event.tokens.cost ?? 0;
      if (!event.purpose) this.#used.steps++;
    }
  }

  /** For a stored step, which is counted already. */
  replayStep(number: number): number {
    this.#stepNumber = number;
    return number;
  }

  timeCall(seconds: number): void {
    // An old slow call, such as the first on a cold cache, says ever less about the next.
    this.#slowestCall = Math.max(seconds, this.#slowestCall / 2);
  }

  /** For every model call, those of tools included. */
  countCost(dollars: number): void {
    this.#used.cost += dollars;
  }

  end(): void {
    if (this.parent) this.#used.subAgents--;
    for (const scope of this.#scopes) scope.end();
  }

  /** Each other sub-agent needs a step for its findings. */
  #stepsLeft(): number {
    const { steps, subAgents } = this.#used;
    return this.allowance.steps - steps - (this.parent ? subAgents - 1 + PARENT_STEPS : 0);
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
