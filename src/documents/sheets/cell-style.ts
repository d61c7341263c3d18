import { compact } from "es-toolkit";
import { textColourName, WHITE } from "../formatting/colours.js";
import type { Look } from "../formatting/spans.js";

export interface CellStyle {
  fill: string | undefined;
  font: Look;
  /** Titles such as "Border left (thick)". */
  borders: string[];
  /** Titles such as "Bold", which count only for a cell with text. */
  emphases: string[];
}

export interface BorderLine {
  /** In Excel's words, such as `thin` or `mediumDashed`. */
  style: string | undefined;
  colour?: string;
}

export const SIDES = ["left", "right", "top", "bottom"];

export function cellStyle(fill: string | undefined, font: Look = {}, borders: string[] = []): CellStyle {
  const emphases = compact([font.bold && "Bold", font.italic && "Italic", font.underline && "Underlined"]);
  // White on a fill is only how that cell is made legible.
  return { fill, font: fill && font.colour === WHITE ? { ...font, colour: undefined } : font, borders, emphases };
}

/** `lines` are in the order of `SIDES`. */
export function borderTitles(lines: BorderLine[]): string[] {
  const kinds = lines.map(({ style = "none", colour }) => {
    const hue = textColourName(colour)?.replace(/ #.*/, "");
    if (style === "none" || hue === "white") return undefined;
    const words = [/^(thin|hair)$/.test(style) ? "" : style, hue?.includes("gray") ? "" : hue].filter(Boolean);
    return words.length > 0 ? ` (${words.join(", ")})` : "";
  });
  if (kinds.every((kind) => kind !== undefined && kind === kinds[0])) return [`Border on all sides${kinds[0]}`];
  return kinds.flatMap((kind, side) => (kind === undefined ? [] : `Border ${SIDES[side]}${kind}`));
}
