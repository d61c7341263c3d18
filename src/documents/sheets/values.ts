import { type CellObject, type Range, read, SSF } from "@e965/xlsx";
import { GaiaError } from "../../core/contract/errors.js";
import type { Archive } from "../archives/archive.js";
import { openZip } from "../archives/zip.js";
import { asBuffer, type Source } from "../source.js";
import { odsToMarkdown } from "./ods.js";
import { unescaped } from "./xlsx-cells.js";

/** A sheet as data, without the notes on looks that its markdown has. */
export interface SheetValues {
  name: string;
  grid: string[][];
  merges: Range[];
  /** By row and column, why a cell's value is not known, such as "is a formula that was never calculated". */
  problems: (string | undefined)[][];
}

export async function workbookValues(source: Source): Promise<SheetValues[]> {
  const bytes = asBuffer(source.bytes);
  // SheetJS checks no checksum, and may never return from a damaged member.
  const archive = bytes.toString("latin1", 0, 2) === "PK" ? await openZip(source) : undefined;
  for (const member of archive?.members.keys() ?? []) archive?.read(member);
  if (archive?.members.has("content.xml")) checkOpenDocument(archive);
  const book = read(bytes, { dense: true, cellNF: true, sheetStubs: true, dateNF: "yyyy-mm-dd" });
  // A library that cannot calculate stores 0, and asks for the formulas to be calculated on opening.
  const doubtsZero = /^[1t]/.test(String(Object(book.Workbook).CalcPr?.fullCalcOnLoad));
  return Object.entries(book.Sheets).map(([name, sheet]) => {
    const each = <T>(of: (cell: CellObject) => T): T[][] =>
      Array.from<CellObject[] | undefined>(sheet["!data"] ?? []).map((cells = []) =>
        Array.from<CellObject | undefined>(cells).map((cell = { t: "z" }) => of(cell)),
      );
    const problems = each((cell) => problemOf(cell, doubtsZero));
    return { name, grid: each(textOf), merges: sheet["!merges"] ?? [], problems };
  });
}

/** What SheetJS would drop in silence from an ods file. */
function checkOpenDocument(archive: Archive): void {
  if (archive.text("content.xml").includes("office:string-value='"))
    throw new GaiaError("It has a cell with quotes, written in a way that is not read from ods");
  if (/\d<su[bp]>|<sup>[\d-]/.test(odsToMarkdown(archive)))
    throw new GaiaError("It has a superscript or subscript, which is not read from ods");
}

/** A date or a percentage means what the cell shows. Any other number loses its thousands separators and rounding. */
function textOf({ t, v, w, z, h }: CellObject): string {
  if (t === "z") return "";
  if (t === "s" && h && /<su[bp]>/.test(h)) return withScripts(h);
  if (t !== "n" || SSF.is_date(String(z)) || String(z).includes("%")) return w ?? String(v ?? "");
  return String(Number.isSafeInteger(v) ? v : Number(Number(v).toPrecision(15)));
}

function problemOf({ t, v, w, f }: CellObject, doubtsZero: boolean): string | undefined {
  if (f !== undefined && (t === "z" || v === undefined || (doubtsZero && !v)))
    return "is a formula that was never calculated. Open the file in a spreadsheet program and save it, or type the value";
  if (t === "e") return `shows the error ${w ?? ""}`.trim();
  if (t === "n" && Math.abs(Number(v)) > Number.MAX_SAFE_INTEGER && Number(Number(v).toPrecision(13)) !== v)
    return "is a number with more digits than a spreadsheet keeps. Type it as text";
  return undefined;
}

const SCRIPT_DIGITS = { plain: "0123456789+-−", sup: "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻", sub: "₀₁₂₃₄₅₆₇₈₉₊₋₋" };

/** From SheetJS's HTML. 1st and H2O are usually typed flat, and mean the same that way. */
function withScripts(html: string): string {
  const text = html
    .replace(/<br\/>/g, "\n")
    .replace(/<(?!\/?su[bp]>)[^<>]*>|<\/(su[bp])>(?:<\/?span[^<>]*>)*<\1>/g, "");
  return unescaped(
    text.replace(/<(su[bp])>([^<]*)<\/\1>/g, (_, kind: "sup" | "sub", inner: string, at: number) => {
      if (kind === "sub" ? !/\d/.test(text.charAt(at - 1)) : /^(st|nd|rd|th)?\s*$/.test(inner)) return inner;
      if (!/^[\d+−-]+\s*$/.test(inner)) return `${kind === "sup" ? "^" : "_"}(${inner})`;
      return inner.replace(/\S/g, (sign) => SCRIPT_DIGITS[kind].charAt(SCRIPT_DIGITS.plain.indexOf(sign)));
    }),
  );
}
