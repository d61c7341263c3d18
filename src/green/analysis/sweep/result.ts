import type { EvalResult } from "../../../core/contract/result.js";
import { type StoredSweep, SWEEP_FORMAT_VERSION } from "../../store/sweep.js";
import { caveatsOf } from "../caveats.js";
import { tokensOf } from "../estimate.js";
import { pairableTasks, sharedTaskIds } from "../pairing.js";
import { round, sum } from "../statistics.js";
import { countRight, summarizeUnrounded } from "../summary.js";
import { sideLetter } from "../wording.js";
import { type Contrast, contrastsOf } from "./effects.js";

/** What accuracy is traded against: the first of these that every cell reports. */
const expenses = {
  cost: ({ usage }: EvalResult) => usage.cost,
  tokens: ({ usage }: EvalResult) => tokensOf(usage),
  seconds: ({ task_results }: EvalResult) => round(sum(task_results.map((task) => task.elapsed_time)), 3),
};
export type ExpenseUnit = keyof typeof expenses;

export interface SweepCell {
  letter: string;
  folder: string;
  /** By flag. */
  values: Record<string, string>;
  result: EvalResult;
  /** In the sweep's `expense_unit`. */
  expense: number;
  /** No other cell is at least as accurate and as cheap, and better in one of the two. */
  best_tradeoff: boolean;
}

export interface Effect extends Contrast {
  factor: string;
  value: string;
  baseline: string;
}

/** Like a run's result, it holds no question, answer or error text. */
export interface SweepResult {
  format_version: typeof SWEEP_FORMAT_VERSION;
  complete: boolean;
  /** US dollars, over all cells. */
  cost: number | null;
  expense_unit: ExpenseUnit;
  cells: SweepCell[];
  /** Empty until the sweep is complete, and where no task has a gold answer. */
  effects: Effect[];
  caveats: string[];
}

export function summarizeSweep(sweep: StoredSweep): SweepResult {
  const results = sweep.runs.map(summarizeUnrounded);
  const complete = results.every((result) => result.complete);
  const isKnown = (unit: ExpenseUnit): boolean =>
    results.every((result) => expenses[unit](result) !== null) && results.some(expenses[unit]);
  const unit = (["cost", "tokens"] as const).find(isKnown) ?? "seconds";
  const points = results.map((result) => ({ result, expense: expenses[unit](result) ?? 0 }));
  const costs = results.flatMap(({ usage }) => usage.cost ?? []);
  const ids = sharedTaskIds(sweep.runs);
  return {
    format_version: SWEEP_FORMAT_VERSION,
    complete,
    cost: costs.length > 0 ? round(sum(costs), 8) : null,
    expense_unit: unit,
    cells: points.map((point, at) => {
      const { folder = "", levels = [] } = sweep.cells[at] ?? {};
      const values = sweep.factors.map(({ flag, values }, factor) => [flag, values[levels[factor] ?? 0]]);
      const best_tradeoff = complete && point.result.accuracy !== null && !points.some((other) => beats(other, point));
      return { letter: sideLetter(at), folder, values: Object.fromEntries(values), ...point, best_tradeoff };
    }),
    effects: complete && ids.length > 0 ? effectsOf(sweep, ids) : [],
    caveats: complete ? caveatsOf(sweep.runs, ids) : [],
  };
}

type Point = Pick<SweepCell, "result" | "expense">;

function beats(a: Point, b: Point): boolean {
  const [gain, saving] = [(a.result.accuracy ?? 0) - (b.result.accuracy ?? 0), b.expense - a.expense];
  return gain >= 0 && saving >= 0 && gain + saving > 0;
}

function effectsOf({ factors, cells, runs }: StoredSweep, ids: readonly string[]): Effect[] {
  const tasks = runs.map(pairableTasks);
  const repeat = runs[0]?.environment.settings.repeat ?? 1;
  return factors.flatMap(({ flag, values }, factor) => {
    const rights = values.map((_, level) => {
      const ofLevel = tasks.filter((_, cell) => cells[cell]?.levels[factor] === level);
      return ids.map((id) => sum(ofLevel.map((rows) => countRight(rows.get(id)))));
    });
    return contrastsOf(rights, (repeat * cells.length) / values.length).map((contrast, at) => ({
      factor: flag,
      value: values[at + 1] ?? "",
      baseline: values[0] ?? "",
      ...contrast,
    }));
  });
}
