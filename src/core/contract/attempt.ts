import { z } from "zod";
import type { Prices } from "./prices.js";
import type { Emit } from "./trace.js";

const waitCauseSchema = z.object({
  kind: z.enum(["outage", "rate_limit"]),
  reason: z.string().transform((text) => text.slice(0, 1000)),
});
export type WaitCause = z.infer<typeof waitCauseSchema>;

/** For how many seconds an attempt has waited so far, and why it does now, if it does. */
export const waitSchema = z.object({
  seconds: z.number().nonnegative(),
  cause: waitCauseSchema.nullable(),
  /** Further seconds in which its process could do nothing for it. */
  stalled: z.number().nonnegative().optional(),
});
export type Wait = z.infer<typeof waitSchema>;

/** The time that counts against an attempt, in seconds. */
export interface Clock {
  /** It stands still during a wait, if the evaluator allows that. */
  readonly seconds: number;
  /** The same without any waiting, whoever the evaluator is. */
  readonly worked: number;
  /** The attempt's limit on `seconds`. */
  readonly limit: number;
  /** The whole attempt's clock. */
  readonly root: Clock;
  /** Stops the clock until the function that it gives is called. Use `wait`, which also bounds the pause. */
  hold(cause: WaitCause): () => void;
  /** Gives back time that turned out to be waiting, such as that of a failed request. A negative amount takes it again. */
  refund(seconds: number): void;
  /** Takes over what another process's clock for the same attempt says of its waiting. */
  follow(wait: Wait): void;
  /** Starts from 0, once a queue's worker has taken the task. */
  restart(): void;
  /** A clock for work that runs beside other work. */
  fork(): Clock & { join(): void };
  /** Calls `ring` once no seconds are left. It gives the function that cancels the alarm. */
  alarm(secondsLeft: () => number, ring: () => void): () => void;
}

/** Replaces a reservation with what the call cost. */
export type Settle = (dollars: number) => void;

/** The run's money, in US dollars. */
export interface Budget {
  isCapped: boolean;
  /** The evaluator's prices for the main model. */
  prices?: Prices | undefined;
  /** Resolves when a call that may cost this much can start. Null is a cost that nobody can foresee. */
  reserve(dollars: number | null, signal: AbortSignal): Settle | Promise<Settle>;
}

/** The arena of one attempt, whoever's agent it is. */
export interface AttemptContext {
  signal: AbortSignal;
  clock: Clock;
  budget: Budget;
  emit: Emit;
  /** Seconds for which an outage is waited out. It is set by an evaluator that also repeats a spoiled attempt. */
  maxWait: number | undefined;
  /** The only way to pause for an outside service: for some seconds, or until some work ends. */
  wait<T = void>(
    this: AttemptContext,
    cause: WaitCause,
    until: number | ((signal: AbortSignal) => Promise<T>),
  ): Promise<T>;
  /** Ends the attempt if this failure must not be scored, so that no tool or voter can swallow it. Gives it back, to throw. */
  abandon<T>(error: T): T;
}
