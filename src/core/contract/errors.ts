/** A failure that a person can mend. Its message says what happened and what to do, and is shown without a stack. */
export class GaiaError extends Error {
  override name = "GaiaError";
}

/** A flag, setting or request that is wrong in itself. The command line exits with status 2. */
export class UsageError extends GaiaError {
  override name = "UsageError";
}

/** A failure that says nothing about the task, such as a reset connection, so that sending it again is fair. */
export class TransientError extends GaiaError {
  override name = "TransientError";

  /** `busy`: the other side is alive and asks for patience. `unreachable`: nothing answered at all. */
  constructor(
    message: string,
    readonly kind: "busy" | "unreachable" | "broken" = "broken",
  ) {
    super(message);
  }
}

/** A failure that every later task would meet too, such as a wrong key or no credit, so that going on is waste. */
export class FatalError extends GaiaError {
  override name = "FatalError";
}

/** The model's endpoint stayed down for as long as the evaluator would wait. */
export class OutageError extends FatalError {
  override name = "OutageError";
}

/** The endpoint's trouble cost an attempt its fair chance, so it is run again and not scored. */
export class SpoiledError extends GaiaError {
  override name = "SpoiledError";
}

/** A judge gave no verdict on one answer. The answer is kept, and judged when the run is resumed. */
export class JudgeError extends GaiaError {
  override name = "JudgeError";

  /** `cost` is what the failed tries cost, in US dollars. */
  constructor(
    message: string,
    readonly cost: number | null = null,
  ) {
    super(message);
  }
}

/** A task ran out of time. It is a time-out, not an error, so it is never run again. */
export class DeadlineError extends GaiaError {
  override name = "DeadlineError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The system's error code (`ENOENT`, `ECONNREFUSED`), wherever it is in the chain of causes. */
export function codeOf(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  if ("code" in error && typeof error.code === "string") return error.code;
  return codeOf(error.cause);
}
