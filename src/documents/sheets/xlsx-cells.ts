import { exactly, type NumberFormat } from "../formatting/cell-format.js";
import { joinSpans, type Look } from "../formatting/spans.js";
import { child, children, parseXml, textOf } from "../xml.js";
import { columnName, columnOf } from "./addresses.js";
import { type CellStyle, cellStyle, type Sheet } from "./sheet.js";
import type { Styles } from "./xlsx-styles.js";

export interface Book {
  styles: Styles;
  strings: CellText[];
  richValues: Map<string, string>;
  /** Whether a program has worked out the values of the formulas. */
  calculation: "done" | "requested" | "unknown";
}

interface Scan {
  book: Book;
  sheet: Sheet;
  row: number;
  column: number;
  /** A writer that cannot calculate stores 0 as a formula's value. */
  doubtsZero: boolean;
  /** A formula that was filled across a range is stored in its first cell only. */
  sharedFormulas: Map<string | undefined, string>;
}

// Cells are scanned, not parsed into a tree: a large sheet has millions of elements.
const ANY_ROW_OR_CELL = /<(?:\w+:)?(?:row\b([^>]*)>|c\b([^>]*?)(?:\/>|>([\s\S]*?)<\/(?:\w+:)?c>))/;
/** Nearly every cell has this form, and one match takes it apart. */
const USUAL_CELL =
  /<c r="([A-Z]+)\d+"(?: s="(\d+)")?(?: t="(\w+)")?>(?:<v>([^<]+)<\/v>|<is><t>([^<]*)<\/t><\/is>)<\/c>/;
