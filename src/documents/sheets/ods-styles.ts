import { memoize } from "es-toolkit";
import { fillName, textColourName } from "../formatting/colours.js";
import type { Look } from "../formatting/spans.js";
import { child, descendants, type Element, parseXml } from "../xml.js";
import { type BorderLine, borderTitles, type CellStyle, cellStyle, SIDES } from "./sheet.js";

/** Each takes a style's name. */
export interface OdsStyles {
  cell(name: string | undefined): CellStyle;
  look(name: string | undefined): Look;
  isHidden(name: string | undefined): boolean;
}

const MAX_STYLE_DEPTH = 10;

/** The common styles, and those at the head of the content. */
export function readOdsStyles(common: Element, content: string): OdsStyles {
  const own = parseXml(content.slice(0, content.indexOf("<office:body")));
  const all = [common, own].flatMap((xml) => descendants(xml, "style"));
  const styles = new Map(all.map((style) => [style.attribs["style:name"], style]));
  const properties = (name: string | undefined, kind: string, depth = 0): Element["attribs"] => {
    const style = name === undefined || depth > MAX_STYLE_DEPTH ? undefined : styles.get(name);
    if (!style) return {};
    const inherited = properties(style.attribs["style:parent-style-name"], kind, depth + 1);
    return { ...inherited, ...child(style, `${kind}-properties`)?.attribs };
  };
  const look = (name: string | undefined): Look => lookOf(properties(name, "text"));
  const cell = memoize((name: string | undefined) => {
    const own = properties(name, "table-cell");
    const borders = borderTitles(SIDES.map((side) => lineOf(own[`fo:border-${side}`] ?? own["fo:border"])));
    return cellStyle(fillName(own["fo:background-color"]), look(name), borders);
  });
  return { look, cell, isHidden: (name) => properties(name, "table")["table:display"] === "false" };
}

function lookOf(text: Element["attribs"]): Look {
  const raised = Number.parseFloat(text["style:text-position"]?.replace(/^super/, "1").replace(/^sub/, "-1") ?? "");
  return {
    bold: text["fo:font-weight"] === "bold",
    italic: text["fo:font-style"] === "italic",
    underline: (text["style:text-underline-style"] ?? "none") !== "none",
    strike: (text["style:text-line-through-style"] ?? "none") !== "none",
    script: raised ? (raised > 0 ? "sup" : "sub") : undefined,
    colour: textColourName(text["fo:color"]),
    highlight: fillName(text["fo:background-color"]),
  };
}

/** From such as `2.49pt solid #000000`. */
function lineOf(border = "none"): BorderLine {
  const [width = "", pattern = "none", colour] = border.split(" ");
  const points = Number.parseFloat(width) * (width.endsWith("in") ? 72 : width.endsWith("cm") ? 28.35 : 1);
  const weight = points > 2 ? "thick" : points > 1.2 ? "medium" : "thin";
  return { style: pattern === "solid" ? weight : pattern, colour };
}
