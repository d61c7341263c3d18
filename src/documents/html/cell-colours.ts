import { type Element, isTag } from "domhandler";
import { children, textOf } from "./dom.js";
import { colourName, type StyleOf } from "./styles.js";

const MIN_STRIPED_ROWS = 4;
const BOOTSTRAP_FILLS: Record<string, string> = { success: "green", danger: "red", warning: "yellow", info: "blue" };

/**
 * A note for each row and cell whose colour sets it apart, such as `[row fill yellow #FAEB86]`. A colour that all
 * have, and stripes, are decoration.
 */
export function cellColours(rows: Element[], styleOf: StyleOf): Map<Element, string> {
  const fillOf = (element: Element): string | undefined =>
    colourName(styleOf(element).background ?? element.attribs.bgcolor) ?? classFill(element);
  const cellsOf = (row: Element): Element[] => children(row, "td", "th");
  const notes = new Map<Element, string>();
  if (!rows.some((row) => isColoured(row, styleOf))) return notes;
  const rowFills = rows.map((row) => {
    const fills = new Set(cellsOf(row).map((cell) => fillOf(cell) ?? fillOf(row)));
    return fills.size > 1 ? fillOf(row) : cellsOf(row).length > 1 ? [...fills][0] : fillOf(row);
  });
  const isDecoration = isStriped(rowFills);
  const inks = new Map(rows.flatMap(cellsOf).map((cell) => [cell, inkOf(cell, styleOf)]));
  const inksDiffer = new Set(inks.values()).size > 1;
  for (const [at, row] of rows.entries()) {
    if (rowFills[at] && !isDecoration) notes.set(row, `[row fill ${rowFills[at]}]`);
    for (const cell of cellsOf(row)) {
      const [fill, ink] = [fillOf(cell), inks.get(cell)];
      const parts = [fill && fill !== rowFills[at] && `fill ${fill}`, ink && inksDiffer && `text ${ink}`];
      if (parts.some(Boolean)) notes.set(cell, `[${parts.filter(Boolean).join(", ")}]`);
    }
  }
  return notes;
}

/** A linked style sheet is not fetched, but some classes name their colour. */
function classFill({ name, attribs }: Element): string | undefined {
  if (!attribs.class || !/^t[rdh]$/.test(name)) return undefined;
  const [, state = "", colour] =
    /(?:^|\s)(?:(?:table|bg)-(success|danger|warning|info)|(?:bg-?)?(red|green|blue|yellow|orange|gold|silver|bronze|pink))(?:[-\s]|$)/.exec(
      attribs.class,
    ) ?? [];
  return colour ?? BOOTSTRAP_FILLS[state];
}

function isColoured(element: Element, styleOf: StyleOf): boolean {
  const [style, { bgcolor, color }] = [styleOf(element), element.attribs];
  if (style.background || style.color || bgcolor || color || classFill(element)) return true;
  return element.children.some((node) => isTag(node) && isColoured(node, styleOf));
}

/** Only pale or gray fills make stripes. A winner in every other row is marked more boldly. */
function isStriped(fills: (string | undefined)[]): boolean {
  if (fills.length > 1 && new Set(fills).size === 1) return true;
  const isPale = (fill: string | undefined): boolean => !fill || /gr[ae]y|#([EF].){3}/.test(fill);
  return fills.length >= MIN_STRIPED_ROWS && fills.every((fill, at) => fill === fills[at % 2] && isPale(fill));
}

/** The colour of a cell's whole text, unless it is black, gray or a link's. */
function inkOf(element: Element, styleOf: StyleOf): string | undefined {
  const [only, second] = children(element);
  const wrapsAll = only && !second && only.name !== "a" && textOf(only).trim() === textOf(element).trim();
  const ink = (wrapsAll && inkOf(only, styleOf)) || colourName(styleOf(element).color ?? element.attribs.color);
  return ink && !/black|gr[ae]y|^dark /.test(ink) ? ink : undefined;
}