const ROW_OR_CELL = new RegExp(`${USUAL_CELL.source}|${ANY_ROW_OR_CELL.source}`, "g");
const VALUE = /<(?:\w+:)?v(?:\s[^>]*)?>([^<]*)/;
const FORMULA = /<(?:\w+:)?f\b([^>]*)>([^<]*)/;
const ZERO = /^0(\.0+)?$/;
const FORMULA_WITH_RESULT = /(?:<\/(?:\w+:)?f|<(?:\w+:)?f\b[^>]*\/)>\s*<(?:\w+:)?v>(?!0(?:\.0+)?<)[^<]/;
const ATTRIBUTE = {
  place: /\br=["'](\w+)/,
  style: /\bs=["'](\d+)/,
  type: /\bt=["'](\w+)/,
  richValue: /\bvm=["'](\d+)/,
  sharedIndex: /\bsi=["'](\d+)/,
  hidden: /\bhidden=["'][1t]/,
};

/** Plain, or in runs that look different. A run without a look has its cell's. */
type CellText = string | { text: string; look: Look | undefined }[];

const SHARED_STRING = /<(?:\w+:)?si\b[^>]*?(?:\/>|>([\s\S]*?)<\/(?:\w+:)?si>)/g;
const TEXT_RUN = /<(?:\w+:)?t(?:\s[^>]*)?>([^<]*)/g;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

export function readCells(book: Book, xml: string, sheet: Sheet): void {
  const doubtsZero =
    book.calculation === "requested" || (book.calculation === "unknown" && !FORMULA_WITH_RESULT.test(xml));
  const scan: Scan = { book, sheet, row: 0, column: -1, doubtsZero, sharedFormulas: new Map() };
  for (const match of xml.matchAll(ROW_OR_CELL)) {
    const { 1: usualPlace, 2: usualStyle, 3: usualType, 4: stored, 5: inline } = match;
    const { 6: rowTag, 7: tag = "", 8: content = "" } = match;
    const place = usualPlace ?? ATTRIBUTE.place.exec(rowTag ?? tag)?.[1];
    const style = book.styles.cells[Number((usualPlace ? usualStyle : ATTRIBUTE.style.exec(rowTag ?? tag)?.[1]) ?? 0)];
    if (rowTag === undefined) {
      scan.column = place ? columnOf(place) : scan.column + 1;
      const usual = stored ? storedText(book, usualType, stored, style?.show) : inline && unescaped(inline);
      write(scan, usual ?? cellText(scan, tag, content, style?.show), style);
      continue;
    }
    scan.row = place ? Number(place) : scan.row + 1;
    scan.column = -1;
    if (ATTRIBUTE.hidden.test(rowTag)) sheet.addNote("Hidden rows", String(scan.row));
    if (style?.fill) sheet.addNote(`Rows filled ${style.fill}`, String(scan.row));
  }
}

function write({ sheet, row, column }: Scan, text: CellText, style: CellStyle | undefined): void {
  if (typeof text === "string") sheet.write(row, column, text, style);
  else {
    const unmarked = cellStyle(style?.fill, { ...style?.font, colour: undefined, strike: false }, style?.borders);
    sheet.write(row, column, runsText(text, style), unmarked);
  }
}

function cellText(scan: Scan, tag: string, content: string, show: NumberFormat | undefined): CellText {
  const { book } = scan;
  const type = ATTRIBUTE.type.exec(tag)?.[1];
  if (type === "inlineStr" && !VALUE.test(content)) return richText(content, book.styles);
  const stored = VALUE.exec(content)?.[1];
  const formula = formulaOf(scan, content);
  const rich = book.richValues.get(
    ATTRIBUTE.richValue.exec(tag)?.[1] ?? /DISPIMG\("(\w+)/.exec(formula ?? "")?.[1] ?? "none",
  );
  if (rich) return rich;
  if (formula === undefined) return stored ? storedText(book, type, stored, show) : "";
  if (stored && scan.doubtsZero && ZERO.test(stored))
    return `${formula} [formula; its stored value 0 may be only a placeholder]`;
  if (!stored && (type !== "str" || stored === undefined || scan.doubtsZero))
    return `${formula} [formula, never calculated]`;
  scan.sheet.omitted.add("the formulas behind values");
  return stored ? storedText(book, type, stored, show) : "";
}

function formulaOf({ sharedFormulas, row, column }: Scan, content: string): string | undefined {
  const [, tag, code] = FORMULA.exec(content) ?? [];
  if (tag === undefined) return undefined;
  const index = ATTRIBUTE.sharedIndex.exec(tag)?.[1];
  if (!code?.trim()) return sharedFormulas.get(index) ?? "=";
  const formula = `=${unescaped(code)}`;
  if (index) sharedFormulas.set(index, `${formula} as filled from ${columnName(column)}${row}`);
  return formula;
}

function storedText(book: Book, type: string | undefined, stored: string, show: NumberFormat = exactly): CellText {
  if (type === "s") return book.strings[Number(stored)] ?? "";
  if (type === "b") return /^[1t]/.test(stored) ? "TRUE" : "FALSE";
  return (type ?? "n") === "n" ? show(Number(stored)) : unescaped(stored);
}

export function sharedStrings(xml: string, styles: Styles): CellText[] {
  return Array.from(xml.matchAll(SHARED_STRING), (match) => richText(match[1] ?? "", styles));
}

/** The runs of a string, without the phonetic guides of Japanese. */
function richText(xml: string, { lookOf }: Styles): CellText {
  if (xml.includes("rPr") || xml.includes("<![CDATA[")) {
    const root = parseXml(xml);
    return children(child(root, "is") ?? root, "r", "t").map((run) => ({
      text: withControls(textOf(child(run, "t") ?? run)),
      look: child(run, "rPr") && lookOf(child(run, "rPr")),
    }));
  }
  const runs = xml.includes("rPh") ? xml.replace(/<(\w+:)?rPh\b[\s\S]*?rPh>/g, "") : xml;
  let text = "";
  for (let run = TEXT_RUN.exec(runs); run; run = TEXT_RUN.exec(runs)) text += run[1];
  return unescaped(text);
}

/** Marks what changes the meaning of a part of a cell. */
function runsText(runs: Exclude<CellText, string>, style: CellStyle | undefined): string {
  return joinSpans(
    runs.map(({ text, look = style?.font }) => {
      const { colour, strike, script } = cellStyle(style?.fill, look).font;
      return { text, look: { colour, strike, script } };
    }),
  );
}

export function unescaped(text: string): string {
  if (!text.includes("&")) return withControls(text);
  return withControls(
    text.replace(/&(?:#(x?[\da-f]+)|(\w+));/gi, (whole, code?: string, name = "") =>
      code ? String.fromCodePoint(Number(`0${code}`)) : (ENTITIES[name] ?? whole),
    ),
  );
}

/** Excel writes the characters that XML forbids as `_x000D_`. */
function withControls(text: string): string {
  if (!text.includes("_x")) return text;
  return text.replace(/_x([0-9A-F]{4})_/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}
