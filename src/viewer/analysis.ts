import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { range } from "es-toolkit";
import type { EvalResult } from "../core/contract/result.js";
import { addUsage, type Usage } from "../core/contract/usage.js";
import { type Activity, readActivity, readProgress } from "../green/analysis/activity.js";
import { type Diagnosis, diagnose } from "../green/analysis/diagnosis.js";
import { summarizeUnrounded } from "../green/analysis/summary.js";
import { type ToolStatistics, toolStatistics } from "../green/analysis/tool-statistics.js";
import { runName, sideLetter, verdictOf } from "../green/analysis/wording.js";
import { lockedSince } from "../green/store/lock.js";
import { type Opinion, readOpinions } from "../green/store/opinions.js";
import {
  type AttemptRow,
  attemptKey,
  endOf,
  isSameAttempt,
  type StoredRun,
  type TaskRecord,
  uncountedUsage,
} from "../green/store/records.js";
import { currentTracePath, readTrace } from "../green/store/traces.js";
import type { AttemptState, TurnData } from "./data.js";

/** What the overview needs of a finished attempt's trace. */
export interface Digest {
  diagnosis: Diagnosis | null;
  tools: ToolStatistics[];
  resultChars: number[];
  /** Kept for a report, which would otherwise read the trace again. */
  turns?: TurnData[] | undefined;
}

/** One selected attempt, whether it has ended or not. */
export interface AttemptInfo {
  task: TaskRecord;
  repeat: number;
  state: AttemptState;
  row?: AttemptRow | undefined;
  /** Absent until the trace has been read. */
  digest?: Digest | undefined;
  opinion?: Opinion | undefined;
  /** For an attempt that has started and has no row. */
  activity?: Activity | undefined;
}

export interface Analysis {
  side: string;
  name: string;
  run: StoredRun;
  result: EvalResult;
  isRunning: boolean;
  /** In task order. */
  attempts: AttemptInfo[];
}

/** A server keeps these, and reads finished traces in the background. */
export type DigestOf = (run: StoredRun, task: TaskRecord, row: AttemptRow) => Digest | undefined;

export function readDigest(run: StoredRun, task: TaskRecord, row: AttemptRow, trace = readTrace(run, row)): Digest {
  const resultChars = trace.flatMap((event) => (event.type === "tool" ? [event.output.length] : []));
  return { diagnosis: diagnose(task, row, trace), tools: toolStatistics([trace]), resultChars };
}

export function analyse(stored: StoredRun, position: number, digestOf: DigestOf, activityOf = readActivity): Analysis {
  const run = withRetriesOpen(stored);
  const { activeSince, open } = readProgress(run);
  const rows = new Map(run.rows.map((row) => [attemptKey(row), row]));
  const started = new Map(open.map((attempt) => [attemptKey(attempt), attempt]));
  const opinions = readOpinions(run);
  const infoOf = (task: TaskRecord, repeat: number): AttemptInfo => {
    const key = attemptKey({ task_id: task.task_id, repeat_index: repeat });
    const [row, attempt] = [rows.get(key), started.get(key)];
    if (row)
      return { task, repeat, state: verdictOf(row), row, digest: digestOf(run, task, row), opinion: opinions.get(row) };
    if (!attempt) return { task, repeat, state: "pending" };
    const activity = activityOf(currentTracePath(run, attempt));
    return { task, repeat, state: attempt.running ? "running" : "cut", activity };
  };
  const attempts = run.tasks.flatMap((task) => range(run.environment.settings.repeat).map((at) => infoOf(task, at)));
  const result = summarizeUnrounded(run);
  const isRunning = activeSince !== undefined;
  // A process that ends in good order stores what its open attempts spent, and then the summary.
  const unstored = isRunning || !existsSync(join(run.dir, "summary.json")) ? attempts : [];
  const usage = addUsage([result.usage, ...unstored.map((attempt) => unstoredUsage(run, attempt))]);
  return { side: sideLetter(position), name: runName(run), run, result: { ...result, usage }, isRunning, attempts };
}

/** Under `--retry-errors`, the errors from before are attempts that have yet to end. Only a new trace shows that flag. */
function withRetriesOpen(run: StoredRun): StoredRun {
  const since = run.source ? undefined : lockedSince(run.dir);
  if (since === undefined) return run;
  const isEarlier = ({ started_at }: AttemptRow): boolean => Date.parse(started_at) < since;
  const errors = run.rows.filter((row) => row.status === "error" && isEarlier(row));
  const opened = {
    ...run,
    rows: run.rows.filter((row) => !errors.includes(row)),
    superseded: [...run.superseded, ...errors],
  };
  const replaced = new Set(run.superseded.filter(isEarlier).map(attemptKey));
  const isRetried = (row: AttemptRow): boolean =>
    (statSync(currentTracePath(opened, row), { throwIfNoEntry: false })?.mtimeMs ?? 0) >= since;
  return errors.some(isRetried) || run.rows.some((row) => !isEarlier(row) && replaced.has(attemptKey(row)))
    ? opened
    : run;
}

/** An open attempt's trace may go on from parts that `unscored.jsonl` already counts. */
function unstoredUsage({ unscored }: StoredRun, { task, repeat, activity }: AttemptInfo): Usage | null {
  if (!activity) return null;
  const own = unscored.filter((entry) => isSameAttempt(entry, { task_id: task.task_id, repeat_index: repeat }));
  const parts = own.filter((entry) => endOf(entry) > (activity.startedAt ?? Infinity));
  return uncountedUsage(activity.usage, parts);
}
