import { GaiaError } from "../../../core/contract/errors.js";
import { abortable, Scope } from "../../../core/process/waiting.js";

/** Longer than the limits of a call's own steps together. */
const MAX_CALL_SECONDS = 120;

/**
 * Stops waiting when the signal aborts or the call has taken too long. Some of Playwright's calls have no limit of
 * their own, and wait for ever on a page whose script never yields, so `giveUp` must close that page.
 */
export async function withTimeout<T>(signal: AbortSignal, work: () => Promise<T>, giveUp?: () => void): Promise<T> {
  signal.throwIfAborted();
  const overdue = new GaiaError("The page stopped responding and was closed.");
  using limit = new Scope(signal).abortAfter(MAX_CALL_SECONDS, overdue);
  return await abortable(work(), limit.signal).finally(() => limit.signal.reason === overdue && giveUp?.());
}
