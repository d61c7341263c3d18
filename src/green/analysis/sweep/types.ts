import type { EvalResult } from "../../../core/contract/result.js";
import type { Contrast } from "./effects.js";
import type { ExpenseUnit } from "./expenses.js";

export interface SweepCell {
  letter: string;
  folder: string;
  /** By flag. */
  values: Record<string, string>;
  result: EvalResult;
  /** In the sweep's `expense_unit`. */
  expense: number;
  /** No other cell is at least as accurate and as cheap, as the table shows them, and better in one of the two. */
  best_tradeoff: boolean;
}

export interface Effect extends Contrast {
  factor: string;
  value: string;
  baseline: string;
}

/** Like a run's result, it holds no question, answer or error text. */
export interface SweepResult {
  format_version: 1;
  complete: boolean;
  /** US dollars, over all cells. */
  cost: number | null;
  expense_unit: ExpenseUnit;
  cells: SweepCell[];
  /** Empty until the sweep is complete, and where no task has a gold answer. */
  effects: Effect[];
  caveats: string[];
}
