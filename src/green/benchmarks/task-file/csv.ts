import { GaiaError } from "../../../core/contract/errors.js";
import type { ColumnChoices } from "../../../core/settings/table/evaluation.js";
import type { Row } from "./cells.js";
import { headerOf, isFilled, MAX_ROWS_ABOVE_HEADER, refuseHeaderless, rowsOf } from "./grid.js";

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
