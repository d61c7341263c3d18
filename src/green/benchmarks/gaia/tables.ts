import type { CellObject } from "@e965/xlsx";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import type { ColumnChoices } from "../../../core/settings/table/evaluation.js";
import { findColumn, noQuestionColumn, plainName } from "./columns.js";
import type { Row } from "./row.js";

type Grid = string[][];

/** A title or a note may stand above the column names. */
const MAX_ROWS_ABOVE_HEADER = 20;
/** The last one splits nothing, for a file of questions alone, whose commas need no quotes. */
const SEPARATORS = [",", ";", "\t", "|", "\x1f"];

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
  if (errors.length === 0) return rowsOf(file, data, choices);
  // Tab-separated files often have no quoting at all, so that a quote is just a character.
  if (delimiter === "\t") return rowsOf(file, Papa.parse<string[]>(text, { delimiter, fastMode: true }).data, choices);
  throw new GaiaError(`${file}, row ${(errors[0]?.row ?? 0) + 1}: a quote is not closed properly.`);
}

/** Of the one sheet that has a question column. */
export async function workbookRows(file: string, bytes: Buffer, choices: ColumnChoices): Promise<Row[]> {
  const sheets = await readSheets(file, bytes);
  const [sheet, ...others] = sheets.filter(({ grid }) => headerOf(grid, choices) >= 0);
  if (!sheet) return refuseHeaderless(file, sheets[0]?.grid.find(isFilled), choices);
  if (others.length === 0) return rowsOf(file, sheet.grid, choices);
  const names = [sheet, ...others].map(({ name }) => `"${name}"`).join(", ");
  throw new GaiaError(`${file} has tasks on several sheets (${names}). Save the one to run as a file of its own.`);
}

async function readSheets(file: string, bytes: Buffer): Promise<{ name: string; grid: Grid }[]> {
  const { read, SSF } = await import("@e965/xlsx");
  // A date or a percentage means what the cell shows. Any other number loses its thousands separators and rounding.
  const textOf = ({ t, v, w, z }: CellObject = { t: "z" }): string =>
    t === "n" && !SSF.is_date(String(z)) && !String(z).includes("%")
      ? String(Number(Number(v).toPrecision(15)))
      : (w ?? String(v ?? ""));
  try {
    return Object.entries(read(bytes, { dense: true, cellNF: true, dateNF: "yyyy-mm-dd" }).Sheets).map(
      ([name, sheet]) => ({
        name,
        grid: Array.from(sheet["!data"] ?? [], (cells = []) => Array.from(cells, textOf)),
      }),
    );
  } catch (error) {
    throw new GaiaError(
      `${file} is not a workbook that can be read (${messageOf(error)}). Save it again as xlsx or CSV.`,
    );
  }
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

function rowsOf(file: string, grid: Grid, choices: ColumnChoices): Row[] {
  const top = headerOf(grid, choices);
  const names = (grid[top] ?? []).map((name) => name.trim());
  const twice = names.find((name, at) => name && names.map(plainName).indexOf(plainName(name)) < at);
  if (twice) throw new GaiaError(`${file} has two columns named "${twice}". Rename one.`);
  return grid.flatMap((cells, at) => {
    const isHeaderAgain = cells.join().trim() === grid[top]?.join().trim();
    if (at <= top || !isFilled(cells) || isHeaderAgain) return [];
    const place = `row ${at + 1}`;
    if (isFilled(cells.slice(names.length))) {
      throw new GaiaError(
        `${file}, ${place}: more cells than columns. Put quotes around a cell that holds the separator.`,
      );
    }
    return [{ place, value: Object.fromEntries(names.map((name, column) => [name, cells[column]?.trim()])) }];
  });
}
