import { GaiaError } from "../../../core/contract/errors.js";
import type { ColumnChoices } from "../../../core/settings/table/evaluation.js";
import { columnName } from "../../../documents/sheets/addresses.js";
import type { SheetValues } from "../../../documents/sheets/values.js";
import type { Row } from "./cells.js";
import { findColumn, noQuestionColumn, plainName } from "./columns.js";

type Grid = SheetValues["grid"];
type Problems = SheetValues["problems"];

/** A title or a note may stand above the column names. */
export const MAX_ROWS_ABOVE_HEADER = 20;
const TOO_MANY_CELLS = "more cells than columns. Put quotes around a cell that holds the separator.";

/** Of the one sheet that has a question column. */
export function sheetRows(file: string, sheets: SheetValues[], choices: ColumnChoices): Row[] {
  const [sheet, ...others] = sheets.filter(({ grid }) => headerOf(grid, choices) >= 0);
  if (!sheet) return refuseHeaderless(file, sheets[0]?.grid.find(isFilled), choices);
  if (others.length === 0) return rowsOf(file, unmerged(sheet, choices), choices, sheet.problems);
  const names = [sheet, ...others].map(({ name }) => `"${name}"`).join(", ");
  throw new GaiaError(`${file} has tasks on several sheets (${names}). Save the one to run as a file of its own.`);
}

/** A cell that is merged down several rows belongs to each of them that holds something of its own. */
function unmerged({ grid, merges, problems }: SheetValues, choices: ColumnChoices): Grid {
  const top = headerOf(grid, choices);
  const hasOwn = grid.map(isFilled);
  for (const { s: start, e: end } of merges.filter(({ s }) => s.r > top)) {
    for (let row = start.r + 1; row <= Math.min(end.r, grid.length); row++) {
      const [cells, causes] = [grid[row], problems[row]];
      if (!hasOwn[row] || !cells || !causes) continue;
      cells[start.c] = grid[start.r]?.[start.c] ?? "";
      causes[start.c] = problems[start.r]?.[start.c];
    }
  }
  return grid;
}

export function isFilled(cells: string[]): boolean {
  return cells.some((cell) => cell.trim() !== "");
}

export function headerOf(grid: Grid, choices: ColumnChoices): number {
  return grid.slice(0, MAX_ROWS_ABOVE_HEADER).findIndex((cells) => findColumn("question", cells, choices));
}

export function refuseHeaderless(file: string, firstRow: string[] | undefined, choices: ColumnChoices): Row[] {
  if (!firstRow?.length) return [];
  if (choices.question) throw new GaiaError(`${file} has no column "${choices.question}" (--columns).`);
  // The first row may be a task, which no message may quote.
  const looksLikeNames = firstRow.every((cell) => /^[\p{L}_ -]{0,24}$/u.test(cell));
  throw noQuestionColumn(file, looksLikeNames ? firstRow : []);
}

export function rowsOf(file: string, grid: Grid, choices: ColumnChoices, problems: Problems = []): Row[] {
  const top = headerOf(grid, choices);
  const names = (grid[top] ?? []).map((name) => name.trim());
  const twice = names.find((name, at) => name && names.map(plainName).indexOf(plainName(name)) < at);
  if (twice) throw new GaiaError(`${file} has two columns named "${twice}". Rename one.`);
  const questionAt = names.indexOf(findColumn("question", names, choices) ?? "");
  const header = grid[top]?.join().trim();
  return grid.flatMap((cells, at) => {
    const isTask = isFilled(cells) || problems[at]?.[questionAt];
    if (at <= top || !isTask || cells.join().trim() === header) return [];
    const place = `row ${at + 1}`;
    if (isFilled(cells.slice(names.length))) throw new GaiaError(`${file}, ${place}: ${TOO_MANY_CELLS}`);
    const causes = problems[at]?.flatMap((problem, column) =>
      problem ? [[plainName(names[column] ?? ""), `${columnName(column)}${at + 1} ${problem}`]] : [],
    );
    const value = Object.fromEntries(names.map((name, column) => [name, cells[column]?.trim()]));
    return [{ place, value, problems: causes && Object.fromEntries(causes) }];
  });
}
