import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { splitWhere } from "../../documents/sequences.js";
import type { Span } from "../../green/analysis/gold.js";
import { countText } from "../../green/analysis/wording.js";
import { TableFrame } from "./parts.js";

export interface Marks {
  /** A global pattern. */
  search: RegExp | undefined;
  gold?: ((text: string) => Span[]) | undefined;
}

const MAX_MARKS = 200;
const CHARS_PER_LINE = 90;
const TABLE_ROW = /^\s*\|.*\|\s*$/;
const TABLE_RULE = /^\s*\|(\s*:?-+:?\s*\|)+\s*$/;

export function marked(text: string, { search, gold }: Marks): ComponentChildren[] {
  const found = search ? [...text.matchAll(search)].map(({ index, 0: hit }): Span => [index, index + hit.length]) : [];
  const ofKind = (spans: Span[], kind: string): [...Span, string][] =>
    spans.slice(0, MAX_MARKS).map((span) => [...span, kind]);
  const spans = [...ofKind(found, "found"), ...ofKind(gold?.(text) ?? [], "gold")];
  const pieces: ComponentChildren[] = [];
  let done = 0;
  for (const [start, end, kind] of spans.sort(([a], [b]) => a - b)) {
    if (start < done) continue;
    pieces.push(text.slice(done, start), <mark class={`is-${kind}`}>{text.slice(start, end)}</mark>);
    done = end;
  }
  return [...pieces, text.slice(done)];
}

/** Text as it is, but for Markdown tables, which is how the tools write sheets and a page's tables. */
function richText(text: string, marks: Marks): VNode[] {
  const isRow = (line: string): boolean => TABLE_ROW.test(line);
  return splitWhere(text.split("\n"), (line, last) => isRow(line) !== isRow(last)).map((lines) =>
    lines.length > 1 && lines.every(isRow) ? tableOf(lines, marks) : <div>{marked(lines.join("\n"), marks)}</div>,
  );
}

function tableOf(lines: string[], marks: Marks): VNode {
  const rows = lines.map((line, at) => {
    const Cell = TABLE_RULE.test(lines[at + 1] ?? "") ? "th" : "td";
    const inner = line.trim().slice(1, -1);
    const texts = inner.split(/(?<!\\)\|/).map((cell) => cell.trim().replaceAll("\\|", "|").replaceAll("<br>", "\n"));
    const cells = texts.map((text) => <Cell>{marked(text, marks)}</Cell>);
    return !TABLE_RULE.test(line) && <tr>{cells}</tr>;
  });
  return <TableFrame kind="grid">{rows}</TableFrame>;
}

export function Disclosure({ title, text, search }: { title: string; text: string; search: Marks["search"] }): VNode {
  const [isFound] = useState(() => search && text.search(search) >= 0);
  return (
    <details open={isFound}>
      <summary>{title}</summary>
      <div class="prose">{marked(text, { search })}</div>
    </details>
  );
}

interface FoldedProps {
  text: string;
  kind: string;
  lines: number;
  marks: Marks;
}

/** A text of more than `lines` lines shows a passage, and is built whole only when it is unfolded. */
export function Folded({ text, kind, lines, marks }: FoldedProps): VNode {
  const [isOpen, setOpen] = useState(() => marks.search !== undefined && text.search(marks.search) >= 0);
  if (lines > 0 && text.length <= 1.5 * lines * CHARS_PER_LINE && text.split("\n").length <= 1.5 * lines)
    return <div class={kind}>{richText(text, marks)}</div>;
  return (
    <details class={`folded ${kind}`} open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {!isOpen && lines > 0 && <div class="preview">{richText(passage(text, lines, marks), marks)}</div>}
        <span class="unfold">
          {isOpen ? "Hide" : "Show all"} {countText(text.length)} characters
        </span>
      </summary>
      {isOpen && <div class="whole">{richText(text, marks)}</div>}
    </details>
  );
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
