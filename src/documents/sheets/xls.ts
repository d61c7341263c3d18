import { type CellObject, read, utils, type WorkSheet } from "@e965/xlsx";
import { memoize } from "es-toolkit";
import { messageOf } from "../../core/contract/errors.js";
import { builtInCode, type NumberFormat, numberFormat } from "../formatting/cell-format.js";
import { fillName, STANDARD_PALETTE, textColourName } from "../formatting/colours.js";
import type { Look } from "../formatting/spans.js";
import { asBuffer, encrypted, type Source } from "../source.js";
import { columnName } from "./addresses.js";
import { borderTitles, type CellStyle, cellStyle, Sheet, workbookMarkdown } from "./sheet.js";

interface SheetLooks {
  /** Both count from 0. */
  styleAt(row: number, column: number): CellStyle | undefined;
  omitted: Set<string>;
}

interface BiffRecord {
  type: number;
  data: Buffer;
}

const RECORD = {
  bof: 0x809,
  eof: 0x0a,
  password: 0x2f,
  font: 0x31,
  sheet: 0x85,
  palette: 0x92,
  style: 0xe0,
  numbers: 0xbd,
  blanks: 0xbe,
  object: 0x5d,
  conditions: 0x1b0,
};
/** Formula, text, blank, number, label, boolean and short number. Each starts with its row, column and style. */
const CELL_RECORDS = new Set([0x06, 0xfd, 0x201, 0x203, 0x204, 0x205, 0x27e]);
/** Comments and the buttons of filters are objects too, but lose nothing. */
const PLAIN_OBJECTS = new Set([0x14, 0x19]);
const BIFF8 = 0x600;
const COLUMNS = 256;
const LINE_STYLES = `none thin medium dashed dotted thick double hair mediumDashed dashDot mediumDashDot dashDotDot
  mediumDashDotDot slantDashDot`.split(/\s+/);

/** xls and xlsb. `stream` is an xls file's stream of records. */
export function binaryWorkbookToMarkdown({ bytes, name }: Source, stream?: Buffer): string {
  try {
    const book = read(asBuffer(bytes), { cellStyles: true, sheetStubs: true, cellNF: true, dense: true });
    const date1904 = Boolean(book.Workbook?.WBProps?.date1904);
    const formatOf = memoize((code: string) => numberFormat(code === "m/d/yy" ? builtInCode(14) : code, date1904));
    const looks = stream ? readLooks(stream) : [];
    const sheets = book.SheetNames.map((title, index) => {
      const sheet = new Sheet(title, Boolean(book.Workbook?.Sheets?.[index]?.Hidden));
      return readSheet(book.Sheets[title] ?? {}, sheet, formatOf, looks[index]);
    });
    return workbookMarkdown(sheets);
  } catch (error) {
    throw /password|encrypt/i.test(messageOf(error)) ? encrypted(name) : error;
  }
}

function readSheet(data: WorkSheet, sheet: Sheet, formatOf: (code: string) => NumberFormat, looks?: SheetLooks): Sheet {
  const rows: CellObject[][] = data["!data"] ?? [];
  rows.forEach((cells, row) => {
    cells.forEach((cell, column) => {
      const isNumber = cell.t === "n" && typeof cell.v === "number";
      const text = isNumber ? formatOf(String(cell.z ?? ""))(Number(cell.v)) : String(cell.w ?? cell.v ?? "");
      const style =
        looks?.styleAt(row, column) ?? cellStyle(cell.s?.patternType ? fillName(cell.s.fgColor?.rgb) : undefined);
      sheet.write(row + 1, column, text, style);
      if (cell.f) sheet.omitted.add("the formulas behind values");
      if (cell.l && !cell.l.Target.startsWith("#")) sheet.remark(row + 1, column, `link: ${cell.l.Target}`);
      for (const comment of cell.c ?? []) sheet.remark(row + 1, column, `comment: ${comment.t.trim()}`);
    });
  });
  for (const range of data["!merges"] ?? []) sheet.addNote("Merged", utils.encode_range(range));
  data["!rows"]?.forEach((row, index) => {
    if (row.hidden) sheet.addNote("Hidden rows", String(index + 1));
  });
  data["!cols"]?.forEach((column, index) => {
    if (column.hidden) sheet.addNote("Hidden columns", columnName(index));
  });
  for (const omitted of looks?.omitted ?? ["any font colours, strike-through, borders, pictures and charts"])
    sheet.omitted.add(omitted);
  return sheet;
}

