import { GaiaError } from "../../../core/contract/errors.js";

/** Longer than the limits of a call's own steps together. */
const CALL_TIMEOUT_MS = 120_000;

/**
 * Stops waiting when the signal aborts or the call has taken too long. Some of Playwright's calls have no limit of
 * their own, and wait for ever on a page whose script never yields, so `giveUp` must close that page.
 */
export function withTimeout<T>(signal: AbortSignal, work: () => Promise<T>, giveUp: () => void = () => {}): Promise<T> {
  signal.throwIfAborted();
  let stop = (): void => {};
  let timer: NodeJS.Timeout | undefined;
  const ended = new Promise<never>((_, reject) => {
    stop = () => reject(signal.reason);
    signal.addEventListener("abort", stop);
    timer = setTimeout(() => {
      reject(new GaiaError("The page stopped responding and was closed."));
      giveUp();
    }, CALL_TIMEOUT_MS);
  });
  return Promise.race([work(), ended]).finally(() => {
    clearTimeout(timer);
    signal.removeEventListener("abort", stop);
  });
}
