import { joinSpans, type Look } from "../formatting/spans.js";
import { child, children, parseXml, textOf } from "../xml.js";
import { type CellStyle, cellStyle } from "./cell-style.js";
import type { Styles } from "./xlsx-styles.js";

/** Plain, or in runs that look different. A run without a look has its cell's. */
export type CellText = string | { text: string; look: Look | undefined }[];

const SHARED_STRING = /<(?:\w+:)?si\b[^>]*?(?:\/>|>([\s\S]*?)<\/(?:\w+:)?si>)/g;
const TEXT_RUN = /<(?:\w+:)?t(?:\s[^>]*)?>([^<]*)/g;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

export function sharedStrings(xml: string, styles: Styles): CellText[] {
  return Array.from(xml.matchAll(SHARED_STRING), (match) => richText(match[1] ?? "", styles));
}

/** The runs of a string, without the phonetic guides of Japanese. */
export function richText(xml: string, { lookOf }: Styles): CellText {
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
export function runsText(runs: Exclude<CellText, string>, style: CellStyle | undefined): string {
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
