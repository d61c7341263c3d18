import { sum } from "es-toolkit";
import type { EvalResult } from "../../../core/contract/result.js";
import { round } from "../statistics.js";
import { countText, ifKnown, moneyText, secondsText, tokensOf } from "../wording.js";

interface Expense {
  of(result: EvalResult): number | null;
  /** For a chart's axis. */
  title: string;
  text(value: number): string;
}

export type ExpenseUnit = "cost" | "tokens" | "seconds";

/** What accuracy is traded against: the first of these that every cell reports. */
export const expenses: Record<ExpenseUnit, Expense> = {
  cost: { of: ({ usage }) => usage.cost, title: "cost", text: moneyText },
  tokens: { of: ({ usage }) => tokensOf(usage), title: "tokens, since not every cell has a price", text: countText },
  seconds: {
    of: ({ task_results }) => round(sum(task_results.map((task) => task.elapsed_time)), 3),
    title: "time in tasks, since not every cell reports its usage",
    text: secondsText,
  },
};

/** As the table of cells shows it. */
export function expenseText(result: EvalResult, unit: ExpenseUnit): string {
  const { of, text } = expenses[unit];
  return ifKnown(unit === "seconds" ? result.avg_time : of(result), text) ?? "n/a";
}
