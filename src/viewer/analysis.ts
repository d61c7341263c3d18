import type { EvalResult } from "../core/contract/result.js";
import { type Activity, readActivity } from "../green/analysis/activity.js";
import { type Diagnosis, diagnose } from "../green/analysis/diagnosis.js";
import { summarizeUnrounded } from "../green/analysis/summary.js";
import { addToolStatistics, type ToolStatistics, toolStatistics } from "../green/analysis/tool-statistics.js";
import { runName, sideLetter, verdictOf } from "../green/analysis/wording.js";
import { type Opinion, readOpinions } from "../green/store/opinions.js";
import { readProgress } from "../green/store/progress.js";
import { type AttemptRow, attemptKey, type StoredRun, type TaskRecord } from "../green/store/records.js";
import { currentTracePath, readTrace } from "../green/store/traces.js";
import type { AttemptState } from "./data.js";

/** What the overview needs of a finished attempt's trace. */
export interface Digest {
  diagnosis: Diagnosis | null;
  tools: ToolStatistics[];
  resultChars: number[];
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
  tools: ToolStatistics[];
}

/** Where an analysis gets what it needs of traces. A server keeps these, and reads finished traces in the background. */
export interface TraceSummaries {
  digest(run: StoredRun, task: TaskRecord, row: AttemptRow): Digest | undefined;
  activity(path: string): Activity;
}

export function readDigest(run: StoredRun, task: TaskRecord, row: AttemptRow): Digest {
  const trace = readTrace(run, row);
  const resultChars = trace.flatMap((event) => (event.type === "tool" ? [event.output.length] : []));
  return { diagnosis: diagnose(task, row, trace), tools: toolStatistics([trace]), resultChars };
}

const readNow: TraceSummaries = { digest: readDigest, activity: (path) => readActivity(path) };

export function analyse(run: StoredRun, position: number, summaries: TraceSummaries = readNow): Analysis {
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
    const activity = summaries.activity(currentTracePath(run, attempt));
    return { task, repeat, state: attempt.running ? "running" : "cut", activity };
  };
  const repeats = { length: run.environment.settings.repeat };
  const attempts = new Map(run.tasks.map((task) => [task.task_id, Array.from(repeats, (_, at) => infoOf(task, at))]));
  const result = summarizeUnrounded(run);
  return {
    side: sideLetter(position),
    name: runName(run),
    run,
    result,
    isRunning: activeSince !== undefined && !result.complete,
    attempts,
    tools: addToolStatistics([...attempts.values()].flat().flatMap(({ digest }) => digest?.tools ?? [])),
  };
}

export function allAttempts({ attempts }: Analysis): AttemptInfo[] {
  return [...attempts.values()].flat();
}

export function unreadTraces(analysis: Analysis): number {
  return allAttempts(analysis).filter(({ row, digest }) => row && !digest).length;
}

/** A model can call a "tool" by any name, a piece of the question included. Such a call always fails. */
export function withoutInventedTools(analysis: Analysis): Analysis {
  const listed = analysis.run.environment.agent.profile?.tools ?? [];
  const isReal = ({ name, calls, failures }: ToolStatistics): boolean =>
    listed.includes(name) || (failures < calls && /^[\w-]{1,64}$/.test(name));
  const real = new Set(analysis.tools.filter(isReal).map(({ name }) => name));
  const renamed = (tools: ToolStatistics[]): ToolStatistics[] =>
    addToolStatistics(tools.map((tool) => (real.has(tool.name) ? tool : { ...tool, name: "(unlisted)" })));
  const cleaned = ({ digest, ...info }: AttemptInfo): AttemptInfo => ({
    ...info,
    digest: digest && { ...digest, tools: renamed(digest.tools) },
  });
  const attempts = new Map([...analysis.attempts].map(([id, infos]) => [id, infos.map(cleaned)]));
  return { ...analysis, attempts, tools: renamed(analysis.tools) };
}

/** `xlsx`, or `none`. Only a short extension is shown, since a file's name is gated text. */
export function attachmentType({ file_name }: TaskRecord): string {
  return file_name ? (/\.([a-z\d]{1,8})$/i.exec(file_name)?.[1]?.toLowerCase() ?? "other") : "none";
}
