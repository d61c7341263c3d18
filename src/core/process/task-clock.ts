import type { Wait, WaitCause } from "../contract/solver.js";
import { awakeSeconds } from "./suspension.js";

/** The time that counts against a task. It stands still while the task waits for something that is not its own work. */
export class TaskClock {
  readonly #start = awakeSeconds();
  readonly #holds = new Set<WaitCause>();
  #heldAt = 0;
  #waited = 0;

  constructor(private readonly onWait?: (wait: Wait) => void) {}

  get seconds(): number {
    return awakeSeconds() - this.#start - this.waited;
  }

  get waited(): number {
    return this.#waited + (this.#holds.size > 0 ? awakeSeconds() - this.#heldAt : 0);
  }

  /** Stops the clock until the function that it gives is called. Holds may overlap. */
  hold(cause: WaitCause): () => void {
    const own = { ...cause };
    this.#change(() => this.#holds.add(own));
    return () => this.#change(() => this.#holds.delete(own));
  }

  /** Gives back time that turned out to be waiting, such as that of a failed request. A negative amount takes it again. */
  refund(seconds: number): void {
    const elapsed = awakeSeconds() - this.#start;
    this.#change(() => {
      this.#waited = Math.min(Math.max(this.#waited + seconds, 0), elapsed);
    });
  }

  /** Does as another process's clock for the same task did. */
  follow({ seconds, cause }: Wait): void {
    this.#holds.clear();
    if (cause) this.#holds.add(cause);
    this.#heldAt = awakeSeconds();
    this.#waited = Math.min(seconds, this.#heldAt - this.#start);
  }

  #change(apply: () => void): void {
    this.#waited = this.waited;
    this.#heldAt = awakeSeconds();
    apply();
    const holds = [...this.#holds];
    this.onWait?.({ seconds: this.#waited, cause: holds.find(({ kind }) => kind === "outage") ?? holds[0] ?? null });
  }
}
