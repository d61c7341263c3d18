import { GaiaError } from "../../../core/contract/errors.js";
import type { ColumnChoices } from "../../../core/settings/table/evaluation.js";
import { columnName } from "../../../documents/sheets/addresses.js";
import type { SheetValues } from "../../../documents/sheets/values.js";
import type { Row } from "./cells.js";
import { findColumn, noQuestionColumn, plainName } from "./columns.js";

type Grid = SheetValues["grid"];
type Problems = SheetValues["problems"];

/** A title or a note may stand above the column names. */
const MAX_ROWS_ABOVE_HEADER = 20;
const TOO_MANY_CELLS = "more cells than columns. Put quotes around a cell that holds the separator.";

/** The last one splits nothing, for a file of questions alone, whose commas need no quotes. */
const SEPARATORS = [",", ";", "\t", "|", "\x1f"];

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

function isFilled(cells: string[]): boolean {
  return cells.some((cell) => cell.trim() !== "");
}

function headerOf(grid: Grid, choices: ColumnChoices): number {
  return grid.slice(0, MAX_ROWS_ABOVE_HEADER).findIndex((cells) => findColumn("question", cells, choices));
}

function refuseHeaderless(file: string, firstRow: string[] | undefined, choices: ColumnChoices): Row[] {
  if (!firstRow?.length) return [];
  if (choices.question) throw new GaiaError(`${file} has no column "${choices.question}" (--columns).`);
  // The first row may be a task, which no message may quote.
  const looksLikeNames = firstRow.every((cell) => /^[\p{L}_ -]{0,24}$/u.test(cell));
  throw noQuestionColumn(file, looksLikeNames ? firstRow : []);
}

function rowsOf(file: string, grid: Grid, choices: ColumnChoices, problems: Problems = []): Row[] {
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

export async function csvRows(file: string, whole: string, choices: ColumnChoices): Promise<Row[]> {
  const { default: Papa } = await import("papaparse");
  const text = whole.replace(/\r\n?/g, "\n").replaceAll("\x1a", "");
  const heads = SEPARATORS.map((delimiter) => {
    const grid = Papa.parse<string[]>(text, { delimiter, newline: "\n", preview: MAX_ROWS_ABOVE_HEADER }).data;
    return { delimiter, grid, header: grid[headerOf(grid, choices)] ?? [] };
  });
  const { delimiter, header } = heads.reduce((best, next) => (next.header.length >= best.header.length ? next : best));
  if (header.length === 0) {
    const firstRows = heads.map(({ grid }) => grid.find(isFilled) ?? []);
    return refuseHeaderless(file, firstRows.toSorted((a, b) => b.length - a.length)[0], choices);
  }
  // Some writers put a space after the separator, which hides the quote that follows it.
  const isSpaced = header.length > 1 && header.slice(1).every((name) => name.startsWith(" "));
  const tight = isSpaced ? text.replaceAll(`${delimiter} "`, `${delimiter}"`) : text;
  const { data, errors } = Papa.parse<string[]>(tight, { delimiter, newline: "\n" });
  const fused = data.findIndex((cells) => areFusedRows(cells, delimiter, header.length));
  if (errors.length === 0 && fused < 0) return rowsOf(file, data, choices);
  // Tab-separated files often have no quoting at all, so that a quote is just a character.
  if (delimiter === "\t" && (fused < 0 || !text.includes('""')))
    return rowsOf(file, Papa.parse<string[]>(text, { delimiter, fastMode: true }).data, choices);
  const row = (fused < 0 ? (errors[0]?.row ?? 0) : fused) + 1;
  const remedy = "Put quotes around each cell that holds one, and double those inside.";
  throw new GaiaError(`${file}, row ${row}: a quote is not closed properly. ${remedy}`);
}

/**
 * A stray quote and a later one, such as an inch mark, make one valid cell of all the rows between them. A real cell
 * seldom has a tab on each of its lines. It may well have a comma, but in prose a space follows that.
 */
function areFusedRows(cells: string[], delimiter: string, width: number): boolean {
  const isTabbed = delimiter === "\t";
  const spanning = cells.find((cell) => cell.includes("\n") && cell.includes(delimiter));
  if (spanning === undefined || !(isTabbed || /\d$/.test(spanning))) return false;
  const lines = cells.join(delimiter).split("\n").filter(Boolean);
  return lines.every((line) => {
    const { length } = (isTabbed ? line : line.replaceAll(`${delimiter} `, "")).split(delimiter);
    return length === width || (isTabbed && length > 1 && length < width);
  });
}
