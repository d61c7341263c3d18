import type { Archive } from "../archives/archive.js";
import { withDate, withNumber, withTime } from "../formatting/cell-format.js";
import { joinSpans, type Look, type Span } from "../formatting/spans.js";
import { child, children, descendants, type Element, isElement, type Node, parseXml, textOf } from "../xml.js";
import { columnName, columnRange } from "./addresses.js";
import { type OdsStyles, readOdsStyles } from "./ods-styles.js";
import { type CellStyle, Sheet, workbookMarkdown } from "./sheet.js";

interface SheetState {
  archive: Archive;
  sheet: Sheet;
  styles: OdsStyles;
  /** A cell that names no style has its column's. */
  columnStyles: (string | undefined)[];
  row: number;
}

/** An empty cell that repeats more often than this fills the rest of its row or column, and is not listed. */
const MAX_EMPTY_RUN = 200;
const MAX_COLUMNS = 16_384;
// One row is parsed at a time: the tree of a whole large sheet would not fit in memory.
const PIECE =
  /<table:table(?:-column)?\s[^>]*>|<calcext:conditional-format\s[^>]*>|<table:shapes>[\s\S]*?<\/table:shapes>|<table:table-row\b[^>]*?(?:\/>|>[\s\S]*?<\/table:table-row>)/g;

export function odsToMarkdown(archive: Archive): string {
  const content = archive.text("content.xml");
  const styles = readOdsStyles(parseXml(archive.text("styles.xml")), content);
  const states: SheetState[] = [];
  for (const [xml] of content.matchAll(PIECE)) {
    const [element] = children(parseXml(xml));
    const state = states.at(-1);
    if (element?.name === "table") {
      const { "table:name": name = "", "table:style-name": style } = element.attribs;
      states.push({ archive, sheet: new Sheet(name, styles.isHidden(style)), styles, columnStyles: [], row: 1 });
    } else if (!state || !element) continue;
    else if (element.name === "table-row") readRow(element, state);
    else if (element.name === "table-column") readColumn(element, state);
    else if (element.name === "shapes") readDrawings(element, state, "");
    else state.sheet.omitted.add("the colours of conditional formatting");
  }
  if (states.length === 0) throw new Error("it has no sheet");
  return workbookMarkdown(states.map(({ sheet }) => sheet));
}

function count({ attribs }: Element, what: string): number {
  return Math.max(Number.parseInt(attribs[`table:number-${what}`] ?? "", 10) || 1, 1);
}

function readColumn(column: Element, { sheet, columnStyles }: SheetState): void {
  const from = columnStyles.length;
  const to = Math.min(from + count(column, "columns-repeated"), MAX_COLUMNS);
  while (columnStyles.length < to) columnStyles.push(column.attribs["table:default-cell-style-name"]);
  if (column.attribs["table:visibility"] === "collapse") sheet.addNote("Hidden columns", columnRange(from, to - 1));
}

function readRow(row: Element, state: SheetState): void {
  const height = count(row, "rows-repeated");
  if (row.attribs["table:visibility"]) {
    state.sheet.addNote("Hidden rows", height > 1 ? `${state.row}:${state.row + height - 1}` : `${state.row}`);
  }
  let column = 0;
  for (const cell of children(row)) {
    const width = Math.min(count(cell, "columns-repeated"), MAX_COLUMNS - column);
    if (cell.name === "table-cell") readCell(cell, state, column, width, height);
    column += width;
  }
  state.row += height;
}

function readCell(cell: Element, state: SheetState, column: number, width: number, height: number): void {
  const { sheet, styles, columnStyles, row } = state;
  const range = (columns: number, rows: number): string =>
    `${columnName(column)}${row}:${columnName(column + columns - 1)}${row + rows - 1}`;
  const [columns, rows] = [count(cell, "columns-spanned"), count(cell, "rows-spanned")];
  if (columns * rows > 1) sheet.addNote("Merged", range(columns, rows));
  const styleAt = (at: number): CellStyle => styles.cell(cell.attribs["table:style-name"] ?? columnStyles[at]);
  const text = shown(cell, styles);
  if (text === "" && Math.max(width, height) > MAX_EMPTY_RUN) {
    const { fill, borders } = styleAt(column);
    if (fill) sheet.addNote(`Filled ${fill}`, range(width, height));
    for (const title of borders)
      sheet.addLook(title, { top: row, bottom: row + height - 1, left: column, right: column + width - 1 });
    return;
  }
  for (let down = 0; down < height; down++) {
    for (let at = column; at < column + width; at++) sheet.write(row + down, at, text, styleAt(at));
  }
  if (cell.attribs["table:formula"]) sheet.omitted.add("the formulas behind values");
  const comment = child(cell, "annotation");
  if (comment) sheet.remark(row, column, `comment: ${paragraphs(comment, styles)}`);
  readDrawings(cell, state, ` (at ${columnName(column)}${row})`);
}

function readDrawings(parent: Element, { archive, sheet, styles }: SheetState, place: string): void {
  for (const shape of children(parent).filter(({ name }) => name !== "p" && name !== "annotation")) {
    const picture = descendants(shape, "image")[0]?.attribs["xlink:href"];
    const lines = descendants(shape, "p").map((line) => joinSpans(spansOf(line, {}, styles)));
    const text = lines.join(" ").trim();
    if (child(shape, "object")) sheet.omitted.add("charts and embedded objects");
    else if (picture) sheet.addNote("Pictures", archive.addressOf(picture) + place);
    else if (text) sheet.addNote("Text boxes", `"${text}"${place}`);
  }
}

function shown(cell: Element, styles: OdsStyles): string {
  const text = paragraphs(cell, styles);
  const [number, date, time] = ["value", "date-value", "time-value"].map((name) => cell.attribs[`office:${name}`]);
  const formula = cell.attribs["table:formula"];
  if (date) return withDate(text || date, date.slice(0, 10), milliseconds(/T(\d+):(\d+):([\d.]+)/.exec(date)));
  if (time?.startsWith("PT")) return withTime(text, milliseconds(/(\d+)H(\d+)M([\d.]+)S/.exec(time)));
  if (formula && !number && !child(cell, "p") && !cell.attribs["office:value-type"])
    return `${formula.replace(/^\w+:/, "")} [formula, never calculated]`;
  return number && !/^(TRUE|FALSE)$/.test(text) ? withNumber(text || number, Number(number)) : text;
}

function milliseconds(match: RegExpExecArray | null): number {
  const [, hours = 0, minutes = 0, seconds = 0] = match ?? [];
  return Math.round(((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000);
}

function paragraphs(parent: Element, styles: OdsStyles): string {
  return children(parent, "p")
    .map((line) => (line.children.some(isElement) ? joinSpans(spansOf(line, {}, styles)) : textOf(line)))
    .join("\n");
}

function spansOf(node: Node, outer: Look, styles: OdsStyles): Span[] {
  if (!isElement(node)) return [{ text: node, look: outer }];
  if (["s", "tab", "line-break"].includes(node.name)) return [{ text: " ", look: outer }];
  const { colour, strike, script } = node.name === "span" ? styles.look(node.attribs["text:style-name"]) : outer;
  const look = { colour, strike, script, link: node.attribs["xlink:href"] ?? outer.link };
  return node.children.flatMap((inner) => spansOf(inner, look, styles));
}
