import { sum } from "es-toolkit";
import type { EvalResult } from "../../../core/contract/result.js";
import { pText } from "../paired-test.js";
import { round } from "../statistics.js";
import {
  countText,
  ifKnown,
  intervalText,
  moneyText,
  percentText,
  plural,
  scopeText,
  secondsText,
  tokensOf,
} from "../wording.js";
import type { ExpenseUnit, SweepCell, SweepResult } from "./types.js";

// The terminal, the write-up and the viewer all show a sweep in these words.

export const EFFECTS_NOTE =
  "An effect is the change in accuracy, in points, against the factor's first value, averaged over the other factors and paired by task.";
export const TRADEOFF_NOTE = "* marks a best trade-off: no other cell is both as accurate and as cheap.";

interface Expense {
  of(result: EvalResult): number | null;
  /** For a chart's axis. */
  title: string;
  text(value: number): string;
}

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

/** Such as `4 cells on gaia validation, level 1, official scorer, for $3.20`. */
export function sweepScope({ cells, cost }: SweepResult): string {
  const scope = cells[0] ? ` on ${scopeText(cells[0].result)}` : "";
  return `${plural(cells.length, "cell")}${scope}${cost === null ? "" : `, for ${moneyText(cost)}`}`;
}

export function markOf({ letter, best_tradeoff }: SweepCell): string {
  return best_tradeoff ? `${letter}*` : letter;
}

/** Its first row is the heading, as in `effectsTable`. */
export function cellsTable({ cells, complete }: SweepResult): string[][] {
  const flags = Object.keys(cells[0]?.values ?? {});
  const rows = cells.map((cell) => {
    const { accuracy, accuracy_ci95, task_results, unfinished, errors } = cell.result;
    const score = complete
      ? [percentText(accuracy), intervalText(accuracy_ci95)]
      : [`${task_results.length} of ${task_results.length + unfinished}`];
    const spent = (["cost", "tokens", "seconds"] as const).map((unit) => expenseText(cell.result, unit));
    return [markOf(cell), ...Object.values(cell.values), ...score, String(errors), ...spent];
  });
  const score = complete ? ["Accuracy", "95% interval"] : ["Done"];
  return [["Cell", ...flags, ...score, "Errors", "Cost", "Tokens", "Time a task"], ...rows];
}

export function effectsTable({ effects }: SweepResult): string[][] {
  const signed = (points: number): string => `${points > 0 ? "+" : ""}${points.toFixed(1)}`;
  const rows = effects.map(({ factor, value, baseline, effect, ci95, p_value, significant }) => [
    factor,
    `${value} against ${baseline}`,
    signed(effect),
    ci95.map(signed).join(" to "),
    pText(p_value),
    significant ? (effect > 0 ? "better" : "worse") : "no effect shown",
  ]);
  return [["Factor", "Change", "Effect", "95% interval", "p", "Verdict"], ...rows];
}

/** The accuracies that a chart spans, in whole tens, and its greatest expense. */
export function chartRange({ cells }: SweepResult): { bottom: number; top: number; right: number } {
  const accuracies = cells.map(({ result }) => result.accuracy ?? 0);
  const bottom = Math.min(Math.floor(Math.min(...accuracies) / 10) * 10, 90);
  const top = Math.max(Math.ceil(Math.max(...accuracies) / 10) * 10, bottom + 10);
  return { bottom, top, right: Math.max(...cells.map(({ expense }) => expense)) || 1 };
}

const CHART_ROWS = 10;
const CHART_COLUMNS = 60;

/** Accuracy against expense, in characters. Cells that fall on one spot stand side by side. */
export function textChart(sweep: SweepResult): string {
  const { bottom, top, right } = chartRange(sweep);
  const lines = Array.from({ length: CHART_ROWS + 1 }, () => "");
  for (const cell of sweep.cells.toSorted((a, b) => a.expense - b.expense)) {
    const row = Math.round((CHART_ROWS * (top - (cell.result.accuracy ?? 0))) / (top - bottom));
    const before = lines[row] ? `${lines[row]} ` : "";
    lines[row] = before.padEnd(Math.round((CHART_COLUMNS * cell.expense) / right)) + markOf(cell);
  }
  const tick = (row: number): string => (row % 5 === 0 ? `${top - ((top - bottom) * row) / CHART_ROWS}%` : "");
  const { title, text } = expenses[sweep.expense_unit];
  return [
    `Accuracy against ${title}`,
    ...lines.map((line, row) => `${tick(row).padStart(4)} |${line}`),
    `     +${"-".repeat(CHART_COLUMNS + 1)}`,
    `      0${text(right).padStart(CHART_COLUMNS)}`,
  ].join("\n");
}

export function expenseText(result: EvalResult, unit: ExpenseUnit): string {
  const { of, text } = expenses[unit];
  return ifKnown(unit === "seconds" ? result.avg_time : of(result), text) ?? "n/a";
}
