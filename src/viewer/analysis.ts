import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { EvalResult } from "../core/contract/result.js";
import { addUsage, type Usage } from "../core/contract/usage.js";
import { type Activity, readActivity } from "../green/analysis/activity.js";
import { type Diagnosis, diagnose } from "../green/analysis/diagnosis.js";
import { summarizeUnrounded } from "../green/analysis/summary.js";
import { type ToolStatistics, toolStatistics } from "../green/analysis/tool-statistics.js";
import { runName, sideLetter, verdictOf } from "../green/analysis/wording.js";
import { lockedSince } from "../green/store/lock.js";
import { type Opinion, readOpinions } from "../green/store/opinions.js";
import { readProgress } from "../green/store/progress.js";
import { type AttemptRow, attemptKey, type StoredRun, type TaskRecord } from "../green/store/records.js";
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

/** All that a report says of one run. */
export interface Analysis {
  side: string;
  name: string;
  run: StoredRun;
  result: EvalResult;
  isRunning: boolean;
  /** By task id, in task order. */
  attempts: Map<string, AttemptInfo[]>;
}

/** Where an analysis gets what it needs of traces. A server keeps these, and reads finished traces in the background. */
export interface TraceSummaries {
  digest(run: StoredRun, task: TaskRecord, row: AttemptRow): Digest | undefined;
  activity(run: StoredRun, path: string): Activity;
}

export function readDigest(run: StoredRun, task: TaskRecord, row: AttemptRow, trace = readTrace(run, row)): Digest {
  const resultChars = trace.flatMap((event) => (event.type === "tool" ? [event.output.length] : []));
  return { diagnosis: diagnose(task, row, trace), tools: toolStatistics([trace]), resultChars };
}

const readNow: TraceSummaries = { digest: readDigest, activity: (_, path) => readActivity(path) };

export function analyse(stored: StoredRun, position: number, summaries: TraceSummaries = readNow): Analysis {
  const run = withRetriesOpen(stored);
  const { activeSince, open } = readProgress(run);
  const rows = new Map(run.rows.map((row) => [attemptKey(row), row]));
  const started = new Map(open.map((attempt) => [attemptKey(attempt), attempt]));
  const opinions = readOpinions(run);
  const infoOf = (task: TaskRecord, repeat: number): AttemptInfo => {
    const key = attemptKey({ task_id: task.task_id, repeat_index: repeat });
    const [row, attempt] = [rows.get(key), started.get(key)];
    if (row) {
      const digest = summaries.digest(run, task, row);
      return { task, repeat, state: verdictOf(row), row, digest, opinion: opinions.get(row) };
    }
    if (!attempt) return { task, repeat, state: "pending" };
    const activity = summaries.activity(run, currentTracePath(run, attempt));
    return { task, repeat, state: attempt.running ? "running" : "cut", activity };
  };
  const repeats = { length: run.environment.settings.repeat };
  const attempts = new Map(run.tasks.map((task) => [task.task_id, Array.from(repeats, (_, at) => infoOf(task, at))]));
  const result = summarizeUnrounded(run);
  const isRunning = activeSince !== undefined;
  // A process that ends in good order stores what its open attempts spent, and then the summary.
  const unstored = isRunning || !existsSync(join(run.dir, "summary.json")) ? [...attempts.values()].flat() : [];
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
function unstoredUsage({ unscored = [] }: StoredRun, { task, repeat, activity }: AttemptInfo): Partial<Usage> | null {
  if (!activity) return null;
  const parts = unscored.filter(
    ({ task_id, repeat_index, started_at, elapsed_time, waited_time = 0 }) =>
      task_id === task.task_id &&
      repeat_index === repeat &&
      Date.parse(started_at) + (elapsed_time + waited_time) * 1000 > (activity.startedAt ?? Infinity),
  );
  const counted = addUsage(parts.map(({ usage }) => usage));
  const fields = Object.entries(activity.usage) as [keyof Usage, number | null][];
  return Object.fromEntries(fields.map(([name, used]) => [name, used && Math.max(used - (counted[name] ?? 0), 0)]));
}

export function allAttempts({ attempts }: Analysis): AttemptInfo[] {
  return [...attempts.values()].flat();
}
