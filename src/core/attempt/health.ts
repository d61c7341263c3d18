import type { AttemptContext } from "../contract/attempt.js";
import { Failure, isTrouble } from "../contract/failure.js";
import { abortable, Scope, sleep } from "../process/waiting.js";
import { withAttempt } from "./context.js";

const MAX_PAUSE_MS = 10_000;
const MAX_RETRY_AFTER_MS = 60_000;
/** A check that is silent for this long is followed by another, and is still listened for. */
const SILENT_CHECK_MS = 5000;

/** Sends a request that no task's content can spoil. */
export type HealthCheck = (context: AttemptContext) => Promise<unknown>;

/** Whether a service works at all, as opposed to failing on one request. All tasks share its checks. */
export class Health {
  /** Goes up with every sign of life. */
  replies = 0;
  /** The attempts that wait for it, and how to wake each. The first of them pays for the checks. */
  readonly #waiters = new Map<() => void, AttemptContext>();
  #checking: Scope | undefined;

  constructor(private readonly send: HealthCheck) {}

  noteReply(): void {
    this.replies++;
    for (const wake of this.#waiters.keys()) wake();
  }

  /** Gives the check's failure, if there is one. */
  async check({ emit, budget }: AttemptContext, signal: AbortSignal): Promise<Failure | undefined> {
    try {
      await withAttempt({ signal, emit, budget }, this.send);
      return undefined;
    } catch (error) {
      signal.throwIfAborted();
      return error instanceof Failure ? error : undefined;
    }
  }

  /** Resolves when the service has answered a check, or anyone's request. */
  async untilUp(context: AttemptContext, signal: AbortSignal): Promise<void> {
    let wake = (): void => {};
    const up = new Promise<void>((resolve) => (wake = resolve));
    this.#waiters.set(wake, context);
    if (!this.#checking) {
      this.#checking = new Scope();
      // It ends only by its signal.
      this.#keepChecking(this.#checking.signal).catch(() => {});
    }
    await abortable(up, signal).finally(() => {
      this.#waiters.delete(wake);
      if (this.#waiters.size > 0) return;
      this.#checking?.abort();
      this.#checking = undefined;
    });
  }

  async #keepChecking(signal: AbortSignal): Promise<void> {
    for (const started = performance.now(); ; ) {
      const [payer] = this.#waiters.values();
      if (!payer) return;
      const checked = this.check(payer, signal).then((failure) => {
        if (!isTrouble(failure)) this.noteReply();
        return Math.min((failure?.detail.retryAfter ?? 0) * 1000, MAX_RETRY_AFTER_MS);
      });
      const elapsed = performance.now() - started;
      const asked = await Promise.race([checked, sleep(Math.max(SILENT_CHECK_MS, elapsed / 4), signal)]);
      await sleep(Math.max(asked ?? 0, Math.min(500 + elapsed / 20, MAX_PAUSE_MS)), signal);
    }
  }
}
