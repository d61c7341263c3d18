import { oneLine } from "../../core/text/terminal-text.js";
import type { Fact } from "../../green/analysis/wording.js";

/** Columns as wide as their widest cell. A cell is one line, so an agent's text cannot pose as a row. */
export function columns(rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map((cell) => oneLine(cell, 400)));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, widthOf(cell));
  }
  const padded = (cell: string, at: number): string => cell + " ".repeat((widths[at] ?? 0) - widthOf(cell));
  return cells.map((row) => row.map(padded).join("  ").trimEnd()).join("\n");
}

/** Ideographs and emoji take two cells of a terminal, and combining marks none. */
function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  const wide = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\uff01-\uff60]/gu;
  return [...text.replace(/\p{M}/gu, "").replace(wide, "..")].length;
}

export function factList(facts: readonly Fact[]): string {
  return columns(facts.map(([name, value]) => [`${name}:`, value]));
}

/** The parts that have something to say, with an empty line between them. */
export function paragraphs(...parts: (string | false | null)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

export function caveatsView(caveats: readonly string[]): string | false {
  return caveats.length > 0 && `Caveats:\n${caveats.map((caveat) => `  - ${wrapped(caveat, 4)}`).join("\n")}`;
}

export function indent(text: string, margin = "  "): string {
  return text.replace(/^(?=.)/gm, margin);
}

export const PAGE_WIDTH = 110;

/** Breaks text between words, for a place that starts `margin` columns in. */
export function wrapped(text: string, margin: number): string {
  const line = new RegExp(`\\S.{0,${PAGE_WIDTH - margin - 1}}(?= |$)|\\S+`, "g");
  return (text.replace(/\s+/g, " ").match(line) ?? []).join(`\n${" ".repeat(margin)}`);
}
