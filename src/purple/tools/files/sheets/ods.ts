import type { Archive } from "../archives/archive.js";
import { partText } from "../office/package.js";
import { children, descendants, type Element, first, isElement, type Node, parseXml, textOf } from "../xml.js";
import { withDate, withNumber } from "./cell-format.js";
import { fillName } from "./colours.js";
import { addNote, addToCell, columnName, columnRange, newSheet, type Sheet, workbookMarkdown } from "./sheet.js";

type Styles = Map<string | undefined, Element>;

interface Reading {
  sheet: Sheet;
  styles: Styles;
  /** A cell that names no style has its column's. */
  columnStyles: (string | undefined)[];
  row: number;
}

/** An empty cell that repeats more often than this fills the rest of its row or column, and is not listed. */
const longestRun = 200;
const lastColumn = 16_384;
// One row is parsed at a time: the tree of a whole large sheet would not fit in memory.
const piece = /<table:table(?:-column)?\s[^>]*>|<table:table-row\b[^>]*?(?:\/>|>[\s\S]*?<\/table:table-row>)/g;

export async function odsToMarkdown(archive: Archive): Promise<string> {
  const content = await partText(archive, "content.xml");
  const heads = [await partText(archive, "styles.xml"), content.slice(0, content.indexOf("<office:body"))];
  const styles: Styles = new Map(
    heads.flatMap((xml) => descendants(parseXml(xml), "style")).map((style) => [style.attribs["style:name"], style]),
  );
  const readings: Reading[] = [];
  for (const [xml] of content.matchAll(piece)) {
    const element = children(parseXml(xml))[0];
    const reading = readings.at(-1);
    if (element?.name === "table") readings.push(startSheet(element, styles));
    else if (reading && element?.name === "table-column") readColumn(element, reading);
    else if (reading && element) readRow(element, reading);
  }
  if (readings.length === 0) throw new Error("it has no sheet");
  return workbookMarkdown(readings.map(({ sheet }) => sheet));
}

function startSheet({ attribs }: Element, styles: Styles): Reading {
  const display = first(styles.get(attribs["table:style-name"]), "table-properties")?.attribs["table:display"];
  return { sheet: newSheet(attribs["table:name"] ?? "", display === "false"), styles, columnStyles: [], row: 1 };
}

function count({ attribs }: Element, what: string): number {
  return Math.max(Number.parseInt(attribs[`table:number-${what}`] ?? "", 10) || 1, 1);
}

function fillOf(styles: Styles, name: string | undefined, depth = 0): string | undefined {
  const style = styles.get(name);
  if (!style || depth > 10) return undefined;
  const colour = first(style, "table-cell-properties")?.attribs["fo:background-color"];
  return colour ? fillName(colour) : fillOf(styles, style.attribs["style:parent-style-name"], depth + 1);
}

function readColumn(column: Element, { sheet, columnStyles }: Reading): void {
  const from = columnStyles.length;
  const to = Math.min(from + count(column, "columns-repeated"), lastColumn);
  while (columnStyles.length < to) columnStyles.push(column.attribs["table:default-cell-style-name"]);
  if (column.attribs["table:visibility"] === "collapse") addNote(sheet, "Hidden columns", columnRange(from, to - 1));
}

function readRow(row: Element, reading: Reading): void {
  const height = count(row, "rows-repeated");
  if (row.attribs["table:visibility"]) {
    addNote(reading.sheet, "Hidden rows", height > 1 ? `${reading.row}:${reading.row + height - 1}` : `${reading.row}`);
  }
  let column = 0;
  for (const cell of children(row)) {
    const width = Math.min(count(cell, "columns-repeated"), lastColumn - column);
    if (cell.name === "table-cell") readCell(cell, reading, { column, width, height });
    column += width;
  }
  reading.row += height;
}

function readCell(
  cell: Element,
  reading: Reading,
  { column, width, height }: { column: number; width: number; height: number },
): void {
  const { sheet, styles, columnStyles, row } = reading;
  const range = (columns: number, rows: number): string =>
    `${columnName(column)}${row}:${columnName(column + columns - 1)}${row + rows - 1}`;
  const [columns, rows] = [count(cell, "columns-spanned"), count(cell, "rows-spanned")];
  if (columns * rows > 1) addNote(sheet, "Merged", range(columns, rows));
  const fillAt = (at: number): string | undefined =>
    fillOf(styles, cell.attribs["table:style-name"] ?? columnStyles[at]);
  const text = shown(cell);
  if (text === "" && Math.max(width, height) > longestRun) {
    if (fillAt(column)) addNote(sheet, `Filled ${fillAt(column)}`, range(width, height));
    return;
  }
  for (let at = column; at < column + width; at++) {
    const fill = fillAt(at);
    for (let down = 0; down < height; down++) addToCell(sheet, row + down, at, text, fill);
  }
  const comment = first(cell, "annotation");
  if (comment) addToCell(sheet, row, column, "", `comment: ${paragraphs(comment)}`);
}

function shown(cell: Element): string {
  const text = paragraphs(cell);
  const { "office:value": number, "office:date-value": date } = cell.attribs;
  if (date) return withDate(text || date, date.slice(0, 10));
  return number && !/^(TRUE|FALSE)$/.test(text) ? withNumber(text || number, Number(number)) : text;
}

function paragraphs(parent: Element): string {
  return children(parent, "p").map(inlineText).join("\n");
}

function inlineText(node: Node): string {
  if (!isElement(node)) return textOf(node);
  return ["s", "tab", "line-break"].includes(node.name) ? " " : node.children.map(inlineText).join("");
}
