import type { Archive } from "../archives/archive.js";
import { partText, partXml, type Relation, relationsOf, targetOf, targetOfType } from "../office/package.js";
import { descendants, type Element, first, parseXml, textOf } from "../xml.js";
import { numberFormat } from "./cell-format.js";
import { addNote, addToCell, columnOf, columnRange, newSheet, type Sheet, workbookMarkdown } from "./sheet.js";
import { type CellStyle, cellStyles } from "./xlsx-styles.js";

interface Book {
  archive: Archive;
  strings: string[];
  styles: CellStyle[];
}

const general = numberFormat("General", false);

// Cells and shared strings are scanned, not parsed into a tree: a large sheet has millions of elements.
const anyRowOrCell = /<(?:\w+:)?(?:row\b([^>]*)>|c\b([^>]*?)(?:\/>|>([\s\S]*?)<\/(?:\w+:)?c>))/;
/** Nearly every cell has this form, and one match takes it apart. */
const usualCell = /<c r="([A-Z]+)\d+"(?: s="(\d+)")?(?: t="(\w+)")?>(?:<v>([^<]+)<\/v>|<is><t>([^<]*)<\/t><\/is>)<\/c>/;
const rowOrCell = new RegExp(`${usualCell.source}|${anyRowOrCell.source}`, "g");
const sharedString = /<(?:\w+:)?si\b[^>]*?(?:\/>|>([\s\S]*?)<\/(?:\w+:)?si>)/g;
const textRun = /<(?:\w+:)?t(?:\s[^>]*)?>([^<]*)/g;
const value = /<(?:\w+:)?v(?:\s[^>]*)?>([^<]*)/;
const formula = /<(?:\w+:)?f\b[^>]*>([^<]*)/;
const attribute = {
  place: /\br=["'](\w+)/,
  style: /\bs=["'](\d+)/,
  type: /\bt=["'](\w+)/,
  hidden: /\bhidden=["'][1t]/,
};

export async function xlsxToMarkdown(archive: Archive, part: string): Promise<string> {
  const workbook = await partXml(archive, part);
  const relations = await relationsOf(archive, part);
  const related = (type: string): Promise<string> => partText(archive, targetOfType(relations, type));
  const date1904 = /^[1t]/.test(first(workbook, "workbookPr")?.attribs.date1904 ?? "");
  const book: Book = {
    archive,
    strings: Array.from((await related("sharedStrings")).matchAll(sharedString), (match) => richText(match[1] ?? "")),
    styles: cellStyles(parseXml(await related("styles")), parseXml(await related("theme")), date1904),
  };
  const sheets: Sheet[] = [];
  for (const { attribs } of descendants(first(workbook, "sheets"), "sheet")) {
    const sheet = newSheet(attribs.name ?? "", /hidden/i.test(attribs.state ?? ""));
    await readSheet(book, targetOf(relations, attribs) ?? "", sheet);
    sheets.push(sheet);
  }
  if (sheets.length === 0) throw new Error("it lists no sheet");
  return workbookMarkdown(sheets);
}

async function readSheet(book: Book, part: string, sheet: Sheet): Promise<void> {
  if (!book.archive.sizes.has(part)) throw new Error(`it lacks the sheet "${sheet.name}"`);
  const xml = await partText(book.archive, part);
  const from = Math.max(xml.indexOf("sheetData"), 0);
  const to = Math.max(xml.lastIndexOf("sheetData"), 0);
  readCells(book, xml.slice(from, to), sheet);
  const rest = parseXml(`${xml.slice(0, from)}sheetData/>${xml.slice(xml.indexOf(">", to) + 1)}`);
  readLayout(book, rest, sheet);
  await readAttached(book.archive, await relationsOf(book.archive, part), rest, sheet);
}

function readCells(book: Book, xml: string, sheet: Sheet): void {
  let row = 0;
  let column = -1;
  for (const match of xml.matchAll(rowOrCell)) {
    const {
      1: usualPlace,
      2: usualStyle,
      3: usualType,
      4: stored,
      5: inline,
      6: rowTag,
      7: tag = "",
      8: content = "",
    } = match;
    const place = usualPlace ?? attribute.place.exec(rowTag ?? tag)?.[1];
    const style = book.styles[Number((usualPlace ? usualStyle : attribute.style.exec(rowTag ?? tag)?.[1]) ?? 0)];
    if (rowTag === undefined) {
      column = place ? columnOf(place) : column + 1;
      const usual = stored ? storedText(book, usualType, stored, style) : inline && unescaped(inline);
      addToCell(sheet, row, column, usual ?? cellText(book, tag, content, style), style?.fill);
      continue;
    }
    row = place ? Number(place) : row + 1;
    column = -1;
    if (attribute.hidden.test(rowTag)) addNote(sheet, "Hidden rows", String(row));
    if (style?.fill) addNote(sheet, `Rows filled ${style.fill}`, String(row));
  }
}

function cellText(book: Book, tag: string, content: string, style: CellStyle | undefined): string {
  const type = attribute.type.exec(tag)?.[1];
  if (type === "inlineStr") return richText(content);
  const stored = value.exec(content)?.[1];
  if (stored) return storedText(book, type, stored, style);
  const code = type === "str" && stored === "" ? undefined : formula.exec(content)?.[1];
  return code === undefined ? "" : `=${unescaped(code)} [formula, never calculated]`;
}

function storedText(book: Book, type: string | undefined, stored: string, style: CellStyle | undefined): string {
  if (type === "s") return book.strings[Number(stored)] ?? "";
  if (type === "b") return /^[1t]/.test(stored) ? "TRUE" : "FALSE";
  return (type ?? "n") === "n" ? (style?.show ?? general)(Number(stored)) : unescaped(stored);
}

/** The runs of a string, without the phonetic guides of Japanese. */
function richText(xml: string): string {
  const runs = xml.includes("rPh") ? xml.replace(/<(\w+:)?rPh\b[\s\S]*?rPh>/g, "") : xml;
  let text = "";
  for (let run = textRun.exec(runs); run; run = textRun.exec(runs)) text += run[1];
  return unescaped(text);
}

function unescaped(text: string): string {
  const plain = text.includes("&") ? textOf(parseXml(text)) : text;
  if (!plain.includes("_x")) return plain;
  return plain.replace(/_x([0-9A-F]{4})_/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

function readLayout(book: Book, xml: Element, sheet: Sheet): void {
  for (const { attribs } of descendants(xml, "mergeCell")) addNote(sheet, "Merged", attribs.ref ?? "");
  for (const { attribs } of descendants(xml, "conditionalFormatting")) {
    if (attribs.sqref) addNote(sheet, "Conditional formatting, not shown", attribs.sqref);
  }
  for (const { attribs } of descendants(first(xml, "cols"), "col")) {
    const range = columnRange(Number(attribs.min) - 1, Number(attribs.max) - 1);
    const fill = book.styles[Number(attribs.style)]?.fill;
    if (/^[1t]/.test(attribs.hidden ?? "")) addNote(sheet, "Hidden columns", range);
    if (fill) addNote(sheet, `Columns filled ${fill}`, range);
  }
}

async function readAttached(archive: Archive, relations: Relation[], xml: Element, sheet: Sheet): Promise<void> {
  const remark = (address = "A1", text: string): void =>
    addToCell(sheet, Number(/\d+/.exec(address)?.[0]), columnOf(address), "", text);
  for (const { attribs } of descendants(xml, "hyperlink")) {
    const url = targetOf(relations, attribs);
    if (url) remark(attribs.ref, `link: ${url}`);
  }
  for (const comment of descendants(await partXml(archive, targetOfType(relations, "comments")), "comment")) {
    remark(comment.attribs.ref, `comment: ${descendants(comment, "t").map(textOf).join("").trim()}`);
  }
  const drawing = targetOfType(relations, "drawing");
  if (!drawing) return;
  for (const box of descendants(await partXml(archive, drawing), "txBody")) {
    const text = descendants(box, "p").map(textOf).join(" ").trim();
    if (text) addNote(sheet, "Text boxes", `"${text}"`);
  }
  for (const { type, target } of await relationsOf(archive, drawing)) {
    if (type === "image") addNote(sheet, "Pictures", `${archive.name}/${target}`);
    if (type === "chart")
      addNote(sheet, "Charts", textOf(first(first(await partXml(archive, target), "title"), "p")) || "untitled");
  }
}
