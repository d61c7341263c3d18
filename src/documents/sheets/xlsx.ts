import { chartCaption } from "../office/chart.js";
import { type Part, paragraphTexts, plainText } from "../office/package.js";
import { child, children, descendants, type Element, first, parseXml, textOf } from "../xml.js";
import { columnName, columnOf, columnRange } from "./addresses.js";
import { Sheet, workbookMarkdown } from "./sheet.js";
import { type Book, readCells, sharedStrings } from "./xlsx-cells.js";
import { readStyles } from "./xlsx-styles.js";

/** Excel writes this notice for older versions above the text of each threaded comment. */
const THREAD_PREAMBLE = /^.*linkid=870924\s*(Comment:)?/s;

export function xlsxToMarkdown(workbook: Part): string {
  const xml = workbook.xml();
  const related = (type: string): string => workbook.related(type)[0]?.text() ?? "";
  const date1904 = isTrue(first(xml, "workbookPr")?.attribs.date1904);
  const styles = readStyles(parseXml(related("styles")), parseXml(related("theme")), date1904);
  const strings = sharedStrings(related("sharedStrings"), styles);
  // Excel leaves a chain of calculation behind. A library that cannot calculate often asks for it to be done on opening.
  const chain = workbook.related("calcChain").length > 0 ? "done" : "unknown";
  const calculation = isTrue(first(xml, "calcPr")?.attribs.fullCalcOnLoad) ? "requested" : chain;
  const book: Book = { styles, strings, richValues: richValues(workbook), calculation };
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

/** What lies on a sheet or refers to its cells: links, comments, pictures, charts and text boxes. `xml` lacks the cells. */
function readAttached(part: Part, xml: Element, sheet: Sheet): void {
  const remark = (address = "A1", text: string): void =>
    sheet.remark(Number(/\d+/.exec(address)?.[0]), columnOf(address), text);
  for (const link of descendants(xml, "hyperlink")) {
    const url = part.target(link)?.path;
    if (url) remark(link.attribs.ref, `link: ${url}`);
  }
  for (const comment of part.related("comments").flatMap((list) => descendants(list.xml(), "comment"))) {
    remark(comment.attribs.ref, `comment: ${plainText(comment).replace(THREAD_PREAMBLE, "").trim()}`);
  }
  for (const { address } of part.related("oleObject", "package")) sheet.addNote("Embedded files", address);
  if (part.related("ctrlProp", "control").length > 0) sheet.omitted.add("form controls, such as checkboxes");
  for (const drawing of part.related("drawing")) {
    for (const anchor of descendants(drawing.xml(), "twoCellAnchor", "oneCellAnchor", "absoluteAnchor"))
      readAnchored(drawing, anchor, sheet);
  }
}

function readAnchored(drawing: Part, anchor: Element, sheet: Sheet): void {
  const corner = child(anchor, "from");
  const indexOf = (name: string): number => Number(textOf(child(corner, name)));
  const place = corner ? ` (at ${columnName(indexOf("col"))}${indexOf("row") + 1})` : "";
  for (const blip of descendants(anchor, "blip")) {
    const picture = drawing.target(blip, "embed") ?? drawing.target(blip, "link");
    if (picture?.path) sheet.addNote("Pictures", picture.address + place);
  }
  const chart = drawing.target(first(anchor, "chart"))?.xml();
  if (chart) {
    const sources = descendants(chart, "val", "yVal", "numDim").flatMap((values) => descendants(values, "f"));
    const of = sources.length > 0 ? ` of ${sources.map(textOf).join(" ").replaceAll("$", "")}` : "";
    sheet.addNote("Charts", (chartCaption(chart).replace(/^Chart:? ?/, "") || "untitled") + of + place);
    return;
  }
  const diagram = drawing.target(first(anchor, "relIds"), "dm")?.xml();
  for (const box of [...descendants(anchor, "txBody"), diagram]) {
    const text = paragraphTexts(box).join(" ").trim();
    if (text) sheet.addNote("Text boxes", `"${text}"${place}`);
    else if (box !== diagram) sheet.omitted.add("shapes without text");
  }
}

/**
 * What the cells that store only an error really show: a picture, or the name of a linked stock or place. Excel's are
 * by the cell's `vm` attribute, and those of WPS Office by the name in the cell's DISPIMG formula.
 */
function richValues(workbook: Part): Map<string, string> {
  const related = (type: string): Part | undefined => workbook.related(type)[0];
  const shown = new Map<string, string>();
  const wps = related("cellImage");
  for (const picture of descendants(wps?.xml(), "pic")) {
    shown.set(first(picture, "cNvPr")?.attribs.name ?? "", pictureAt(wps, first(picture, "blip"), "embed"));
  }
  const values = descendants(related("rdRichValue")?.xml(), "rv");
  if (values.length === 0) return shown;
  const metadata = related("sheetMetadata")?.xml();
  const future = descendants(metadata, "futureMetadata").find(({ attribs }) => attribs.name === "XLRICHVALUE");
  const blocks = children(future, "bk");
  const structures = descendants(related("rdRichValueStructure")?.xml(), "s");
  const [local, web] = [related("richValueRel"), related("rdRichValueWebImage")];
  const [localPictures, webPictures] = [descendants(local?.xml(), "rel"), descendants(web?.xml(), "address")];
  for (const [index, entry] of children(first(metadata, "valueMetadata"), "bk").entries()) {
    const value = values[Number(first(blocks[Number(child(entry, "rc")?.attribs.v)], "rvb")?.attribs.i)];
    const keys = children(structures[Number(value?.attribs.s)], "k").map(({ attribs }) => attribs.n);
    const field = (key: string): string => textOf(children(value, "v")[keys.indexOf(key)]);
    const [localIndex, webIndex] = [field("_rvRel:LocalImageIdentifier"), field("WebImageIdentifier")];
    const picture = localIndex
      ? pictureAt(local, localPictures[Number(localIndex)])
      : webIndex && pictureAt(web, webPictures[Number(webIndex)]);
    const text = picture ? `${field("Text")} ${picture}`.trim() : field("_DisplayString");
    if (text) shown.set(String(index + 1), text);
  }
  return shown;
}

function pictureAt(part: Part | undefined, reference: Element | undefined, key?: string): string {
  const target = part?.target(reference, key)?.address;
  return target ? `[picture: ${target}]` : "[picture]";
}
