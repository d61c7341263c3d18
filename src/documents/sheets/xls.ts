import { type CellObject, read, utils, type WorkSheet } from "@e965/xlsx";
import { memoize } from "es-toolkit";
import { messageOf } from "../../core/contract/errors.js";
import { builtInCode, type NumberFormat, numberFormat } from "../formatting/cell-format.js";
import { fillName } from "../formatting/colours.js";
import { asBuffer, encrypted, type Source } from "../source.js";
import { columnName } from "./addresses.js";
import { cellStyle } from "./cell-style.js";
import { Sheet, workbookMarkdown } from "./sheet.js";
import { readLooks, type SheetLooks } from "./xls-looks.js";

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
