import { oneLine } from "../../core/text/terminal-text.js";
import type { Comparison } from "../../green/analysis/comparison/types.js";
import { sidesTable, timeSentence, unsharedLines } from "../../green/analysis/comparison/wording.js";
import {
  conclusionOf,
  outcomeLabels,
  outcomes,
  type Pair,
  solePair,
  testText,
} from "../../green/analysis/paired-test.js";
import { plural, shortId, someOf } from "../../green/analysis/wording.js";
import { caveatsView, columns, indent, PAGE_WIDTH, paragraphs, wrapped } from "./layout.js";

/** Of each outcome. `--json` has them all. */
const MAX_IDS = 40;

export function comparisonView(comparison: Comparison): string {
  const { head, rows, note } = sidesTable(comparison);
  const pair = solePair(comparison);
  const caveats = [...comparison.caveats, ...unsharedLines(comparison)];
  return paragraphs(
    `On ${plural(comparison.shared_tasks, "shared task")}:\n${columns([head, ...rows])}`,
    pair ? pairView(pair) : (note ?? null),
    differencesView(comparison),
    caveatsView(caveats),
  );
}

function pairView(pair: Pair): string {
  const labels = outcomeLabels(pair);
  const counts = columns(outcomes.map((outcome) => [labels[outcome], String(pair[outcome])])).split("\n");
  const margin = Math.max(...counts.map((line) => line.length)) + 2;
  const lines = outcomes.map((outcome, at) => {
    const ids = someOf(
      pair.task_ids[outcome].map((id) => oneLine(shortId(id), 80)),
      MAX_IDS,
      " ",
    );
    return `${counts[at]?.padEnd(margin)}${wrapped(ids, margin)}`.trimEnd();
  });
  return paragraphs(lines.join("\n"), `${testText(pair)}\n${conclusionOf(pair)}\n${timeSentence(pair)}`.trimEnd());
}

function differencesView({ differences, runs }: Comparison): string {
  if (differences.length === 0) return "No recorded setting differs.";
  const head = ["Setting", ...runs.map(({ side }) => side)];
  const rows = differences.map(({ name, values }) => [name, ...values.map((value) => value ?? "-")]);
  // One long value, such as a list of tools, would push every other row's columns off the screen.
  const fits = (row: string[]): boolean => row.every((cell) => cell.length <= PAGE_WIDTH / head.length);
  const stacked = rows
    .filter((row) => !fits(row))
    .map(
      ([name = "", ...values]) =>
        `${oneLine(name, 80)}\n${indent(columns(values.map((value, at) => [runs[at]?.side ?? "", value])))}`,
    );
  const table = rows.some(fits) ? [columns([head, ...rows.filter(fits)])] : [];
  return `Settings that differ:\n${indent([...table, ...stacked].join("\n"))}`;
}
