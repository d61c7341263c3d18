import { children, descendants, type Element, first } from "../xml.js";
import { builtInCode, type NumberFormat, numberFormat } from "./cell-format.js";
import { fillName, tinted } from "./colours.js";

export interface CellStyle {
  show: NumberFormat;
  fill: string | undefined;
}

/** The colours that a file of any age may name by number. */
const standardPalette = `000000 FFFFFF FF0000 00FF00 0000FF FFFF00 FF00FF 00FFFF 000000 FFFFFF FF0000 00FF00 0000FF
  FFFF00 FF00FF 00FFFF 800000 008000 000080 808000 800080 008080 C0C0C0 808080 9999FF 993366 FFFFCC CCFFFF 660066 FF8080
  0066CC CCCCFF 000080 FF00FF FFFF00 00FFFF 800080 800000 008080 0000FF 00CCFF CCFFFF CCFFCC FFFF99 99CCFF FF99CC CC99FF
  FFCC99 3366FF 33CCCC 99CC00 FFCC00 FF9900 FF6600 666699 969696 003366 339966 003300 333300 993300 993366 333399
  333333`.split(/\s+/);

/** Styles number the theme's colours in this order, which is not the theme's own. */
const themeOrder = "lt1 dk1 lt2 dk2 accent1 accent2 accent3 accent4 accent5 accent6 hlink folHlink".split(" ");

/** The styles that cells refer to by position. */
export function cellStyles(styles: Element, theme: Element, date1904: boolean): CellStyle[] {
  const colourOf = colourReader(styles, theme);
  const fills = children(first(styles, "fills")).map((fill) => fillName(colourOf(fillColour(fill))));
  const codes = new Map(
    children(first(styles, "numFmts")).map(({ attribs }) => [attribs.numFmtId, attribs.formatCode]),
  );
  const formats = new Map<string, NumberFormat>();
  return children(first(styles, "cellXfs")).map(({ attribs: { numFmtId = "0", fillId = "0" } }) => {
    const show = formats.get(numFmtId) ?? numberFormat(codes.get(numFmtId) ?? builtInCode(Number(numFmtId)), date1904);
    formats.set(numFmtId, show);
    return { show, fill: fills[Number(fillId)] };
  });
}

function fillColour(fill: Element): Element | undefined {
  const pattern = first(fill, "patternFill");
  if (!pattern) return first(fill, "color");
  return (pattern.attribs.patternType ?? "none") === "none" ? undefined : first(pattern, "fgColor");
}

function colourReader(styles: Element, theme: Element): (colour: Element | undefined) => string | undefined {
  const own = descendants(first(styles, "indexedColors"), "rgbColor").map(({ attribs }) => attribs.rgb);
  const scheme = themeOrder.map((name) => {
    const attribs = children(first(first(theme, "clrScheme"), name))[0]?.attribs;
    return attribs?.lastClr ?? attribs?.val;
  });
  return (colour) => {
    const { rgb, theme: place, indexed, tint } = colour?.attribs ?? {};
    const base = scheme[Number(place)] ?? rgb ?? own[Number(indexed)] ?? standardPalette[Number(indexed)];
    return base && Number(tint) ? tinted(base, Number(tint)) : base;
  };
}
