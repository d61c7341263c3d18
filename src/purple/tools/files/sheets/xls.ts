import { type CellObject, CFB, read, utils, type WorkSheet } from "@e965/xlsx";
import { messageOf } from "../../../../core/contract/errors.js";
import { asBuffer, encrypted, type Source, UnreadableError } from "../source.js";
import { builtInCode, type NumberFormat, numberFormat } from "./cell-format.js";
import { fillName } from "./colours.js";
import { addNote, addToCell, newSheet, type Sheet, workbookMarkdown } from "./sheet.js";

/** An Office file of 1997 to 2003, or a newer one with a password, which is wrapped in the same container. */
export function compoundToMarkdown(source: Source): string {
  const container = CFB.read(asBuffer(source.bytes), { type: "buffer" });
  const has = (stream: string): boolean => CFB.find(container, `/${stream}`) !== null;
  if (has("EncryptedPackage")) throw encrypted(source.name);
  if (has("Workbook") || has("Book")) return binaryWorkbookToMarkdown(source);
  throw new UnreadableError(`${source.name} is in an old Office format (such as doc or ppt) that is not read here.`);
}

/** xls and xlsb. */
export function binaryWorkbookToMarkdown({ bytes, name }: Source): string {
  try {
    const book = read(asBuffer(bytes), { cellStyles: true, sheetStubs: true, cellNF: true, dense: true });
    const formats = new Map<string, NumberFormat>();
    const formatOf = (code: string): NumberFormat => {
      const plain = code === "m/d/yy" ? builtInCode(14) : code;
      const format = formats.get(code) ?? numberFormat(plain, Boolean(book.Workbook?.WBProps?.date1904));
      formats.set(code, format);
      return format;
    };
    const sheets = book.SheetNames.map((title, index) => {
      const sheet = newSheet(title, Boolean(book.Workbook?.Sheets?.[index]?.Hidden));
      return readSheet(book.Sheets[title] ?? {}, sheet, formatOf);
    });
    return workbookMarkdown(sheets);
  } catch (error) {
    throw /password|encrypt/i.test(messageOf(error)) ? encrypted(name) : error;
  }
}

function readSheet(data: WorkSheet, sheet: Sheet, formatOf: (code: string) => NumberFormat): Sheet {
  const rows: CellObject[][] = data["!data"] ?? [];
  rows.forEach((cells, row) => {
    cells.forEach((cell, column) => {
      const isNumber = cell.t === "n" && typeof cell.v === "number";
      const text = isNumber ? formatOf(String(cell.z ?? ""))(Number(cell.v)) : String(cell.w ?? cell.v ?? "");
      addToCell(sheet, row + 1, column, text, cell.s?.patternType ? fillName(cell.s.fgColor?.rgb) : undefined);
      for (const comment of cell.c ?? []) addToCell(sheet, row + 1, column, "", `comment: ${comment.t.trim()}`);
    });
  });
  for (const range of data["!merges"] ?? []) addNote(sheet, "Merged", utils.encode_range(range));
  data["!rows"]?.forEach((row, index) => {
    if (row.hidden) addNote(sheet, "Hidden rows", String(index + 1));
  });
  return sheet;
}
