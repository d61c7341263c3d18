import { compact } from "es-toolkit";
import { pairs, splitWhere } from "../sequences.js";
import { listIn, markdownTable } from "../table.js";
import { inReadingOrder, isMostlyRightToLeft } from "./bidi.js";
import { withCells } from "./cells.js";
import { blocksOf } from "./columns.js";
import { type Box, median, overlap, spacingOf, widthOf } from "./geometry.js";
import { isFull, isNumber, type Line, type Run, runsOf } from "./lines.js";
import { hasRuleBetween, type Rules, rulesAt } from "./rules.js";
import { type Grid, type GridLine, gridOf, tableAt } from "./tables.js";
import type { Word } from "./words.js";

/** More rules than any table has. They are a map or a chart, and would only cost time. */
const MAX_RULES = 6000;
/** In ems. */
const PARAGRAPH_SPACING = 1.7;

/** What the table as a whole says about where its rows end. */
interface Clues {
  grid: Grid;
  underRule: Set<GridLine>;
  /** Every row has a rule of its own. */
  isRuled: boolean;
  /** It was drawn a cell at a time, so lines whose drawing interleaves are one row. */
  isDrawnByCell: boolean;
  /** In ems, between two rows of numbers. */
  rowSpacing: number;
  header: GridLine[];
}

/** The spacing of two lines, as a part of the spacing of rows. */
const CLOSE = 0.88;
const VERY_CLOSE = 0.75;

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

/** Groups a table's lines into rows: a cell may wrap over several lines, but a heading is a row of its own. */
function rowsOf(grid: Grid, rules: Rules): GridLine[][] {
  const clues = cluesOf(grid, rules);
  return splitWhere(grid.lines, (line, last, row) => !belongsTo(row, last, line, clues));
}

const hasValue = ({ cells }: GridLine): boolean => cells.slice(1).some((cell) => cell && isNumber(cell.text));

function cluesOf(grid: Grid, rules: Rules): Clues {
  const steps = pairs(grid.lines);
  const underRule = new Set(
    steps.filter(([above, line]) => hasRuleBetween(above, line, rules)).map(([, line]) => line),
  );
  const rowSteps = steps.filter(([above, line]) => numbersMeet([above], line));
  const bands = splitWhere(grid.lines, (line) => underRule.has(line));
  const crowded = bands.filter((band) => band.some((line, at) => numbersMeet(band.slice(0, at), line)));
  const isRuled = bands.length >= 3 && crowded.length <= bands.length / 4;
  const tested = rowSteps.length > 0 ? rowSteps : steps;
  const interleaved = tested.filter(([above, line]) => areInterleaved([above], line)).length;
  const firstValue = grid.lines.findIndex((line) => hasValue(line) && line.cells[0]);
  return {
    grid,
    underRule,
    isRuled,
    isDrawnByCell: interleaved <= tested.length * (rowSteps.length > 0 ? 0.5 : 0.9),
    rowSpacing:
      median(rowSteps.map(([above, line]) => spacingOf(above, line))) ||
      Math.max(...steps.map(([above, line]) => spacingOf(above, line))),
    header: firstValue > 0 && firstValue <= 6 ? grid.lines.slice(0, firstValue) : [],
  };
}

function lastIn(row: GridLine[], column: number): Run | undefined {
  return row.findLast(({ cells }) => cells[column])?.cells[column];
}

/** Two values in one column are two rows. A dash or a mark for a missing value counts as one. */
function numbersMeet(row: GridLine[], { cells }: GridLine): boolean {
  const isValue = (run: Run | undefined): boolean =>
    !!run && (isNumber(run.text) || /^(\P{L}{1,3}|n\/?\.?a\.?)$/iu.test(run.text));
  return cells.some((cell, at) => isValue(cell) && isValue(lastIn(row, at)));
}

function areInterleaved(row: GridLine[], { runs }: GridLine): boolean {
  const lastDrawn = Math.max(...row.flatMap((line) => line.runs.map((run) => run.lastDrawn)));
  return runs.some(({ firstDrawn }) => firstDrawn < lastDrawn);
}

/** A cell of a line, under text that its row already has in that column. */
interface Stack {
  above: Run;
  below: Run;
  column: number;
}

function belongsTo(row: GridLine[], last: GridLine, line: GridLine, clues: Clues): boolean {
  const spacing = spacingOf(last, line);
  if (clues.underRule.has(line) || numbersMeet(row, line) || spacing > (clues.isRuled ? 3 : 1.7)) return false;
  const stacks = line.cells.flatMap((below, column) => {
    const above = lastIn(row, column);
    return below && above ? [{ above, below, column }] : [];
  });
  const isSpanning = (run: Run): boolean => clues.grid.columns.filter((column) => overlap(run, column) > 0).length > 1;
  if (stacks.some(({ above, column }) => column > 0 && isSpanning(above))) return false;
  const isDrawnWithRow = clues.isDrawnByCell && areInterleaved(row, line);
  if (stacks.length === 0) return spacing < 0.9 || clues.isRuled || isDrawnWithRow;
  if (isDrawnWithRow && stacks.every(({ above, below }) => below.firstDrawn === above.lastDrawn + 1)) return true;
  if (row.some(hasValue) && startsNextLabel(line, clues)) return false;
  const isHeader = clues.header.includes(line) && line.cells.slice(1).some(Boolean);
  const closeness = clues.isRuled ? 0 : spacing / clues.rowSpacing;
  if (!isHeader && closeness >= CLOSE && [last, line].every(({ cells }) => cells.every(Boolean))) return false;
  return stacks.every((stack) => (isHeader && stack.column > 0) || wraps(stack, closeness, clues));
}

/** A label whose values stand on its last line. */
function startsNextLabel(line: GridLine, { grid, underRule }: Clues): boolean {
  const next = grid.lines[grid.lines.indexOf(line) + 1];
  if (!next || underRule.has(next) || !hasValue(next)) return false;
  return /^\p{Lu}/u.test(line.cells[0]?.text ?? "") && /^[\p{Ll}(]/u.test(next.cells[0]?.text ?? "");
}

/** The text of a cell goes on in the line below. A line that starts with a capital is more likely a heading. */
function wraps({ above, below, column }: Stack, closeness: number, { grid, isRuled }: Clues): boolean {
  if (above.isBold !== below.isBold || Math.abs(above.size - below.size) > 1 || above.text.endsWith(":")) return false;
  const width = widthOf(grid.columns[column] ?? above);
  const goesOn = /^[\p{Ll}(&]/u.test(below.text) || /([-,/&]| (of|and|or|the|for|in|to|with))$/.test(above.text);
  if (goesOn) return closeness < CLOSE || (!isNumber(above.text) && widthOf(above) > width * 0.5);
  const isLong = isRuled || widthOf(above) > above.size * 5;
  return closeness < VERY_CLOSE && isLong && !isNumber(above.text) && isFull(above, below, width);
}
