import { statSync } from "node:fs";
import { lockedSince } from "./lock.js";
import { type AttemptId, attemptIds, attemptKey, type StoredRun } from "./records.js";
import { currentTracePath } from "./traces.js";

/** An attempt that has started and has no row. If it is not running, it was cut off. */
export interface OpenAttempt extends AttemptId {
  running: boolean;
}

export interface RunProgress {
  /** When the process that is at work on the run took it up, in milliseconds. Undefined if none is. */
  activeSince: number | undefined;
  open: OpenAttempt[];
}

/** A file's time comes from a coarser clock than the lock's. */
const CLOCK_SLACK_MS = 20;

export function readProgress(run: StoredRun): RunProgress {
  const activeSince = run.source ? undefined : lockedSince(run.dir);
  const ended = new Set(run.rows.map(attemptKey));
  const open = attemptIds(run.tasks, run.environment.settings.repeat).flatMap((attempt) => {
    if (run.source || ended.has(attemptKey(attempt))) return [];
    const file = statSync(currentTracePath(run, attempt), { throwIfNoEntry: false });
    const running = file !== undefined && file.mtimeMs + CLOCK_SLACK_MS >= (activeSince ?? Infinity);
    return running || file?.size ? [{ ...attempt, running }] : [];
  });
  return { activeSince, open };
}
