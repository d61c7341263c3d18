import { extractAnswer } from "../../core/answers/extract.js";
import type { Scorer } from "../../core/contract/benchmark.js";
import { GaiaError, messageOf } from "../../core/contract/errors.js";
import { runName } from "../analysis/wording.js";
import { whyNotRescorable } from "../benchmarks/index.js";
import type { AttemptRow, RunEnvironment, StoredRun, TaskRecord } from "../store/records.js";
import type { Predictions } from "./predictions.js";

export interface NamedScorer {
  name: string;
  matches: Scorer;
}

/** The run with its replies extracted and judged again. Nothing on disk changes. */
export function rescore(run: StoredRun, scorer: NamedScorer): StoredRun {
  const reason = whyNotRescorable(run.environment.dataset.name);
  if (reason) throw new GaiaError(`${runName(run)} cannot be scored again: ${reason}.`);
  const golds = new Map(run.tasks.map((task) => [task.task_id, task.gold]));
  const rows = run.rows.map((row) => {
    if (row.status !== "answered") return row;
    // Another harness asked for its own answer format, so its own extraction stands.
    const answer = run.source || row.reply === null ? (row.predicted_answer ?? "") : extractAnswer(row.reply);
    const is_correct = judge(scorer, answer, golds.get(row.task_id) ?? null, row.task_id);
    return { ...row, predicted_answer: answer, is_correct };
  });
  const settings = { ...run.environment.settings, scorer: scorer.name };
  return { ...run, rows, environment: { ...run.environment, settings } };
}

function judge(scorer: NamedScorer, answer: string, gold: string | null, id: string): boolean | null {
  if (gold === null) return null;
  let verdict: unknown;
  try {
    verdict = scorer.matches(answer, gold);
  } catch (error) {
    throw new GaiaError(`The ${scorer.name} scorer failed on task ${id}: ${messageOf(error)}`);
  }
  if (typeof verdict === "boolean") return verdict;
  throw new GaiaError(`The ${scorer.name} scorer must return true or false, and did not on task ${id}.`);
}

/** A run, not yet stored, with one row for each task. A task without a prediction is an error, and so wrong. */
export function scorePredictions(
  predictions: Predictions,
  { environment, tasks }: { environment: RunEnvironment; tasks: TaskRecord[] },
  scorer: NamedScorer,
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
  return rescore({ dir: "", environment, tasks, rows, superseded: [] }, scorer);
}
