import { GaiaError } from "../../core/contract/errors.js";
import { addUsage } from "../../core/contract/usage.js";
import { isFailuresOnly, isTimed, type StoredRun } from "../store/records.js";
import { caveatsOf } from "./caveats.js";
import type { Comparison, Side } from "./comparison/types.js";
import { pairsOf } from "./paired-test.js";
import { changedTaskIds, idsOutside, pairableTasks, scoresOf, sharedTaskIds } from "./pairing.js";
import { differencesOf } from "./settings.js";
import { mean, percentInterval, round, toPercent } from "./statistics.js";
import { countRight, modelName, scoredTasks, taskMean } from "./summary.js";
import { plural, runName, sideLetter } from "./wording.js";

export function whyIncomparable(runs: readonly StoredRun[]): string | null {
  if (runs.length < 2) return "A comparison needs at least two runs.";
  const rerun = runs.find((run) => isFailuresOnly(run.environment));
  const step = rerun?.environment.rerun?.from_step;
  if (step) return `${runName(rerun)} kept another run's steps before ${step}, so it is not a fair side.`;
  if (rerun) {
    return `${runName(rerun)} is a rerun of failures or of chosen tasks only, which can only go up, so it is not a fair side. Rerun with --confirm.`;
  }
  const unscored = runs.find((run) => scoredTasks(run).size === 0);
  if (unscored) return `${runName(unscored)} has no task with a gold answer, so it has no verdicts to compare.`;
  if (sharedTaskIds(runs).length > 0) return null;
  return whyUnrelated(runs) ?? "The runs share no finished task. Run each on the same tasks.";
}

/** For runs that have ids in common and no task. */
export function whyUnrelated(runs: readonly StoredRun[]): string | null {
  const changed = changedTaskIds(runs);
  const others = runs.slice(1).map(({ tasks }) => new Set(tasks.map((task) => task.task_id)));
  const common = runs[0]?.tasks.filter(({ task_id }) => others.every((ids) => ids.has(task_id)));
  if (changed.length === 0 || changed.length !== common?.length) return null;
  return `The runs have no task in common. They share ${plural(changed.length, "id")}, such as ${changed[0]}, but the question, gold answer or attachment differs under each. Run each on the same task file.`;
}

export function compareRuns(runs: readonly StoredRun[]): Comparison {
  const obstacle = whyIncomparable(runs);
  if (obstacle) throw new GaiaError(obstacle);
  const ids = sharedTaskIds(runs);
  const sides = runs.map((run, at) => sideOf(run, sideLetter(at), ids));
  const models = sides.map(({ model }) => model);
  const against = (run: number): number => Math.max(models.slice(0, run).indexOf(models[run] ?? null), 0);
  const scores = runs.map((run) => scoresOf(run, ids));
  return {
    format_version: 1,
    shared_tasks: ids.length,
    runs: sides,
    pairs: pairsOf(scores, ids, against),
    differences: differencesOf(runs),
    caveats: caveatsOf(runs, ids),
  };
}

function sideOf(run: StoredRun, side: string, ids: string[]): Side {
  const tasks = pairableTasks(run);
  const groups = ids.map((id) => tasks.get(id) ?? []);
  const rows = groups.flat();
  const means = groups.map(taskMean);
  const levels = [1, 2, 3].map((level) => {
    const ofLevel = rows.filter((row) => row.level === level);
    return { level, score: countRight(ofLevel), max_score: ofLevel.length };
  });
  return {
    side,
    label: runName(run),
    model: modelName(run.environment),
    score: countRight(rows),
    max_score: rows.length,
    accuracy: toPercent(mean(means)),
    accuracy_ci95: percentInterval(means, run.environment.settings.repeat),
    by_level: levels.filter((level) => level.max_score > 0),
    errors: rows.filter((row) => row.status !== "answered").length,
    avg_time: isTimed(run) ? round(mean(rows.map((row) => row.elapsed_time)), 3) : null,
    usage: addUsage(rows.map((row) => row.usage)),
    not_shared: idsOutside(run, ids),
  };
}
