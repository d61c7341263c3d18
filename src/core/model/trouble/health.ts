import type { Model } from "../../contract/model.js";
import { abortable, Scope, sleep } from "../../process/waiting.js";
import { EndpointFault, isTrouble, kindOf } from "../faults.js";

const MAX_PAUSE_MS = 10_000;
const MAX_RETRY_AFTER_MS = 60_000;
/** A check that is silent for this long is followed by another, and is still listened for. */
const SILENT_CHECK_MS = 5000;

/** The requests that wait for the endpoint, and the checks that are made for them. */
interface Watch {
  scope: Scope;
  waiters: number;
  up: Promise<void>;
  markUp(): void;
}

/** Whether an endpoint works at all, as opposed to failing on one request. All tasks share its checks. */
export class EndpointHealth {
  /** Goes up with every sign of life. */
  replies = 0;
  #watch: Watch | undefined;

  constructor(
    private readonly model: Model,
    private readonly wait: typeof sleep = sleep,
  ) {}

  noteReply(): void {
    this.replies++;
    this.#watch?.markUp();
    this.#endWatch();
  }

  /** Sends a request that no task's content can spoil. It gives the fault, if there is one. */
  async check(signal: AbortSignal): Promise<EndpointFault | undefined> {
    const messages = [{ role: "user" as const, text: "Reply with OK." }];
    try {
      await this.model.reply({ messages, tools: [], signal, emit: () => {} });
      return undefined;
    } catch (fault) {
      signal.throwIfAborted();
      return fault instanceof EndpointFault ? fault : undefined;
    }
  }

  /** Resolves when the endpoint has answered a check, or anyone's request. */
  async untilUp(signal: AbortSignal): Promise<void> {
    const watch = this.#watch ?? this.#startWatch();
    watch.waiters++;
    try {
      await abortable(watch.up, signal);
    } finally {
      if (--watch.waiters === 0 && this.#watch === watch) this.#endWatch();
    }
  }

  #startWatch(): Watch {
    const scope = new Scope();
    let markUp = (): void => {};
    const up = new Promise<void>((resolve) => {
      markUp = resolve;
    });
    this.#watch = { scope, waiters: 0, up, markUp };
    // It ends only by its signal.
    this.#keepChecking(scope.signal).catch(() => {});
    return this.#watch;
  }

  #endWatch(): void {
    this.#watch?.scope.abort();
    this.#watch = undefined;
  }

  async #keepChecking(signal: AbortSignal): Promise<void> {
    for (const started = performance.now(); ; ) {
      const checked = this.check(signal).then((fault) => {
        if (!fault || !isTrouble(kindOf(fault))) this.noteReply();
        return Math.min((fault?.detail.retryAfter ?? 0) * 1000, MAX_RETRY_AFTER_MS);
      });
      const elapsed = performance.now() - started;
      const asked = await Promise.race([checked, sleep(Math.max(SILENT_CHECK_MS, elapsed / 4), signal)]);
      await this.wait(Math.max(asked ?? 0, Math.min(500 + elapsed / 20, MAX_PAUSE_MS)), signal);
    }
  }
}
