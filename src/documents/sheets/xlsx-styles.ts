import { memoize } from "es-toolkit";
import { builtInCode, type NumberFormat, numberFormat } from "../formatting/cell-format.js";
import { fillName, STANDARD_PALETTE, textColourName, tinted } from "../formatting/colours.js";
import type { Look } from "../formatting/spans.js";
import { child, children, descendants, type Element, first } from "../xml.js";
import { borderTitles, type CellStyle, cellStyle, SIDES } from "./sheet.js";

export interface Styles {
  /** Cells refer to these by position. */
  cells: (CellStyle & { show: NumberFormat })[];
  /** Of a `font`, or of the `rPr` of a run within a cell. */
  lookOf(font: Element | undefined): Look;
}

type ColourReader = (colour: Element | undefined) => string | undefined;

/** Styles number the theme's colours in this order, which is not the theme's own. */
const THEME_ORDER = "lt1 dk1 lt2 dk2 accent1 accent2 accent3 accent4 accent5 accent6 hlink folHlink".split(" ");

export function readStyles(styles: Element, theme: Element, date1904: boolean): Styles {
  const colourOf = colourReader(styles, theme);
  const lookOf = lookReader(colourOf, children(first(styles, "fonts"))[0]);
  const fonts = children(first(styles, "fonts")).map(lookOf);
  const fills = children(first(styles, "fills")).map((fill) => fillName(colourOf(fillColour(fill))));
  const borders = children(first(styles, "borders")).map((border) => bordersOf(border, colourOf));
  const codes = new Map(
    children(first(styles, "numFmts")).map(({ attribs }) => [attribs.numFmtId, attribs.formatCode]),
  );
  const formatOf = memoize((id: string) => numberFormat(codes.get(id) ?? builtInCode(Number(id)), date1904));
  const cells = children(first(styles, "cellXfs")).map(({ attribs: { numFmtId = "0", fillId, fontId, borderId } }) => ({
    show: formatOf(numFmtId),
    ...cellStyle(fills[Number(fillId ?? 0)], fonts[Number(fontId ?? 0)], borders[Number(borderId ?? 0)]),
  }));
  return { cells, lookOf };
}

function lookReader(colourOf: ColourReader, defaultFont: Element | undefined): Styles["lookOf"] {
  const usualColour = textColourName(colourOf(child(defaultFont, "color")));
  return (font) => {
    const isOn = (name: string): boolean =>
      children(font, name).some(({ attribs }) => !/^(0|false|none)$/.test(attribs.val ?? ""));
    const colour = textColourName(colourOf(child(font, "color")));
    const script = child(font, "vertAlign")?.attribs.val;
    return {
      bold: isOn("b"),
      italic: isOn("i"),
      underline: isOn("u"),
      strike: isOn("strike"),
      script: script === "superscript" ? "sup" : script === "subscript" ? "sub" : undefined,
      colour: colour === usualColour ? undefined : colour,
    };
  };
}

function bordersOf(border: Element, colourOf: ColourReader): string[] {
  const lines = SIDES.map((side) => child(border, side));
  return borderTitles(lines.map((line) => ({ style: line?.attribs.style, colour: colourOf(child(line, "color")) })));
}

function fillColour(fill: Element): Element | undefined {
  const pattern = first(fill, "patternFill");
  if (!pattern) return first(fill, "color");
  return (pattern.attribs.patternType ?? "none") === "none" ? undefined : first(pattern, "fgColor");
}

function colourReader(styles: Element, theme: Element): ColourReader {
  const own = descendants(first(styles, "indexedColors"), "rgbColor").map(({ attribs }) => attribs.rgb);
  const scheme = THEME_ORDER.map((name) => {
    const attribs = children(first(first(theme, "clrScheme"), name))[0]?.attribs;
    return attribs?.lastClr ?? attribs?.val;
  });
  return (colour) => {
    const { rgb, theme: place, indexed, tint } = colour?.attribs ?? {};
    const base = scheme[Number(place)] ?? rgb ?? own[Number(indexed)] ?? STANDARD_PALETTE[Number(indexed)];
    return base && Number(tint) ? tinted(base, Number(tint)) : base;
  };
}
