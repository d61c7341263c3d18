// Which tasks of stored runs can be set against each other.
import { type AttemptRow, isTimed, type StoredRun, type TaskRecord } from "../store/records.js";
import { type Pairing, pairScores, type Scores } from "./paired-test.js";
import { mean } from "./statistics.js";
import { countRight, scoredTasks } from "./summary.js";

/** The tasks that can be paired: scored, with every repeat finished. */
export function pairableTasks(run: StoredRun): Map<string, AttemptRow[]> {
  return new Map([...scoredTasks(run)].filter(([, rows]) => rows.length === run.environment.settings.repeat));
}

export interface TaskOfRun {
  task: TaskRecord;
  run: StoredRun;
}

/** An id says little, since every task file without ids numbers its rows alike. */
export function isSameTask(one: TaskOfRun, other: TaskOfRun): boolean {
  const textOf = ({ task: { question, gold, aliases = [], file_name } }: TaskOfRun): string =>
    JSON.stringify([question.trim(), gold?.trim(), aliases, file_name]);
  if (textOf(one) !== textOf(other)) return false;
  if (one.task.file_hash && other.task.file_hash) return one.task.file_hash === other.task.file_hash;
  // Without a hash of each file, a dataset's revision can still tell that one of them has changed.
  const [a = [], b = []] = [one, other].map(({ run }) => run.environment.dataset.revision?.split("+"));
  return one.task.file_name === null || a[0] !== b[0] || !a[1] || !b[1] || a[1] === b[1];
}

/** The ids that every run has, but not for the same task. */
export function changedTaskIds(runs: readonly StoredRun[]): string[] {
  const tables = runs.map((run) => new Map(run.tasks.map((task) => [task.task_id, { task, run }])));
  return [...(tables[0]?.keys() ?? [])].filter((id) => {
    const versions = tables.flatMap((table) => table.get(id) ?? []);
    const model = versions.find(({ task }) => task.file_hash) ?? versions[0];
    return model && versions.length === runs.length && !versions.every((version) => isSameTask(model, version));
  });
}

export function sharedTaskIds(runs: readonly StoredRun[]): string[] {
  const [first, ...rest] = runs.map(pairableTasks);
  const changed = new Set(changedTaskIds(runs));
  return [...(first?.keys() ?? [])].filter((id) => !changed.has(id) && rest.every((tasks) => tasks.has(id)));
}

export function idsOutside({ tasks }: StoredRun, ids: readonly string[]): string[] {
  const inside = new Set(ids);
  return tasks.map((task) => task.task_id).filter((id) => !inside.has(id));
}

export function scoresOf(run: StoredRun, ids: readonly string[]): Scores {
  const tasks = pairableTasks(run);
  const groups = ids.map((id) => tasks.get(id) ?? []);
  const seconds = isTimed(run) ? mean(groups.flat().map((row) => row.elapsed_time)) : 0;
  return { rights: groups.map(countRight), repeat: run.environment.settings.repeat, seconds };
}

/** For a rerun, with the old run as `a`: `only_b` are the fixed tasks and `only_a` the broken ones. */
export function pairRuns(a: StoredRun, b: StoredRun, ids: readonly string[] = sharedTaskIds([a, b])): Pairing {
  return pairScores(scoresOf(a, ids), scoresOf(b, ids), ids);
}

/** The run as if it had held only these tasks. */
export function narrowed(run: StoredRun, ids: ReadonlySet<string>): StoredRun {
  const kept = <T extends { task_id: string }>(all: T[]): T[] => all.filter(({ task_id }) => ids.has(task_id));
  const { tasks, rows, superseded, unscored } = run;
  return { ...run, tasks: kept(tasks), rows: kept(rows), superseded: kept(superseded), unscored: kept(unscored) };
}
