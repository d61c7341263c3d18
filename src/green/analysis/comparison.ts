import { GaiaError } from "../../core/contract/errors.js";
import { addUsage, type Usage } from "../../core/contract/usage.js";
import { isFailuresOnly, isTimed, type StoredRun } from "../store/records.js";
import { caveatsOf } from "./caveats.js";
import { type Pairing, pairableTasks, pairRuns, sharedTaskIds } from "./pairing.js";
import { differs, type Setting, settingsOf } from "./settings.js";
import { mean, round, taskInterval, toPercent } from "./statistics.js";
import { countRight, modelName, scoredTasks, taskMean } from "./summary.js";
import { runName, sideLetter } from "./wording.js";

/** One run, measured on the tasks that all the runs share. */
export interface Side {
  /** `A`, `B`, … in the order given. */
  side: string;
  label: string;
  model: string | null;
  score: number;
  max_score: number;
  accuracy: number;
  accuracy_ci95: [number, number];
  by_level: { level: number; score: number; max_score: number }[];
  errors: number;
  avg_time: number | null;
  usage: Usage;
  /** This run's tasks that are left out, because another run lacks them or one has no verdict for them. */
  not_shared: string[];
}

export interface Pair extends Pairing {
  a: string;
  b: string;
  /** Holm's correction for the number of pairs. */
  p_adjusted: number;
  /** The average time of `a` over that of `b`. */
  time_ratio: number | null;
}

/** It holds no gated text. */
export interface Comparison {
  format_version: 1;
  shared_tasks: number;
  runs: Side[];
  /** Each run after the first, against the first earlier run with its model, or else against the first of all. */
  pairs: Pair[];
  differences: Setting[];
  caveats: string[];
}

/** Why these runs cannot be compared, or null when they can. */
export function whyIncomparable(runs: readonly StoredRun[]): string | null {
  if (runs.length < 2) return "A comparison needs at least two runs.";
  const rerun = runs.find((run) => isFailuresOnly(run.environment));
  if (rerun) {
    return `${runName(rerun)} is a rerun of failures only, which can only go up, so it is not a fair side. Rerun with --confirm.`;
  }
  const unscored = runs.find((run) => scoredTasks(run).size === 0);
  if (unscored) return `${runName(unscored)} has no task with a gold answer, so it has no verdicts to compare.`;
  if (sharedTaskIds(runs).length === 0) return "The runs share no finished task. Run each on the same tasks.";
  return null;
}

export function compareRuns(runs: readonly StoredRun[], { isPublic = false } = {}): Comparison {
  const obstacle = whyIncomparable(runs);
  if (obstacle) throw new GaiaError(obstacle);
  const ids = sharedTaskIds(runs);
  const entries = runs.map((run, at) => ({ run, side: sideOf(run, sideLetter(at), ids) }));
  const pairs = entries.flatMap((b, at) => {
    const earlier = entries.slice(0, at);
    const a = earlier.find(({ side }) => side.model === b.side.model) ?? earlier[0];
    if (!a) return [];
    const time_ratio = timeRatio(a.run, b.run, ids);
    return [{ a: a.side.side, b: b.side.side, ...pairRuns(a.run, b.run, ids), time_ratio }];
  });
  const adjusted = holm(pairs.map((pair) => pair.p_value));
  return {
    format_version: 1,
    shared_tasks: ids.length,
    runs: entries.map(({ side }) => side),
    pairs: pairs.map((pair, at) => ({ ...pair, p_adjusted: adjusted[at] ?? 1 })),
    differences: settingsOf(runs, { isPublic }).filter(differs),
    caveats: caveatsOf(runs, ids),
  };
}

/** The pair, when exactly two runs are compared. */
export function solePair({ pairs }: Comparison): Pair | undefined {
  return pairs.length === 1 ? pairs[0] : undefined;
}

function sideOf(run: StoredRun, side: string, ids: string[]): Side {
  const tasks = pairableTasks(run);
  const groups = ids.map((id) => tasks.get(id) ?? []);
  const rows = groups.flat();
  const means = groups.map(taskMean);
  const [low, high] = taskInterval(means, run.environment.settings.repeat);
  const shared = new Set(ids);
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
    accuracy_ci95: [toPercent(low), toPercent(high)],
    by_level: levels.filter((level) => level.max_score > 0),
    errors: rows.filter((row) => row.status !== "answered").length,
    avg_time: isTimed(run) ? round(averageTime(run, ids), 3) : null,
    usage: addUsage(rows.map((row) => row.usage)),
    not_shared: run.tasks.map((task) => task.task_id).filter((id) => !shared.has(id)),
  };
}

function averageTime(run: StoredRun, ids: string[]): number {
  const shared = new Set(ids);
  return mean(run.rows.filter((row) => shared.has(row.task_id)).map((row) => row.elapsed_time));
}

function timeRatio(a: StoredRun, b: StoredRun, ids: string[]): number | null {
  const [timeA, timeB] = [averageTime(a, ids), averageTime(b, ids)];
  return timeA > 0 && timeB > 0 ? Number((timeA / timeB).toPrecision(4)) : null;
}

function holm(ps: number[]): number[] {
  const sorted = ps.toSorted((a, b) => a - b);
  const scaled = sorted.map((p, rank) => p * (ps.length - rank));
  return ps.map((p) => Math.min(1, Math.max(...scaled.slice(0, sorted.indexOf(p) + 1))));
}
