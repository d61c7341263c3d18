import type { BenchmarkTask } from "../../../core/contract/benchmark.js";
import { oneLine } from "../../../core/text/terminal-text.js";
import { type Cells, isObject, itemsOf } from "./cells.js";
import { type Columns, isGaiaFormat } from "./columns.js";

/** The right answers of a row. With `listsAreWhole`, a list in the answer's cell is one answer with several parts. */
export function goldOf(
  cells: Cells,
  columns: Columns,
  listsAreWhole: boolean,
): Pick<BenchmarkTask, "gold" | "aliases"> {
  const answers = [...answersIn(cells, columns, listsAreWhole), ...aliasesIn(cells, columns.aliases)];
  const [gold = null, ...others] = new Set(answers.filter((answer) => !["", "?"].includes(answer.trim())));
  // To the official scorer, an alias of punctuation alone equals an empty answer.
  const aliases = others.filter((alias) => /[^\s!-/:-@[-`{-~]/.test(alias));
  return aliases.length > 0 ? { gold, aliases } : { gold };
}

function answersIn(cells: Cells, columns: Columns, listsAreWhole: boolean): string[] {
  const value = cells.value(columns.answer);
  // As in TriviaQA.
  if (isObject(value) && value.aliases)
    return [value.value, value.aliases].flatMap((each) => itemsOf([each].flat()) ?? []);
  // `[1, 2]` as text is an answer in its own right, and so is any text of GAIA's.
  const isText = typeof value === "string" && (isGaiaFormat(columns) || !/['"]/.test(value));
  const items = isText ? undefined : itemsOf(value);
  if (!items) return [cells.text(columns.answer) ?? ""];
  if (items.length <= 1 || listsAreWhole) return [items.join(", "), ...(typeof value === "string" ? [value] : [])];
  const flag = JSON.stringify(`aliases=${oneLine(columns.answer ?? "", 40)}`);
  throw cells.error(
    `"${columns.answer}" holds a list. If any one of its items is a right answer, add --columns ${flag}. ` +
      "If the answer is the whole list, add --columns aliases=none.",
  );
}

function aliasesIn(cells: Cells, column: string | undefined): string[] {
  const value = cells.value(column);
  // SQuAD's are `{"text": […]}`.
  return itemsOf(isObject(value) ? value.text : value) ?? [cells.text(column) ?? ""];
}
