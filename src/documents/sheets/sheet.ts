import { compact } from "es-toolkit";
import { GaiaError } from "../../core/contract/errors.js";
import { textColourName, WHITE } from "../formatting/colours.js";
import type { Look } from "../formatting/spans.js";
import { limits } from "../limits.js";
import { listAt } from "../sequences.js";
import { counted, tableHead, tableRow } from "../table.js";
import { columnName, mergedRanges, type Range } from "./addresses.js";

/** Up to this width, empty columns between used ones are kept, so that a drawn grid keeps its shape. */
const MAX_GRID_WIDTH = 100;
const MAX_NOTE_ITEMS = 200;
const MAX_SHORT_ROWS = 50;
const PLAIN = cellStyle(undefined);

export interface CellStyle {
  fill: string | undefined;
  font: Look;
  /** Titles such as "Border left (thick)". */
  borders: string[];
  /** Titles such as "Bold", which count only for a cell with text. */
  emphases: string[];
}

export interface BorderLine {
  /** In Excel's words, such as `thin` or `mediumDashed`. */
  style: string | undefined;
  colour?: string;
}

export const SIDES = ["left", "right", "top", "bottom"];

/** What every spreadsheet reader fills in. Rows count from 1 and columns from 0. */
export class Sheet {
  /** What the sheet has and its markdown lacks. */
  readonly omitted = new Set<string>();
  /** Each row is sparse. */
  readonly #rows = new Map<number, string[]>();
  readonly #usedColumns: boolean[] = [];
  readonly #notes = new Map<string, string[]>();
  readonly #looks = new Map<string, Range[]>();
  #cells = 0;

  constructor(
    readonly name: string,
    private readonly hidden: boolean,
  ) {}

  /** What changes a value's meaning stands beside it. Borders and emphasis are listed by range, which is far shorter. */
  write(row: number, column: number, text: string, { fill, font, borders, emphases }: CellStyle = PLAIN): void {
    const struck = text && font.strike ? `~~${text}~~` : text;
    if (text) this.#append(row, column, font.colour ? `${struck} [${font.colour} text]` : struck, fill);
    else if (fill) this.remark(row, column, fill);
    for (const title of borders) this.addLook(title, { top: row, bottom: row, left: column, right: column });
    if (text) for (const title of emphases) this.addLook(title, { top: row, bottom: row, left: column, right: column });
  }

  /** Such as a comment. It goes in brackets, after what the cell already holds. */
  remark(row: number, column: number, text: string): void {
    this.#append(row, column, "", text);
  }

  /** For a list above the table, such as the ranges under "Merged". */
  addNote(title: string, item: string): void {
    listAt(this.#notes, title).push(item);
  }

  /** For a list below the table, of the cells that have a look such as "Bold" or "Border left". */
  addLook(title: string, range: Range): void {
    const ranges = listAt(this.#looks, title);
    const last = ranges.at(-1);
    if (last?.top === range.top && last.bottom === range.bottom && last.right + 1 === range.left)
      last.right = range.right;
    else ranges.push(range);
  }

  markdown(): string {
    const { size } = this.#rows;
    const about = `${this.hidden ? "hidden, " : ""}${size === 0 ? "empty" : counted(size, "row")}`;
    const notes = [...this.#notes].map(([title, items]) => noteLine(title, items));
    const head = [`## Sheet: ${this.name} (${about})`, ...notes];
    const foot = [...this.#looks].map(([title, ranges]) => noteLine(title, mergedRanges(ranges))).sort();
    // Whoever reads only the first page of a long sheet must learn of these too.
    const isLong = size > MAX_SHORT_ROWS;
    if (isLong && foot.length > 0) head.push("Borders and emphasis are listed below the last row.");
    if (this.omitted.size > 0)
      (isLong ? head : foot).push(`[Not shown: ${[...this.omitted].join("; ")}. Python can read them.]`);
    return compact([head.join("\n"), size > 0 && this.#table(), foot.join("\n")]).join("\n\n");
  }

  #append(row: number, column: number, text: string, remark: string | undefined): void {
    const most = limits.sheetCells;
    if (++this.#cells > most)
      throw new GaiaError(`The sheet "${this.name}" is over the limit of ${most} cells. Python can open it.`);
    const added = remark ? `${text} [${remark}]`.trimStart() : text;
    const cells = listAt(this.#rows, row);
    cells[column] = cells[column] ? `${cells[column]} ${added}` : added;
    this.#usedColumns[column] = true;
  }

  #table(): string {
    const used = this.#usedColumns;
    const left = used.indexOf(true);
    const columns = [...used.keys()].filter((at) => used[at] || (at > left && used.length - left <= MAX_GRID_WIDTH));
    const rows = [...this.#rows].sort(([a], [b]) => a - b);
    const lines = rows.map(([number, cells]) => tableRow([String(number), ...columns.map((at) => cells[at] ?? "")]));
    return `${tableHead(["Row", ...columns.map(columnName)])}\n${lines.join("\n")}`;
  }
}

export function workbookMarkdown(sheets: Sheet[]): string {
  const names = sheets.length > 1 ? [`${sheets.length} sheets: ${sheets.map(({ name }) => name).join(", ")}`] : [];
  return [...names, ...sheets.map((sheet) => sheet.markdown())].join("\n\n");
}

function noteLine(title: string, items: string[]): string {
  const more = items.length > MAX_NOTE_ITEMS ? ` and ${items.length - MAX_NOTE_ITEMS} more, which Python can list` : "";
  return `${title}: ${items.slice(0, MAX_NOTE_ITEMS).join(", ")}${more}`;
}

export function cellStyle(fill: string | undefined, font: Look = {}, borders: string[] = []): CellStyle {
  const emphases = compact([font.bold && "Bold", font.italic && "Italic", font.underline && "Underlined"]);
  // White on a fill is only how that cell is made legible.
  return { fill, font: fill && font.colour === WHITE ? { ...font, colour: undefined } : font, borders, emphases };
}

/** `lines` are in the order of `SIDES`. */
export function borderTitles(lines: BorderLine[]): string[] {
  const kinds = lines.map(({ style = "none", colour }) => {
    const hue = textColourName(colour)?.replace(/ #.*/, "");
    if (style === "none" || hue === "white") return undefined;
    const words = [/^(thin|hair)$/.test(style) ? "" : style, hue?.includes("gray") ? "" : hue].filter(Boolean);
    return words.length > 0 ? ` (${words.join(", ")})` : "";
  });
  if (kinds.every((kind) => kind !== undefined && kind === kinds[0])) return [`Border on all sides${kinds[0]}`];
  return kinds.flatMap((kind, side) => (kind === undefined ? [] : `Border ${SIDES[side]}${kind}`));
}
