import type { EvalResult } from "../../../core/contract/result.js";

export type ExpenseUnit = "cost" | "tokens" | "seconds";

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

/** One value of a factor against its first value, over all settings of the other factors. */
export interface Effect {
  factor: string;
  value: string;
  baseline: string;
  /** Percentage points of accuracy. */
  effect: number;
  /** A factor's intervals hold together with 95% confidence. */
  ci95: [number, number];
  /** Of the exact sign-flip test on tasks, times the factor's number of contrasts. */
  p_value: number;
  significant: boolean;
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
