import type { Part } from "../office/package.js";
import { descendants, type Element, first, parseXml, textOf } from "../xml.js";
import { columnRange } from "./addresses.js";
import { Sheet, workbookMarkdown } from "./sheet.js";
import { readAttached } from "./xlsx-attached.js";
import { type Book, readCells } from "./xlsx-cells.js";
import { richValues } from "./xlsx-pictures.js";
import { sharedStrings } from "./xlsx-strings.js";
import { readStyles } from "./xlsx-styles.js";

export function xlsxToMarkdown(workbook: Part): string {
  const xml = workbook.xml();
  const related = (type: string): string => workbook.related(type)[0]?.text() ?? "";
  const date1904 = isTrue(first(xml, "workbookPr")?.attribs.date1904);
  const styles = readStyles(parseXml(related("styles")), parseXml(related("theme")), date1904);
  const strings = sharedStrings(related("sharedStrings"), styles);
  const book: Book = { styles, strings, richValues: richValues(workbook), calculation: calculationOf(workbook) };
  const sheets = descendants(first(xml, "sheets"), "sheet").map((entry) => {
    const sheet = new Sheet(entry.attribs.name ?? "", /hidden/i.test(entry.attribs.state ?? ""));
    const part = workbook.target(entry);
    if (part?.exists) readSheet(part, book, sheet);
    // Excel lists a module of macros as a sheet without a part.
    else if (part?.path) throw new Error(`it lacks the sheet "${sheet.name}"`);
    return sheet;
  });
  if (sheets.length === 0) throw new Error("it lists no sheet");
  return workbookMarkdown(sheets);
}

function isTrue(value = ""): boolean {
  return /^[1t]/.test(value);
}

/** Excel leaves a chain of calculation behind. A library that cannot calculate often asks for it to be done on opening. */
function calculationOf(workbook: Part): Book["calculation"] {
  if (isTrue(first(workbook.xml(), "calcPr")?.attribs.fullCalcOnLoad)) return "requested";
  return workbook.related("calcChain").length > 0 ? "done" : "unknown";
}

function readSheet(part: Part, book: Book, sheet: Sheet): void {
  const text = part.text();
  const [from, to] = [text.indexOf("sheetData"), text.lastIndexOf("sheetData")];
  readCells(book, text.slice(from, to), sheet);
  const xml = parseXml(from < 0 ? text : `${text.slice(0, from)}sheetData/>${text.slice(text.indexOf(">", to) + 1)}`);
  readLayout(book, xml, sheet);
  readAttached(part, xml, sheet);
}

function readLayout(book: Book, xml: Element, sheet: Sheet): void {
  for (const { attribs } of descendants(xml, "mergeCell")) sheet.addNote("Merged", attribs.ref ?? "");
  for (const { attribs } of descendants(xml, "conditionalFormatting")) {
    if (attribs.sqref) sheet.addNote("Conditional formatting", attribs.sqref);
    sheet.omitted.add("the colours of conditional formatting");
  }
  if (textOf(first(xml, "headerFooter")).trim()) sheet.omitted.add("printed headers and footers");
  for (const { attribs } of descendants(first(xml, "cols"), "col")) {
    const range = columnRange(Number(attribs.min) - 1, Number(attribs.max) - 1);
    const fill = book.styles.cells[Number(attribs.style)]?.fill;
    if (isTrue(attribs.hidden)) sheet.addNote("Hidden columns", range);
    if (fill) sheet.addNote(`Columns filled ${fill}`, range);
  }
}
