import type { EvalResult } from "../../../core/contract/result.js";
import { round, sum } from "../statistics.js";
import { countText, moneyText, secondsText } from "../wording.js";

interface Expense {
  of(result: EvalResult): number | null;
  /** For a chart's axis. */
  title: string;
  text(value: number): string;
  /** As the table of cells shows it. */
  cell(result: EvalResult): string;
}

export type ExpenseUnit = "cost" | "tokens" | "seconds";

const tokensIn = ({ usage }: EvalResult): number | null =>
  usage.prompt_tokens === null ? null : usage.prompt_tokens + (usage.completion_tokens ?? 0);
const known = (value: number | null, text: (value: number) => string): string => (value === null ? "n/a" : text(value));

/** What accuracy is traded against: the first of these that every cell reports. */
export const expenses: Record<ExpenseUnit, Expense> = {
  cost: {
    of: ({ usage }) => usage.cost,
    title: "cost",
    text: moneyText,
    cell: ({ usage }) => known(usage.cost, moneyText),
  },
  tokens: {
    of: tokensIn,
    title: "tokens, since not every cell has a price",
    text: countText,
    cell: (result) => known(tokensIn(result), countText),
  },
  seconds: {
    of: ({ task_results }) => round(sum(task_results.map((task) => task.elapsed_time)), 3),
    title: "time in tasks, since not every cell reports its usage",
    text: secondsText,
    cell: ({ avg_time }) => secondsText(avg_time),
  },
};
