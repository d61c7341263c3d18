import { AttemptClock } from "../../core/attempt/clock.js";
import { secondsText } from "../analysis/wording.js";

const CHECK_MS = 50;
/** A shorter wait is not worth a line. */
const QUIET_SECONDS = 1;

/** Adds up for how long a run has waited since anything last got done. */
export class OutageWatch {
  readonly #clock = new AttemptClock();
  readonly #waiting = new Map<object, () => void>();
  #timer: NodeJS.Timeout | undefined;
  #reason = "";
  /** The clock's `waited` at the latest progress. */
  #progressAt = 0;
  /** The same when the outage that was announced began. */
  #announcedAt: number | undefined;

  constructor(
    private readonly maxOutage: number,
    private readonly announce: (text: string, isWaiting: boolean) => void,
    private readonly giveUp: (reason: string) => void,
  ) {}

  /** Says that `attempt` waits for something that is down or, without a reason, that it no longer does. */
  set(attempt: object, reason: string | undefined): void {
    if (reason === undefined) {
      this.#waiting.get(attempt)?.();
      this.#waiting.delete(attempt);
      return;
    }
    this.#reason = reason;
    if (!this.#waiting.has(attempt)) this.#waiting.set(attempt, this.#clock.hold({ kind: "outage", reason }));
    this.#timer ??= setInterval(() => this.#check(), CHECK_MS);
  }

  progress(): void {
    if (this.#timer === undefined) return;
    this.#progressAt = this.#clock.waited;
    if (this.#waiting.size > 0) return;
    if (this.#announcedAt !== undefined)
      this.announce(`The run goes on, after waiting ${secondsText(this.#progressAt - this.#announcedAt)}.`, false);
    this.close();
  }

  close(): void {
    clearInterval(this.#timer);
    [this.#timer, this.#announcedAt] = [undefined, undefined];
  }

  #check(): void {
    if (this.#waiting.size === 0) return;
    const waited = this.#clock.waited - this.#progressAt;
    if (this.#announcedAt === undefined && waited >= Math.min(QUIET_SECONDS, this.maxOutage / 2)) {
      this.#announcedAt = this.#progressAt;
      const limit = `The run waits for up to ${secondsText(this.maxOutage)} (--max-outage), and no task's time runs.`;
      this.announce(`${this.#reason} ${limit}`, true);
    }
    if (waited >= this.maxOutage) this.giveUp(this.#reason);
  }
}
