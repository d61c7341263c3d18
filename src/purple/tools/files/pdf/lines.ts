import { markdownTable } from "../table.js";

/** A piece of text with no wide gap in it. Distances are in points, and `baseline` grows down the page. */
export interface Run {
  text: string;
  left: number;
  right: number;
  baseline: number;
  size: number;
  /** When it was drawn. */
  order: number;
}

// Gaps, as parts of the font's size.
const wordGap = 0.12;
const cellGap = 0.75;
const wrappedLineGap = 1.4;
const paragraphGap = 1.7;
const listMark = /^([•◦▪‣●○■]|\(?\w{1,2}[.)])$/;

/** Lines from the top, each with its runs from the left. */
export function linesOf(runs: Run[]): Run[][] {
  const lines: { tallest: Run; runs: Run[] }[] = [];
  for (const run of joinNeighbours(runs.toSorted((a, b) => a.order - b.order)).sort(
    (a, b) => a.baseline - b.baseline,
  )) {
    const line = lines.at(-1);
    if (line && isLevel(line.tallest, run)) {
      line.runs.push(run);
      if (run.size > line.tallest.size) line.tallest = run;
    } else lines.push({ tallest: run, runs: [run] });
  }
  return lines.map((line) => joinNeighbours(line.runs.sort((a, b) => a.left - b.left)));
}

function isLevel(one: Run, other: Run): boolean {
  return Math.abs(one.baseline - other.baseline) <= Math.max(one.size, other.size) * 0.5;
}

function joinNeighbours(runs: Run[]): Run[] {
  const joined: Run[] = [];
  for (const run of runs) {
    const last = joined.at(-1);
    const gap = last ? (run.left - last.right) / Math.max(last.size, run.size) : Infinity;
    // Some writers make bold by drawing the same text twice.
    if (last?.text === run.text && Math.abs(run.left - last.left) < 0.5 && isLevel(last, run)) continue;
    if (last && isLevel(last, run) && gap > -0.8 && gap < (listMark.test(last.text) ? 2 : cellGap)) {
      last.text += (gap > wordGap ? " " : "") + raisedOrNot(run, last);
      last.right = Math.max(last.right, run.right);
      if (run.size > last.size) Object.assign(last, { size: run.size, baseline: run.baseline });
    } else joined.push({ ...run });
  }
  return joined;
}

function raisedOrNot(run: Run, before: Run): string {
  const isRaised = run.size < before.size * 0.85 && before.baseline - run.baseline > before.size * 0.2;
  return isRaised ? `<sup>${run.text}</sup>` : run.text;
}

function gapAbove(lines: Run[][], index: number): number {
  const [above, here] = [lines[index - 1]?.[0], lines[index]?.[0]];
  return above && here ? (here.baseline - above.baseline) / Math.min(above.size, here.size) : 0;
}

export function linesToMarkdown(lines: Run[][]): string {
  let markdown = "";
  for (let at = 0; at < lines.length; ) {
    const rows = tableAt(lines, at);
    if (rows.length > 1) markdown += `\n${markdownTable(cellsOf(rows))}\n\n`;
    else
      markdown += `${gapAbove(lines, at) > paragraphGap ? "\n" : ""}${lines[at]?.map(({ text }) => text).join("   ")}\n`;
    at += Math.max(rows.length, 1);
  }
  return markdown.replace(/\n{3,}/g, "\n\n").trim();
}

/** The lines from here on that have several runs, with the lines of wrapped cells among them. */
function tableAt(lines: Run[][], start: number): Run[][] {
  const rows: Run[][] = [];
  for (const [offset, line] of lines.slice(start).entries()) {
    const gap = gapAbove(lines, start + offset);
    const isClose = Math.min(gap, gapAbove(lines, start + offset + 1) || gap) < wrappedLineGap;
    const isWrapped =
      isClose &&
      overlapping(
        line[0],
        rows.findLast((row) => row.length > 1),
      ) === 1;
    if ((offset > 0 && gap > 4) || (line.length < 2 && !isWrapped)) break;
    rows.push(line);
  }
  return rows.filter((row) => row.length > 1).length > 1 ? rows : [];
}

function overlap(one: Run, other: Run): number {
  return Math.min(one.right, other.right) - Math.max(one.left, other.left);
}

function overlapping(run: Run | undefined, row: Run[] = []): number {
  return row.filter((other) => run && overlap(run, other) > 0).length;
}

/** The fullest rows set the columns, so that an empty cell keeps its place. */
function columnsOf(rows: Run[][]): Run[] {
  const columns: Run[] = [];
  for (const run of rows.toSorted((a, b) => b.length - a.length).flat()) {
    const [column, ...more] = columns.filter((other) => overlap(run, other) > 0);
    if (!column) columns.push({ ...run });
    else if (more.length === 0)
      Object.assign(column, { left: Math.min(column.left, run.left), right: Math.max(column.right, run.right) });
  }
  return withoutSplitColumns(
    columns.sort((a, b) => a.left - b.left),
    rows,
  );
}

/** A heading set left above numbers set right overlaps none of them, yet they are one column. */
function withoutSplitColumns(columns: Run[], rows: Run[][]): Run[] {
  const widest = rows.reduce((most, row) => Math.max(most, row.length), 0);
  const isUsed = (column: Run, row: Run[]): boolean => overlapping(column, row) > 0;
  const kept: Run[] = [];
  let spare = columns.length - widest;
  for (const column of columns) {
    const last = kept.at(-1);
    if (last && spare > 0 && !rows.some((row) => isUsed(last, row) && isUsed(column, row))) {
      last.right = column.right;
      spare--;
    } else kept.push(column);
  }
  return kept;
}

function cellsOf(rows: Run[][]): string[][] {
  const columns = columnsOf(rows);
  const rowGap = Math.max(...rows.map((_, index) => gapAbove(rows, index)));
  const table: string[][] = [];
  let drawn: Run[] = [];
  for (const [index, row] of rows.entries()) {
    const cells = columns.map(() => "");
    for (const run of row) {
      const overlaps = columns.map((column) => overlap(run, column));
      const at = overlaps.indexOf(Math.max(...overlaps));
      cells[at] = `${cells[at]} ${run.text}`.trim();
    }
    const above = table.at(-1);
    const isClose = gapAbove(rows, index) < Math.min(wrappedLineGap, rowGap * 0.87);
    if (above && isClose && areDrawnTogether(drawn, row) && areOneRow(above, cells)) {
      drawn.push(...row);
      table[table.length - 1] = cells.map((text, at) => `${above[at]} ${text}`.trim());
    } else {
      drawn = [...row];
      table.push(cells);
    }
  }
  return table;
}

/** Tables are drawn a cell at a time, so a wrapped cell's next line comes before its row is done, or right after it. */
function areDrawnTogether(above: Run[], below: Run[]): boolean {
  const last = above.reduce((one, other) => (other.order > one.order ? other : one));
  const next = below.reduce((one, other) => (other.order < one.order ? other : one));
  return next.order < last.order || overlap(last, next) > 0;
}

/** Two close lines are one row with wrapped cells only if they leave room for each other, and no two numbers meet. */
function areOneRow(above: string[], below: string[]): boolean {
  const filled = (cells: string[]): number => cells.filter(Boolean).length;
  const hasLetters = (text = ""): boolean => /\p{L}/u.test(text);
  if (above.some((text, at) => text && below[at] && !hasLetters(text) && !hasLetters(below[at]))) return false;
  return Math.min(filled(above), filled(below)) === 1 || !(above[0] && below[0]);
}
