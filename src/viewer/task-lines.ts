import { pairRuns } from "../green/analysis/pairing.js";
import { taskMean } from "../green/analysis/summary.js";
import type { AttemptRow, TaskRecord } from "../green/store/records.js";
import { type Analysis, type AttemptInfo, attachmentType } from "./analysis.js";
import type { AttemptTags } from "./data.js";

export const changeNames = { both: "both", only_b: "fixed", only_a: "broken", neither: "neither" } as const;
export type Change = (typeof changeNames)[keyof typeof changeNames];

/** A task with each run's attempts at it. */
export interface TaskLine {
  task: TaskRecord;
  attempts: AttemptInfo[][];
  /** For each run but the first, how it did against the first. */
  changes: (Change | undefined)[];
  /** Whether the runs that finished it did differently. */
  differs: boolean;
}

export function allTasks(analyses: Analysis[]): Map<string, TaskRecord> {
  const tasks = new Map<string, TaskRecord>();
  for (const task of analyses.flatMap(({ run }) => run.tasks))
    if (!tasks.has(task.task_id)) tasks.set(task.task_id, task);
  return tasks;
}

/** The tasks of all the runs, those on which they differ first. */
export function taskLines(analyses: Analysis[]): TaskLine[] {
  const changes = analyses.map((analysis, at) =>
    at > 0 && analyses[0] ? changesOf(analyses[0], analysis) : undefined,
  );
  const lines = [...allTasks(analyses).values()].map((task) => {
    const attempts = analyses.map((analysis) => analysis.attempts.get(task.task_id) ?? []);
    const means = attempts
      .map(rowsOf)
      .filter((rows) => rows.length > 0)
      .map(taskMean);
    return { task, attempts, changes: changes.map((of) => of?.get(task.task_id)), differs: new Set(means).size > 1 };
  });
  return lines.sort((a, b) => Number(b.differs) - Number(a.differs));
}

function changesOf(first: Analysis, other: Analysis): Map<string, Change> {
  const ids: Record<string, string[]> = pairRuns(first.run, other.run).task_ids;
  return new Map(Object.entries(changeNames).flatMap(([key, change]) => (ids[key] ?? []).map((id) => [id, change])));
}

export function rowsOf(attempts: AttemptInfo[]): AttemptRow[] {
  return attempts.flatMap(({ row }) => row ?? []);
}

/** Each tag is on the attempts that show it best, since a filtered task opens on the first that matches. */
export function attemptTags(analyses: Analysis[], { task, attempts, changes, differs }: TaskLine): AttemptTags[] {
  return attempts.flatMap((ofRun, run) => {
    const isUnstable = new Set(rowsOf(ofRun).map((row) => row.is_correct)).size > 1;
    return ofRun.map(({ repeat, state, row, digest, opinion }): AttemptTags => {
      const isRight = row?.is_correct === true;
      const results = [
        state,
        !row && "unfinished",
        isUnstable && row && !isRight && "unstable",
        Boolean(row?.usage?.leaks) && "leak",
        differs && "differs",
        ...(run === 0 ? changes : [changes[run]]).filter((change) => showsChange(change, run > 0, isRight)),
      ];
      const tags = {
        result: results,
        run: [analyses[run]?.side],
        level: [task.level],
        file: [attachmentType(task)],
        cause: [digest?.diagnosis?.cause],
        opinion: [opinion?.cause],
        tool: digest?.tools.map(({ name }) => name.slice(0, 64)) ?? [],
      };
      const pairs = Object.entries(tags).flatMap(([name, values]) =>
        values.filter(Boolean).map((value) => `${name}:${value}`),
      );
      return [run, repeat, row?.elapsed_time ?? null, pairs];
    });
  });
}

function showsChange(change: Change | undefined, isLaterRun: boolean, isRight: boolean): boolean {
  if (change === "fixed") return isLaterRun === isRight;
  return change !== "broken" || isLaterRun !== isRight;
}
