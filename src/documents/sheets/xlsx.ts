import { type Part, partText, relatedText, relationsOf, targetOf, targetOfType } from "../office/package.js";
import { descendants, type Element, first, parseXml, textOf } from "../xml.js";
import { columnRange } from "./addresses.js";
import { addNote, newSheet, type Sheet, workbookMarkdown } from "./sheet.js";
import { readAttached } from "./xlsx-attached.js";
import { type Book, readCells } from "./xlsx-cells.js";
import { richValues } from "./xlsx-pictures.js";
import { sharedStrings } from "./xlsx-strings.js";
import { readStyles } from "./xlsx-styles.js";

export async function xlsxToMarkdown(workbook: Part): Promise<string> {
  const { archive, xml } = workbook;
  const related = (type: string): Promise<string> => relatedText(workbook, type);
  const date1904 = isTrue(first(xml, "workbookPr")?.attribs.date1904);
  const styles = readStyles(parseXml(await related("styles")), parseXml(await related("theme")), date1904);
  const book: Book = {
    styles,
    strings: sharedStrings(await related("sharedStrings"), styles),
    richValues: await richValues(workbook),
    calculation: calculationOf(workbook),
  };
  const sheets: Sheet[] = [];
  for (const entry of descendants(first(xml, "sheets"), "sheet")) {
    const sheet = newSheet(entry.attribs.name ?? "", /hidden/i.test(entry.attribs.state ?? ""));
    const path = targetOf(workbook, entry) ?? "";
    if (archive.sizes.has(path)) await readSheet(workbook, book, path, sheet);
    // Excel lists a module of macros as a sheet without a part.
    else if (path !== "") throw new Error(`it lacks the sheet "${sheet.name}"`);
    sheets.push(sheet);
  }
  if (sheets.length === 0) throw new Error("it lists no sheet");
  return workbookMarkdown(sheets);
}

function isTrue(value = ""): boolean {
  return /^[1t]/.test(value);
}

/** Excel leaves a chain of calculation behind. A library that cannot calculate often asks for it to be done on opening. */
function calculationOf({ xml, relations }: Part): Book["calculation"] {
  if (isTrue(first(xml, "calcPr")?.attribs.fullCalcOnLoad)) return "requested";
  return targetOfType(relations, "calcChain") ? "done" : "unknown";
}

async function readSheet({ archive }: Part, book: Book, path: string, sheet: Sheet): Promise<void> {
  const text = await partText(archive, path);
  const [from, to] = [text.indexOf("sheetData"), text.lastIndexOf("sheetData")];
  readCells(book, text.slice(from, to), sheet);
  const xml = parseXml(from < 0 ? text : `${text.slice(0, from)}sheetData/>${text.slice(text.indexOf(">", to) + 1)}`);
  readLayout(book, xml, sheet);
  await readAttached({ archive, xml, relations: await relationsOf(archive, path) }, sheet);
}

function readLayout(book: Book, xml: Element, sheet: Sheet): void {
  for (const { attribs } of descendants(xml, "mergeCell")) addNote(sheet, "Merged", attribs.ref ?? "");
  for (const { attribs } of descendants(xml, "conditionalFormatting")) {
    if (attribs.sqref) addNote(sheet, "Conditional formatting", attribs.sqref);
    sheet.omitted.add("the colours of conditional formatting");
  }
  if (textOf(first(xml, "headerFooter")).trim()) sheet.omitted.add("printed headers and footers");
  for (const { attribs } of descendants(first(xml, "cols"), "col")) {
    const range = columnRange(Number(attribs.min) - 1, Number(attribs.max) - 1);
    const fill = book.styles.cells[Number(attribs.style)]?.fill;
    if (isTrue(attribs.hidden)) addNote(sheet, "Hidden columns", range);
    if (fill) addNote(sheet, `Columns filled ${fill}`, range);
  }
}
