import { type AttemptRow, attemptKey } from "../store/records.js";

const MAX_ALIKE = 5;

/**
 * Holds back the rows of errors until an attempt shows that the agent still works. Many alike in a row point to a
 * fault of the account or the agent, however it is worded, and are then no tasks' fault.
 */
export class ErrorStreak {
  #held: AttemptRow[] = [];
  #workedAt = 0;

  /** `suspects` have stopped the run once before. If they fail again, it is their own fault. */
  constructor(private readonly suspects: ReadonlySet<string>) {}

  /** Gives the rows that can now be stored. */
  add(row: AttemptRow): AttemptRow[] {
    if (row.status === "error" && this.suspects.has(attemptKey(row))) return [row];
    this.#held.push(row);
    if (row.status === "error") return [];
    this.#workedAt = Date.now();
    return this.take();
  }

  /** Slow failures end together at last, so only those count that began after the agent last worked. */
  get isLong(): boolean {
    const latest = this.#held.filter((row) => Date.parse(row.started_at) >= this.#workedAt).slice(-MAX_ALIKE);
    return latest.length === MAX_ALIKE && new Set(latest.map(wordingOf)).size === 1;
  }

  get message(): string {
    return `${MAX_ALIKE} tasks in a row failed alike. ${this.#held.at(-1)?.error}`;
  }

  take(): AttemptRow[] {
    return this.#held.splice(0);
  }
}

/** Without request ids, counts and times. */
function wordingOf({ error }: AttemptRow): string {
  return (error ?? "").replace(/[\w-]+/g, (word) => (/\d/.test(word) || word.length > 24 ? "#" : word));
}
