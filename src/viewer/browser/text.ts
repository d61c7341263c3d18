import type { Span } from "../../green/analysis/gold.js";
import { append, type Child, element } from "./dom.js";

/** What to mark in a text. */
export interface Marks {
  /** A global pattern. */
  search: RegExp | undefined;
  gold?: ((text: string) => Span[]) | undefined;
}

const MAX_MARKS = 200;
const CHARS_PER_LINE = 90;
const TABLE_ROW = /^\s*\|.*\|\s*$/;
const TABLE_RULE = /^\s*\|(\s*:?-+:?\s*\|)+\s*$/;

export function marked(text: string, { search, gold }: Marks): Child[] {
  const found = search ? [...text.matchAll(search)].map(({ index, 0: hit }): Span => [index, index + hit.length]) : [];
  const spans = [
    ...found.slice(0, MAX_MARKS).map((span) => ({ span, kind: "found" })),
    ...(gold?.(text) ?? []).slice(0, MAX_MARKS).map((span) => ({ span, kind: "gold" })),
  ].sort((a, b) => a.span[0] - b.span[0]);
  const pieces: Child[] = [];
  let done = 0;
  for (const {
    span: [start, end],
    kind,
  } of spans) {
    if (start < done) continue;
    pieces.push(text.slice(done, start), element("mark", `is-${kind}`, text.slice(start, end)));
    done = end;
  }
  return [...pieces, text.slice(done)];
}

/** Text as it is, but for Markdown tables, which is how the tools write sheets and a page's tables. */
export function richText(text: string, marks: Marks): Child[] {
  const lines = text.split("\n");
  const pieces: Child[] = [];
  for (let start = 0, end = 0; start < lines.length; start = end) {
    const isRow = (at: number): boolean => TABLE_ROW.test(lines[at] ?? "");
    for (end = start + 1; end < lines.length && isRow(end) === isRow(start); ) end++;
    const block = lines.slice(start, end);
    pieces.push(
      isRow(start) && block.length > 1 ? tableOf(block, marks) : element("div", "", marked(block.join("\n"), marks)),
    );
  }
  return pieces;
}

function tableOf(lines: string[], marks: Marks): HTMLElement {
  const rows = lines.flatMap((line, at) => {
    if (TABLE_RULE.test(line)) return [];
    const tag = TABLE_RULE.test(lines[at + 1] ?? "") ? "th" : "td";
    const cells = line
      .trim()
      .slice(1, -1)
      .split(/(?<!\\)\|/);
    const texts = cells.map((cell) => cell.trim().replaceAll("\\|", "|").replaceAll("<br>", "\n"));
    return [
      element(
        "tr",
        "",
        texts.map((cell) => element(tag, "", marked(cell, marks))),
      ),
    ];
  });
  return element("div", "scroll", element("table", "grid", element("tbody", "", rows)));
}

/** A text of more than `lines` lines shows a passage, and is built whole only when it is unfolded. */
export function folded(text: string, kind: string, lines: number, marks: Marks): HTMLElement {
  const maxChars = lines * CHARS_PER_LINE;
  if (lines > 0 && text.length <= 1.5 * maxChars && text.split("\n").length <= 1.5 * lines) {
    return element("div", kind, richText(text, marks));
  }
  const preview = element("div", "preview", lines > 0 && richText(passage(text, lines, marks), marks));
  const label = element("span", "unfold", `${text.length.toLocaleString("en")} characters`);
  const whole = element("div", "whole");
  const details = element("details", `folded ${kind}`, element("summary", "", preview, label), whole);
  const fill = (): void => void (whole.hasChildNodes() || append(whole, richText(text, marks)));
  details.addEventListener("toggle", fill);
  details.open = marks.search !== undefined && text.search(marks.search) >= 0;
  if (details.open) fill();
  return details;
}

/** The first lines, or those around the gold. */
function passage(text: string, lines: number, { gold }: Marks): string {
  const maxChars = lines * CHARS_PER_LINE;
  const linesFrom = (start: number): string =>
    text
      .slice(start, start + maxChars)
      .split("\n")
      .slice(0, lines)
      .join("\n");
  const [start = 0, end = 0] = gold?.(text)[0] ?? [];
  if (end <= linesFrom(0).length) return linesFrom(0);
  const lineBefore = text.lastIndexOf("\n", text.lastIndexOf("\n", start) - 1) + 1;
  const from = Math.max(lineBefore, start - 2 * CHARS_PER_LINE);
  return ["…", ...(from === lineBefore ? headerAbove(text, from) : []), linesFrom(from)].join("\n");
}

/** The header and rule of the table in whose body the line at `start` stands, if any. */
function headerAbove(text: string, start: number): string[] {
  const above = text.slice(0, start).split("\n").slice(0, -1);
  const rows = above.slice(above.findLastIndex((line) => !TABLE_ROW.test(line)) + 1);
  return TABLE_RULE.test(rows[1] ?? "") ? rows.slice(0, 2) : [];
}