/** The fonts and borders of an xls file's sheets, which SheetJS does not give. None for a file older than Excel 97. */
function readLooks(stream: Buffer): SheetLooks[] {
  const globals = recordsFrom(stream, 0);
  const all = (type: number, length: number): Buffer[] =>
    globals.filter((record) => record.type === type && record.data.length >= length).map(({ data }) => data);
  if (all(RECORD.bof, 2)[0]?.readUInt16LE(0) !== BIFF8 || all(RECORD.password, 0).length > 0) return [];
  const [own] = all(RECORD.palette, 2);
  const colourOf = (index: number): string | undefined =>
    (index >= 8 && own?.toString("hex", index * 4 - 30, index * 4 - 27)) || STANDARD_PALETTE[index];
  const fonts = all(RECORD.font, 11).map((font) => lookOf(font, colourOf));
  // The format skips the font number 4.
  fonts.splice(4, 0, {});
  const styles = all(RECORD.style, 20).map((style) => styleOf(style, fonts, colourOf));
  return all(RECORD.sheet, 4).map((sheet) => sheetLooks(recordsFrom(stream, sheet.readUInt32LE(0)), styles));
}

/** Up to the end of the part that starts here, without the parts of charts that lie within it. */
function recordsFrom(stream: Buffer, start: number): BiffRecord[] {
  const records: BiffRecord[] = [];
  for (let at = start, depth = 0; at + 4 <= stream.length; ) {
    const [type, end] = [stream.readUInt16LE(at), at + 4 + stream.readUInt16LE(at + 2)];
    if (type === RECORD.bof) depth++;
    if (type === RECORD.eof && --depth <= 0) break;
    if (depth === 1) records.push({ type, data: stream.subarray(at + 4, end) });
    at = end;
  }
  return records;
}

function lookOf(font: Buffer, colourOf: (index: number) => string | undefined): Look {
  const flags = font.readUInt16LE(2);
  return {
    italic: Boolean(flags & 2),
    strike: Boolean(flags & 8),
    colour: textColourName(colourOf(font.readUInt16LE(4))),
    bold: font.readUInt16LE(6) >= 600,
    underline: font[10] !== 0,
  };
}

function styleOf(style: Buffer, fonts: Look[], colourOf: (index: number) => string | undefined): CellStyle {
  const [lines, more] = [style.readUInt32LE(10), style.readUInt32LE(14)];
  const colours = [lines >>> 16, lines >>> 23, more, more >>> 7];
  const borders = colours.map((colour, side) => ({
    style: LINE_STYLES[(lines >>> (side * 4)) & 15],
    colour: colourOf(colour & 127),
  }));
  const fill = more >>> 26 ? fillName(colourOf(style.readUInt16LE(18) & 127)) : undefined;
  return cellStyle(fill, fonts[style.readUInt16LE(0)], borderTitles(borders));
}

function sheetLooks(records: BiffRecord[], styles: CellStyle[]): SheetLooks {
  const indexes = new Map<number, number>();
  const omitted = new Set<string>();
  for (const { type, data } of records) {
    if (type === RECORD.conditions) omitted.add("the colours of conditional formatting");
    if (data.length < 6) continue;
    if (type === RECORD.object && !PLAIN_OBJECTS.has(data.readUInt16LE(4)))
      omitted.add("pictures, charts and text boxes");
    const place = data.readUInt16LE(0) * COLUMNS + data.readUInt16LE(2);
    if (CELL_RECORDS.has(type)) indexes.set(place, data.readUInt16LE(4));
    const step = type === RECORD.numbers ? 6 : type === RECORD.blanks ? 2 : 0;
    for (let at = 4; step && at + step + 2 <= data.length; at += step)
      indexes.set(place + (at - 4) / step, data.readUInt16LE(at));
  }
  return { styleAt: (row, column) => styles[indexes.get(row * COLUMNS + column) ?? -1], omitted };
}
