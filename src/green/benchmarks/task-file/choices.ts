import type { BenchmarkTask } from "../../../core/contract/benchmark.js";
import { type Cells, isObject, itemsOf } from "./cells.js";
import type { Columns } from "./columns.js";

export interface ParsedRow {
  task: BenchmarkTask;
  cells: Cells;
}

interface Choice {
  label: string;
  text: string;
}

interface Posed extends ParsedRow {
  choices: Choice[];
}

/** Gives the choice that a gold answer means, under one way of writing them. */
type Convention = (gold: string, choices: Choice[]) => Choice | undefined;

const folded = (text: string): string => text.trim().toLowerCase();
const byText: Convention = (gold, choices) => choices.find(({ text }) => folded(text) === folded(gold));
const byLabel: Convention = (gold, choices) =>
  choices.find(({ label }) => folded(label) === folded(gold).replace(/^\(|[.)]$/g, ""));
const byNumberFrom =
  (first: number): Convention =>
  (gold, choices) =>
    /^\d+(\.0)?$/.test(gold.trim()) ? choices[Number(gold) - first] : undefined;

/** Adds each row's choices to its question. One convention must fit the answers of the whole file. */
export function addChoices(rows: ParsedRow[], columns: Columns): void {
  const posed = rows
    .map((row) => ({ ...row, choices: choicesOf(row, columns) }))
    .filter(({ choices }) => choices.length);
  const scored = posed.filter(({ task }) => task.gold !== null);
  const convention = conventionOf(scored);
  for (const { task, choices } of posed) {
    const asksForText = convention === byText;
    const lines = choices.map(({ label, text }) => `${asksForText ? "-" : `${label}.`} ${text}`);
    const request = asksForText ? "one of these choices, as it is written" : "the label of the right choice";
    task.question = `${task.question.trimEnd()}\n\n${lines.join("\n")}\n\nAnswer with ${request}.`;
    if (task.gold !== null && !asksForText) task.gold = convention(task.gold, choices)?.label ?? task.gold;
  }
}

function conventionOf(scored: Posed[]): Convention {
  const [firstRow] = scored;
  if (!firstRow) return byLabel;
  const conventions = [byText, byLabel, byNumberFrom(0), byNumberFrom(1)];
  const misfits = conventions.map((fits) => scored.findIndex(({ task, choices }) => !fits(task.gold ?? "", choices)));
  const found = conventions[misfits.indexOf(-1)];
  if (found === byText || found === byLabel || (found && misfits[2] !== misfits[3])) return found;
  const problem = found
    ? "the answers number the choices, and none shows whether from 0 or from 1. Write them as letters"
    : "the answer is not the text, letter or number of one of the choices, in the way of the rows before it. Correct it";
  const { cells } = scored[found ? 0 : Math.max(...misfits)] ?? firstRow;
  throw cells.error(`${problem}, or add --columns choices=none.`);
}

function choicesOf({ task, cells }: ParsedRow, columns: Columns): Choice[] {
  if (columns.eachChoice) return lettered(columns.eachChoice.map((column) => cells.text(column) ?? ""));
  const value = cells.value(columns.choices);
  const items = itemsOf(value ?? []);
  if (items) return lettered(items);
  if (typeof value === "string") {
    // Choices that are written out already carry their own labels.
    if (value.trim()) task.question = `${task.question.trimEnd()}\n\n${value.trim()}`;
    return [];
  }
  if (isObject(value)) {
    // `{"text": […], "label": […]}` as in ARC, or `{"A": …, "B": …}`.
    const labels = itemsOf(value.label) ?? Object.keys(value);
    const texts = itemsOf(value.text) ?? itemsOf(Object.values(value).map((text) => text ?? ""));
    if (texts && labels.every((label) => label.length <= 2))
      return labels.map((label, at) => ({ label, text: texts[at] ?? "" })).filter(({ text }) => text);
  }
  throw cells.error(`"${columns.choices}" must be a list of choices. To ignore it, add --columns choices=none.`);
}

function lettered(texts: string[]): Choice[] {
  const choices = texts.map((text, at) => ({
    label: at < 26 ? String.fromCharCode(65 + at) : `Z${at - 25}`,
    text: text.trim(),
  }));
  const filled = choices.filter(({ text }) => text);
  const ownLabel = /^\(?([A-Z])[.):]\s*/;
  const areLabelled = filled.every(({ label, text }) => ownLabel.exec(text)?.[1] === label);
  return areLabelled ? filled.map(({ label, text }) => ({ label, text: text.replace(ownLabel, "") })) : filled;
}
