/** A failure that a person can mend. Its message says what happened and what to do, and is shown without a stack. */
export class GaiaError extends Error {
  override name = "GaiaError";
}

/** A flag, setting or request that is wrong in itself. The command line exits with status 2. */
export class UsageError extends GaiaError {
  override name = "UsageError";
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
