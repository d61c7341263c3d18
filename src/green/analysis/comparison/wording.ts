import { type Pair, pText, SIGNIFICANCE, solePair } from "../paired-test.js";
import { countText, ifKnown, intervalText, moneyText, percentText, secondsText, someOf, tokensOf } from "../wording.js";
import type { Comparison, Side } from "./types.js";

type Column = [name: string, cell: (side: Side, pair: Pair | undefined) => string | null];

const figures: Column[] = [
  ["Right", ({ score, max_score }) => `${score}/${max_score}`],
  ["Accuracy", (side) => percentText(side.accuracy)],
  ["95% interval", (side) => intervalText(side.accuracy_ci95)],
  ["Errors", (side) => countText(side.errors)],
  ["Avg time", (side) => ifKnown(side.avg_time, secondsText)],
  ["Tokens", ({ usage }) => ifKnown(tokensOf(usage), countText)],
  ["Cost", ({ usage }) => ifKnown(usage.cost, moneyText)],
];

const tests: Column[] = [
  ["Against", (_, pair) => pair?.a ?? null],
  ["Fixed/broken", (_, pair) => (pair ? `${pair.only_b}/${pair.only_a}` : null)],
  ["p", (_, pair) => (pair ? pText(pair.p_value) : null)],
  ["Holm p", (_, pair) => (pair ? pText(pair.p_adjusted) : null)],
];

/** One row a run. Its first three columns are text; a column of figures that no run has is left out. */
export function sidesTable(comparison: Comparison): { head: string[]; rows: string[][]; note?: string } {
  const many = !solePair(comparison);
  const pairOf = (side: Side): Pair | undefined => comparison.pairs.find((pair) => pair.b === side.side);
  const columns = [...figures, ...(many ? tests : [])].filter(([, cell]) =>
    comparison.runs.some((side) => cell(side, pairOf(side)) !== null),
  );
  return {
    head: ["Run", "Label", "Model", ...columns.map(([name]) => name)],
    rows: comparison.runs.map((side) => [
      side.side,
      side.label,
      side.model ?? "-",
      ...columns.map(([, cell]) => cell(side, pairOf(side)) ?? "-"),
    ]),
    note: many ? manyConclusion(comparison.pairs) : undefined,
  };
}

function manyConclusion(pairs: Pair[]): string {
  const clear = pairs.filter((pair) => pair.p_adjusted < SIGNIFICANCE);
  const leads = clear.map(({ a, b, leader }) => (leader === "a" ? `${a} over ${b}` : `${b} over ${a}`));
  const method = `After Holm's correction for ${pairs.length} exact paired tests`;
  if (leads.length === 0) return `${method}, no lead is statistically significant.`;
  return `${method}, these leads are statistically significant: ${leads.join(", ")}.`;
}

export function timeSentence({ a, b, time_ratio }: Pair): string {
  return time_ratio === null
    ? ""
    : `Time ratio: ${a} took ${Number(time_ratio.toPrecision(time_ratio < 1 ? 2 : 3))} times as long as ${b}.`;
}

export function unsharedLines({ runs }: Comparison, most = 10): string[] {
  return runs
    .filter((side) => side.not_shared.length > 0)
    .map((side) => `Tasks of ${side.side} that are not shared: ${someOf(side.not_shared, most)}`);
}
