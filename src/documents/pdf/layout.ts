import { compact } from "es-toolkit";
import { pairs } from "../sequences.js";
import { listIn, markdownTable } from "../table.js";
import { inReadingOrder, isMostlyRightToLeft } from "./bidi.js";
import { withCells } from "./cells.js";
import { blocksOf } from "./columns.js";
import { type Box, median } from "./geometry.js";
import { type Line, type Run, runsOf, spacingOf } from "./lines.js";
import { rowsOf } from "./rows.js";
import { type Rules, rulesAt } from "./rules.js";
import { type GridLine, gridOf, tableAt } from "./tables.js";
import type { Word } from "./words.js";

/** More rules than any table has. They are a map or a chart, and would only cost time. */
const MAX_RULES = 6000;
/** In ems. */
const PARAGRAPH_SPACING = 1.7;

/** A page's text in reading order: top to bottom, a column of prose at a time, with tables as rows. */
export function layOut(words: Word[], ruled: Box[]): string {
  // Text in each direction is laid out on its own, as if the page were turned to suit it.
  const angles = [...new Set(words.map(({ angle }) => angle))];
  return angles
    .map((angle) => ({ angle, group: words.filter((word) => word.angle === angle) }))
    .sort((one, other) => other.group.length - one.group.length)
    .flatMap(({ angle, group }) => {
      const rules = rulesAt(angle, ruled.length > MAX_RULES ? [] : ruled);
      return blocksOf(runsOf(group), rules).map((lines) => blockToMarkdown(withCells(lines, rules), rules));
    })
    .join("\n\n");
}

function blockToMarkdown(lines: Line[], rules: Rules): string {
  const isRtl = isMostlyRightToLeft(lines.flatMap(({ runs }) => runs));
  const textOf = (run: Run | undefined): string => inReadingOrder(run?.text ?? "", isRtl);
  const inOrder = (texts: string[]): string[] => (isRtl ? texts.toReversed() : texts);
  const usualSpacing = median(pairs(lines).map(([above, line]) => spacingOf(above, line)));
  const paragraphSpacing =
    lines.length > 4 && usualSpacing < 2.6 ? Math.max(PARAGRAPH_SPACING, usualSpacing * 1.1) : PARAGRAPH_SPACING;
  let markdown = "";
  for (let at = 0; at < lines.length; ) {
    const [line, above] = [lines[at] as Line, lines[at - 1]];
    const table = tableAt(lines, at, rules);
    const rows = table.length > 0 ? cellTexts(table, rules, textOf) : [];
    if (rows.length > 0) markdown += `\n${listIn(rows) ?? markdownTable(rows.map(inOrder))}\n\n`;
    else {
      const startsParagraph = above && spacingOf(above, line) > paragraphSpacing;
      markdown += `${startsParagraph ? "\n" : ""}${inOrder(line.runs.map(textOf)).join("   ")}\n`;
    }
    at += rows.length > 0 ? table.length : 1;
  }
  return markdown.replace(/\n{3,}/g, "\n\n").trim();
}

function cellTexts(table: Line[], rules: Rules, textOf: (run: Run | undefined) => string): string[][] {
  const grid = gridOf(table, rules);
  // Justified prose between the rules of a page's columns looks like a table until its spaces are closed.
  if (grid.columns.length < 2) return [];
  const cellText = (row: GridLine[], at: number): string =>
    compact(row.map(({ cells }) => textOf(cells[at]))).join(" ");
  return rowsOf(grid, rules).map((row) => grid.columns.map((_, at) => cellText(row, at)));
}
