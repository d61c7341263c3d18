import { GaiaError } from "../../core/contract/errors.js";
import { limits } from "../limits.js";
import { counted, tableHead, tableRow } from "../table.js";
import { columnName, mergedRanges, type Range } from "./addresses.js";

/** What every spreadsheet reader fills in. Rows count from 1 and columns from 0. */
export interface Sheet {
  name: string;
  hidden: boolean;
  /** Each row is sparse. */
  rows: Map<number, string[]>;
  cells: number;
  /** Lists to give above the table, by their titles, such as the ranges under "Merged". */
  notes: Map<string, string[]>;
  /** The cells that have a look, such as "Bold" or "Border left". They are given below the table. */
  looks: Map<string, Range[]>;
  /** What the sheet has and its markdown lacks. */
  omitted: Set<string>;
}

/** Up to this width, empty columns between used ones are kept, so that a drawn grid keeps its shape. */
const MAX_GRID_WIDTH = 100;
const MAX_NOTE_ITEMS = 200;
const MAX_SHORT_ROWS = 50;

export function newSheet(name: string, hidden: boolean): Sheet {
  return { name, hidden, rows: new Map(), cells: 0, notes: new Map(), looks: new Map(), omitted: new Set() };
}

/** Adds to what the cell already holds. `remark`, such as a fill, goes in brackets. */
export function addToCell(sheet: Sheet, row: number, column: number, text: string, remark?: string): void {
  const added = remark ? `${text} [${remark}]`.trimStart() : text;
  if (added === "") return;
  if (++sheet.cells > limits.sheetCells) {
    throw new GaiaError(
      `The sheet "${sheet.name}" is over the limit of ${limits.sheetCells} cells. Python can open it.`,
    );
  }
  let cells = sheet.rows.get(row);
  if (!cells) {
    cells = [];
    sheet.rows.set(row, cells);
  }
  cells[column] = cells[column] ? `${cells[column]} ${added}` : added;
}

export function addNote(sheet: Sheet, title: string, item: string): void {
  const items = sheet.notes.get(title);
  if (items) items.push(item);
  else sheet.notes.set(title, [item]);
}

export function addLook(sheet: Sheet, title: string, range: Range): void {
  const ranges = sheet.looks.get(title);
  const last = ranges?.at(-1);
  if (last?.top === range.top && last.bottom === range.bottom && last.right + 1 === range.left)
    last.right = range.right;
  else if (ranges) ranges.push(range);
  else sheet.looks.set(title, [range]);
}

export function workbookMarkdown(sheets: Sheet[]): string {
  const names = sheets.length > 1 ? [`${sheets.length} sheets: ${sheets.map(({ name }) => name).join(", ")}`] : [];
  return [...names, ...sheets.map(sheetMarkdown)].join("\n\n");
}

function sheetMarkdown(sheet: Sheet): string {
  const rows = [...sheet.rows].sort(([a], [b]) => a - b);
  const about = `${sheet.hidden ? "hidden, " : ""}${rows.length === 0 ? "empty" : counted(rows.length, "row")}`;
  const head = [
    `## Sheet: ${sheet.name} (${about})`,
    ...[...sheet.notes].map(([title, items]) => noteLine(title, items)),
  ];
  const foot = [...sheet.looks].map(([title, ranges]) => noteLine(title, mergedRanges(ranges))).sort();
  // Whoever reads only the first page of a long sheet must learn of these too.
  const isLong = rows.length > MAX_SHORT_ROWS;
  if (isLong && foot.length > 0) head.push("Borders and emphasis are listed below the last row.");
  if (sheet.omitted.size > 0)
    (isLong ? head : foot).push(`[Not shown: ${[...sheet.omitted].join("; ")}. Python can read them.]`);
  return [head.join("\n"), rows.length > 0 && tableMarkdown(sheet, rows), foot.join("\n")].filter(Boolean).join("\n\n");
}

function noteLine(title: string, items: string[]): string {
  const more = items.length > MAX_NOTE_ITEMS ? ` and ${items.length - MAX_NOTE_ITEMS} more, which Python can list` : "";
  return `${title}: ${items.slice(0, MAX_NOTE_ITEMS).join(", ")}${more}`;
}

function tableMarkdown(sheet: Sheet, rows: [number, string[]][]): string {
  const columns = usedColumns(sheet);
  const lines = rows.map(([number, cells]) => tableRow([String(number), ...columns.map((at) => cells[at] ?? "")]));
  return `${tableHead(["Row", ...columns.map(columnName)])}\n${lines.join("\n")}`;
}

function usedColumns(sheet: Sheet): number[] {
  const used: boolean[] = [];
  for (const cells of sheet.rows.values()) {
    cells.forEach((_, column) => {
      used[column] = true;
    });
  }
  const left = used.indexOf(true);
  return [...used.keys()].filter((column) => used[column] || (column > left && used.length - left <= MAX_GRID_WIDTH));
}
