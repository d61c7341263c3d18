import pLimit from "p-limit";
import { extractAnswer } from "../../core/answers/extract.js";
import type { Grade, GradedTask, Scorer } from "../../core/contract/benchmark.js";
import { GaiaError, messageOf } from "../../core/contract/errors.js";
import { runName } from "../analysis/wording.js";
import { whyNotRescorable } from "../benchmarks/index.js";
import type { OpenScorer } from "../scoring/scorer.js";
import type { AttemptRow, RunEnvironment, StoredRun, TaskRecord } from "../store/records.js";
import type { Predictions } from "./predictions.js";

export interface NamedScorer {
  name: string;
  matches: Scorer;
}

const GRADED_AT_ONCE = 8;

/** The run with its replies extracted and scored again. Nothing on disk changes. */
export function rescore(run: StoredRun, scorer: NamedScorer): StoredRun {
  const isRight = ({ answer, gold, task }: Answer): boolean =>
    [gold, ...(task.aliases ?? [])].some((right) => judge(scorer, answer, right, task.id));
  const grades = answersIn(run).map((asked) => asked && { correct: isRight(asked) });
  return withGrades(run, grades, { scorer: scorer.name });
}

/** As `rescore`, by a scorer that may wait. */
export async function regrade(run: StoredRun, { names, grade }: OpenScorer, signal: AbortSignal): Promise<StoredRun> {
  const limit = pLimit(GRADED_AT_ONCE);
  const gradeOne = ({ answer, gold, task }: Answer): Promise<Grade> =>
    grade(answer, gold, task, { signal }).catch((error: unknown) => {
      limit.clearQueue();
      signal.throwIfAborted();
      throw new GaiaError(`The ${names.scorer} scorer failed on task ${task.id}: ${messageOf(error)}`);
    });
  return withGrades(run, await Promise.all(answersIn(run).map((asked) => asked && limit(gradeOne, asked))), names);
}

interface Answer {
  answer: string;
  gold: string;
  task: GradedTask;
}

/** One entry for each row. It is undefined where there is nothing to compare. */
function answersIn(run: StoredRun): (Answer | undefined)[] {
  const reason = whyNotRescorable(run.environment.dataset);
  if (reason) throw new GaiaError(`${runName(run)} cannot be scored again: ${reason}.`);
  const tasks = new Map(run.tasks.map((task) => [task.task_id, task]));
  return run.rows.map((row) => {
    const task = tasks.get(row.task_id);
    if (row.status !== "answered" || !task || task.gold === null) return undefined;
    return { answer: answerOf(run, row), gold: task.gold, task: { ...task, id: task.task_id } };
  });
}

/** Another harness asked for its own answer format, so its own extraction stands. */
function answerOf(run: StoredRun, row: AttemptRow): string {
  return run.source || row.reply === null ? (row.predicted_answer ?? "") : extractAnswer(row.reply);
}

function withGrades(run: StoredRun, grades: (Grade | undefined)[], names: OpenScorer["names"]): StoredRun {
  const rows = run.rows.map((row, at) => {
    if (row.status !== "answered") return row;
    const { correct = null, judgement } = grades[at] ?? {};
    return { ...row, predicted_answer: answerOf(run, row), is_correct: correct, judgement };
  });
  const settings = { ...run.environment.settings, judge_model: undefined, ...names };
  return { ...run, rows, environment: { ...run.environment, settings } };
}

function judge(scorer: NamedScorer, answer: string, gold: string, id: string): boolean {
  let verdict: unknown;
  try {
    verdict = scorer.matches(answer, gold);
  } catch (error) {
    throw new GaiaError(`The ${scorer.name} scorer failed on task ${id}: ${messageOf(error)}`);
  }
  if (typeof verdict === "boolean") return verdict;
  throw new GaiaError(`The ${scorer.name} scorer must return true or false, and did not on task ${id}.`);
}

/** A run, not yet scored or stored, with one row for each task. A task without a prediction is an error, and so wrong. */
export function runOfPredictions(
  predictions: Predictions,
  { environment, tasks }: { environment: RunEnvironment; tasks: TaskRecord[] },
): StoredRun {
  const rows = tasks.map(({ task_id, level, gold }): AttemptRow => {
    const reply = predictions.get(task_id) ?? null;
    return {
      task_id,
      repeat_index: 0,
      level,
      is_correct: gold === null ? null : false,
      status: reply === null ? "error" : "answered",
      predicted_answer: null,
      reply,
      ended_by: null,
      error: reply === null ? "missing from the predictions file" : null,
      usage: null,
      started_at: environment.started_at,
      elapsed_time: 0,
    };
  });
  return { dir: "", environment, tasks, rows, superseded: [] };
}
