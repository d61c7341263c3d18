import { sumBy } from "es-toolkit";
import type { EvalResult } from "../../../core/contract/result.js";
import { type StoredSweep, SWEEP_FORMAT_VERSION } from "../../store/sweep.js";
import { caveatsOf } from "../caveats.js";
import { SIGNIFICANCE } from "../paired-test.js";
import { pairableTasks, sharedTaskIds } from "../pairing.js";
import { mean, signFlipP, standardDeviation, studentQuantile, toPercent, totalCost } from "../statistics.js";
import { countRight, summarizeUnrounded } from "../summary.js";
import { percentText, sideLetter } from "../wording.js";
import type { Effect, ExpenseUnit, SweepCell, SweepResult } from "./types.js";
import { expenses, expenseText } from "./wording.js";

type Point = Pick<SweepCell, "result" | "expense">;
type Contrast = Omit<Effect, "factor" | "value" | "baseline">;

export function summarizeSweep(sweep: StoredSweep): SweepResult {
  const results = sweep.runs.map(summarizeUnrounded);
  const complete = results.every((result) => result.complete);
  const isKnown = (unit: ExpenseUnit): boolean =>
    results.every((result) => expenses[unit].of(result) !== null) && results.some(expenses[unit].of);
  const unit = (["cost", "tokens"] as const).find(isKnown) ?? "seconds";
  const points = results.map((result) => ({ result, expense: expenses[unit].of(result) ?? 0 }));
  const ids = sharedTaskIds(sweep.runs);
  return {
    format_version: SWEEP_FORMAT_VERSION,
    complete,
    cost: wholeCost(results),
    expense_unit: unit,
    cells: points.map((point, at) => {
      const { folder = "", levels = [] } = sweep.cells[at] ?? {};
      const values = sweep.factors.map(({ flag, values }, factor) => [flag, values[levels[factor] ?? 0]]);
      const best_tradeoff =
        complete && point.result.accuracy !== null && !points.some((other) => beats(other, point, unit));
      return { letter: sideLetter(at), folder, values: Object.fromEntries(values), ...point, best_tradeoff };
    }),
    effects: complete && ids.length > 0 ? effectsOf(sweep, ids) : [],
    caveats: complete ? caveatsOf(sweep.runs, ids) : [],
  };
}

/** A difference that the table does not show counts for nothing. */
function beats(a: Point, b: Point, unit: ExpenseUnit): boolean {
  const [ours, theirs] = [a.result.accuracy, b.result.accuracy];
  const gain = percentText(ours) === percentText(theirs) ? 0 : (ours ?? 0) - (theirs ?? 0);
  const saving = expenseText(a.result, unit) === expenseText(b.result, unit) ? 0 : b.expense - a.expense;
  return gain >= 0 && saving >= 0 && gain + saving > 0;
}

function effectsOf({ factors, cells, runs }: StoredSweep, ids: readonly string[]): Effect[] {
  const tasks = runs.map(pairableTasks);
  const repeat = runs[0]?.environment.settings.repeat ?? 1;
  return factors.flatMap(({ flag, values }, factor) => {
    const rights = values.map((_, level) => {
      const ofLevel = tasks.filter((_, cell) => cells[cell]?.levels[factor] === level);
      return ids.map((id) => sumBy(ofLevel, (rows) => countRight(rows.get(id))));
    });
    return contrastsOf(rights, (repeat * cells.length) / values.length).map((contrast, at) => ({
      factor: flag,
      value: values[at + 1] ?? "",
      baseline: values[0] ?? "",
      ...contrast,
    }));
  });
}

/** All that was billed, which the agents' own usage is only part of. */
export function wholeCost(results: EvalResult[]): number | null {
  return totalCost(results.flatMap(({ usage, judge_cost, audit_cost }) => [usage.cost, judge_cost, audit_cost]));
}

/**
 * `rights[level][task]` counts the right attempts, of `attempts` each. Tasks are the unit, since a task's attempts are
 * not independent. It gives a contrast for each level after the first.
 */
export function contrastsOf([baseline = [], ...others]: readonly (readonly number[])[], attempts: number): Contrast[] {
  return others.map((rights) => {
    const differences = rights.map((right, task) => right - (baseline[task] ?? 0));
    const shares = differences.map((difference) => difference / attempts);
    const p_value = Math.min(1, signFlipP(differences) * others.length);
    const [low, high] = pairedInterval(shares, SIGNIFICANCE / others.length);
    const significant = p_value < SIGNIFICANCE && (low > 0 || high < 0);
    // On few tasks the t interval is too narrow, so it reaches zero wherever the exact test shows no effect.
    const [from, to] = significant ? [low, high] : [Math.min(low, 0), Math.max(high, 0)];
    return { effect: toPercent(mean(shares)), ci95: [toPercent(from), toPercent(to)], p_value, significant };
  });
}

function pairedInterval(differences: readonly number[], alpha: number): [number, number] {
  const [tasks, centre] = [differences.length, mean(differences)];
  if (new Set(differences).size <= 1) {
    // No spread was seen, yet this share of other tasks could differ by anything.
    const unseen = 1 - (alpha / 2) ** (1 / tasks);
    return [centre - unseen * (1 + centre), centre + unseen * (1 - centre)];
  }
  const margin = (studentQuantile(1 - alpha, tasks - 1) * standardDeviation(differences)) / Math.sqrt(tasks);
  return [Math.max(centre - margin, -1), Math.min(centre + margin, 1)];
}
