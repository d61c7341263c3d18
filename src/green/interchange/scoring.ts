import pLimit from "p-limit";
import { extractAnswer } from "../../core/answers/extract.js";
import { GaiaError, messageOf } from "../../core/contract/errors.js";
import { runName } from "../analysis/wording.js";
import { whyNotRescorable } from "../benchmarks/index.js";
import type { OpenScorer } from "../scoring/scorer.js";
import { type AttemptRow, assembleRun, type StoredRun, tasksById } from "../store/records.js";
import type { Predictions } from "./predictions.js";

const GRADED_AT_ONCE = 8;

/** The run with its replies extracted and scored again. Nothing on disk changes. */
export async function regrade(
  run: StoredRun,
  { names, grade }: OpenScorer,
  signal: AbortSignal = new AbortController().signal,
): Promise<StoredRun> {
  const reason = whyNotRescorable(run.environment.dataset);
  if (reason) throw new GaiaError(`${runName(run)} cannot be scored again: ${reason}.`);
  const tasks = tasksById(run);
  const limit = pLimit(GRADED_AT_ONCE);

  async function gradeRow(row: AttemptRow): Promise<AttemptRow> {
    if (row.status !== "answered") return row;
    // Another harness asked for its own answer format, so its own extraction stands.
    const answer = run.source || row.reply === null ? (row.predicted_answer ?? "") : extractAnswer(row.reply);
    const task = tasks.get(row.task_id);
    if (!task || task.gold === null)
      return { ...row, predicted_answer: answer, is_correct: null, judgement: undefined };
    try {
      const { correct, judgement } = await grade(answer, task.gold, { ...task, id: task.task_id }, { signal });
      return { ...row, predicted_answer: answer, is_correct: correct, judgement };
    } catch (error) {
      limit.clearQueue();
      signal.throwIfAborted();
      throw new GaiaError(`The ${names.scorer} scorer failed on task ${task.task_id}: ${messageOf(error)}`);
    }
  }

  const settings = { ...run.environment.settings, judge_model: undefined, ...names };
  return { ...run, rows: await limit.map(run.rows, gradeRow), environment: { ...run.environment, settings } };
}

/** A run, not yet scored or stored, with one row for each task. A task without a prediction is an error, and so wrong. */
export function runOfPredictions(
  predictions: Predictions,
  { environment, tasks }: Pick<StoredRun, "environment" | "tasks">,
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
  return assembleRun({ dir: "", environment, tasks }, rows);
}
