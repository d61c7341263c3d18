import type { BenchmarkTask } from "../../core/contract/benchmark.js";
import { messageOf } from "../../core/contract/errors.js";
import { Scope } from "../../core/process/waiting.js";
import type { RunWriter } from "../store/folder.js";
import { type AttemptRow, attemptKey } from "../store/records.js";
import { type AttemptContext, type Finished, runAttempt } from "./attempt.js";

/** Why a run ended before its last task. */
export interface Stop {
  cause: "interrupted" | "cost" | "fatal" | "storage";
  message: string;
}

export interface Tally {
  done: number;
  total: number;
  correct: number;
  errors: number;
}

export interface Schedule {
  tasks: readonly BenchmarkTask[];
  maxCost: number | null;
  retryErrors: boolean;
  /** Send no more tasks after an error that they would all meet. */
  stopOnFatal: boolean;
  signal: AbortSignal;
  /** Called once before the first attempt, without a row. */
  onTally(tally: Tally, row?: AttemptRow): void;
}

/** Runs each attempt that the folder lacks, some at a time, and stores it as it ends. */
export async function runSchedule(
  context: AttemptContext,
  writer: RunWriter,
  schedule: Schedule,
): Promise<Stop | undefined> {
  const run = writer.current();
  const { repeat, concurrency } = run.environment.settings;
  const kept = run.rows.filter((row) => !(schedule.retryErrors && row.status === "error"));
  const pending = missingAttempts(schedule.tasks, repeat, new Set(kept.map(attemptKey)));
  const tally = kept.reduce(counted, { done: 0, total: schedule.tasks.length * repeat, correct: 0, errors: 0 });
  let spent = [...run.rows, ...run.superseded].reduce((sum, row) => sum + (row.usage?.cost ?? 0), 0);
  let stop = overBudget(spent, schedule.maxCost);
  const scope = new Scope(schedule.signal);

  function store({ row, fatal }: Finished): void {
    writer.record(row);
    spent += row.usage?.cost ?? 0;
    schedule.onTally(counted(tally, row), row);
    if (fatal && schedule.stopOnFatal) stop ??= { cause: "fatal", message: row.error ?? "" };
    stop ??= overBudget(spent, schedule.maxCost, row);
  }

  async function work(): Promise<void> {
    while (!stop && !scope.signal.aborted) {
      const next = pending.next();
      if (next.done) return;
      try {
        const [task, repeat_index] = next.value;
        const trace = writer.openTrace({ task_id: task.id, repeat_index });
        store(await runAttempt(context, task, repeat_index, scope.signal, trace));
      } catch (error) {
        // What cannot be stored would be paid for and lost, so the other attempts stop too.
        if (!scope.signal.aborted) stop = { cause: "storage", message: messageOf(error) };
        scope.abort();
      }
    }
  }

  schedule.onTally(tally);
  await Promise.all(Array.from({ length: concurrency }, work));
  scope.end();
  if (tally.done === tally.total) return undefined;
  if (schedule.signal.aborted) return { cause: "interrupted", message: "Interrupted." };
  // The attempts that were under way at the stop have been paid for since.
  return (stop?.cause === "cost" && overBudget(spent, schedule.maxCost)) || stop;
}

/** Every task's first attempt comes before any second one, so that a run that is stopped early covers the most tasks. */
function* missingAttempts(
  tasks: readonly BenchmarkTask[],
  repeat: number,
  have: Set<string>,
): Generator<[BenchmarkTask, number]> {
  for (let index = 0; index < repeat; index++) {
    for (const task of tasks) if (!have.has(attemptKey({ task_id: task.id, repeat_index: index }))) yield [task, index];
  }
}

function counted(tally: Tally, row: AttemptRow): Tally {
  tally.done++;
  tally.correct += Number(row.is_correct === true);
  tally.errors += Number(row.status !== "answered");
  return tally;
}

function overBudget(spent: number, maxCost: number | null, latest?: AttemptRow): Stop | undefined {
  if (maxCost === null) return undefined;
  if (latest?.status === "answered" && (latest.usage?.cost ?? null) === null) {
    return { cause: "cost", message: "--max-cost cannot be kept, because no cost is reported. Give --prices." };
  }
  if (spent < maxCost) return undefined;
  return {
    cause: "cost",
    message: `The run has spent $${Number(spent.toPrecision(4))}, which reaches --max-cost ${maxCost}.`,
  };
}
