import { GaiaError } from "../../../../core/contract/errors.js";
import { limits } from "../limits.js";
import { counted, tableHead, tableRow } from "../table.js";

/** What every spreadsheet reader fills in. Rows count from 1 and columns from 0. */
export interface Sheet {
  name: string;
  hidden: boolean;
  /** Each row is sparse. */
  rows: Map<number, string[]>;
  cells: number;
  /** Lists to give above the table, by their titles, such as the ranges under "Merged". */
  notes: Map<string, string[]>;
}

/** Up to this width, empty columns between used ones are kept, so that a drawn grid keeps its shape. */
const gridWidth = 100;
const longestNote = 200;

export function newSheet(name: string, hidden: boolean): Sheet {
  return { name, hidden, rows: new Map(), cells: 0, notes: new Map() };
}

/** Adds to what the cell already holds. `remark`, such as a fill, goes in brackets. */
export function addToCell(sheet: Sheet, row: number, column: number, text: string, remark?: string): void {
  const added = remark ? `${text} [${remark}]`.trimStart() : text;
  if (added === "") return;
  if (++sheet.cells > limits.sheetCells) {
    throw new GaiaError(
      `The sheet "${sheet.name}" is over the limit of ${limits.sheetCells} cells. Read it with code.`,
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

export function columnName(column: number): string {
  return (column >= 26 ? columnName(Math.floor(column / 26) - 1) : "") + String.fromCharCode(65 + (column % 26));
}

export function columnRange(from: number, to: number): string {
  return from === to ? columnName(from) : `${columnName(from)}:${columnName(to)}`;
}

/** The column of an address such as `AB12`. */
export function columnOf(address: string): number {
  let column = 0;
  for (let at = 0; address.charCodeAt(at) >= 65; at++) column = column * 26 + (address.charCodeAt(at) & 31);
  return column - 1;
}

export function workbookMarkdown(sheets: Sheet[]): string {
  const names = sheets.length > 1 ? [`${sheets.length} sheets: ${sheets.map(({ name }) => name).join(", ")}`] : [];
  return [...names, ...sheets.map(sheetMarkdown)].join("\n\n");
}

function sheetMarkdown(sheet: Sheet): string {
  const rows = [...sheet.rows].sort(([a], [b]) => a - b);
  const about = `${sheet.hidden ? "hidden, " : ""}${rows.length === 0 ? "empty" : counted(rows.length, "row")}`;
  const notes = [...sheet.notes].map(([title, items]) => {
    const more = items.length > longestNote ? ` and ${items.length - longestNote} more` : "";
    return `${title}: ${items.slice(0, longestNote).join(", ")}${more}`;
  });
  const head = [`## Sheet: ${sheet.name} (${about})`, ...notes].join("\n");
  if (rows.length === 0) return head;
  const columns = usedColumns(sheet);
  const lines = rows.map(([number, cells]) => tableRow([String(number), ...columns.map((at) => cells[at] ?? "")]));
  return `${head}\n\n${tableHead(["Row", ...columns.map(columnName)])}\n${lines.join("\n")}`;
}

function usedColumns(sheet: Sheet): number[] {
  const used: boolean[] = [];
  for (const cells of sheet.rows.values()) {
    cells.forEach((_, column) => {
      used[column] = true;
    });
  }
  const left = used.indexOf(true);
  return [...used.keys()].filter((column) => used[column] || (column > left && used.length - left <= gridWidth));
}
