import { pairs, splitWhere } from "../sequences.js";
import { gapBetween, overlap, type Span, spacingOf, spanOf, widthOf } from "./geometry.js";
import { isNumber, isWordy, type Line, type Run, runOf, runsOn } from "./lines.js";
import { isInGrid, type Rules, rulesAcross, sharesRule } from "./rules.js";
import type { Word } from "./words.js";

/** One line of a table: for each column, its text there. */
export interface GridLine extends Line {
  cells: (Run | undefined)[];
}

export interface Grid {
  columns: Span[];
  lines: GridLine[];
}

const MAX_ROW_SPACING = 4.5;
const CAPTION = /^(table|figure|exhibit|source|notes?)\b\s*[\dA-Z.:]/i;
const YEAR = /^(19|20)\d\d(\W{0,3}|<sup>.*)$/;

const isRow = ({ runs }: Line): boolean => runs.length > 1;
const hasValue = ({ runs }: Line): boolean => runs.slice(1).some(({ text }) => isNumber(text));

/** The lines of the table that starts at `start`, or none. Lines of one cell belong to it only if they keep to its columns. */
export function tableAt(lines: Line[], start: number, rules: Rules): Line[] {
  const table: Line[] = [];
  const first = lines[start];
  if (!first || !(isRow(first) || opensGrid(lines, start, rules))) return [];
  for (let at = start; at < lines.length; ) {
    const next = lines.findIndex((line, index) => index >= at && isRow(line));
    const between = lines.slice(at, next < 0 ? undefined : next);
    const row = lines[next];
    if (!row || !(table.length === 0 || continues(table, between, row, rules))) {
      table.push(...wrappedEnd(table, between, rules));
      break;
    }
    table.push(...between, row);
    at = next + 1;
  }
  return table.filter(isRow).length > 1 && !isParagraph(table, rules) ? table : [];
}

/** Wide spaces in a paragraph may line up by chance, above all in a typewriter's font. */
function isParagraph(lines: Line[], rules: Rules): boolean {
  const hasWideGap = ({ runs }: Line): boolean => pairs(runs).some(([last, run]) => gapBetween(last, run) > 2);
  if (lines.some((line) => hasWideGap(line) || hasValue(line) || isInGrid(line, rules))) return false;
  const whole = lines.map(({ runs }) => runOf(runs.flatMap(({ words }) => words)));
  const width = widthOf(spanOf(whole));
  const wrapped = pairs(whole).filter(([line, next]) => isWordy(line) && runsOn(line, next, width));
  return lines.filter(isRow).length <= 3 && wrapped.length * 2 >= lines.length - 1;
}

function opensGrid(lines: Line[], start: number, rules: Rules): boolean {
  const ahead = lines.slice(start, start + 5);
  const row = ahead.findIndex(isRow);
  return row > 0 && ahead.slice(0, row).every((line) => isInGrid(line, rules));
}

function fullestRow(table: Line[]): Line {
  return table.slice(-12).reduce((one, other) => (other.runs.length >= one.runs.length ? other : one));
}

function columnsUnder(line: Span, row: Line): number {
  return row.runs.filter((run) => overlap(line, run) > 0).length;
}

function continues(table: Line[], between: Line[], row: Line, rules: Rules): boolean {
  const last = table.at(-1) as Line;
  const chain = [last, ...between, row];
  if (chain.every((line) => isInGrid(line, rules)) && sharesRule(last, row, rules)) return true;
  const hasSpacingOver = (ems: number): boolean => pairs(chain).some(([above, line]) => spacingOf(above, line) > ems);
  if (between.length > 8 || hasSpacingOver(MAX_ROW_SPACING)) return false;
  if (isHeadOf(table, between, row)) return true;
  const model = fullestRow(table);
  const isNewHeader = table.some(hasValue) && !hasValue(row);
  if (between.length === 0)
    return spacingOf(last, row) <= 2.5 || !(isNewHeader || (table.length > 1 && !fits(row, model)));
  const isForeign = (line: Line): boolean =>
    line.size > model.size * 1.15 ||
    CAPTION.test(line.runs[0]?.text ?? "") ||
    (line.left < (model.runs[0]?.right ?? 0) && columnsUnder(line, model) > 1 && columnsUnder(line, row) > 1);
  return !between.some(isForeign) && !(hasSpacingOver(2) && (isNewHeader || !fits(row, model)));
}

/** Lines that name columns, such as a filing's years, stay with the values under them, whatever subheading comes between. */
function isHeadOf(table: Line[], between: Line[], row: Line): boolean {
  const isAmount = ({ text }: Run): boolean => isNumber(text) && !YEAR.test(text);
  const names = table.findLast(isRow);
  const values = row.runs.slice(1).filter(isAmount);
  if (!names || table.some(({ runs }) => runs.some(isAmount)) || between.length > 3 || values.length < 2) return false;
  const isNamed = (value: Run): boolean => names.runs.some((name) => overlap(name, value) > -value.size);
  const isSubheading = (line: Line): boolean =>
    line.right < (values[0] as Run).right && !CAPTION.test(line.runs[0]?.text ?? "");
  return table.length <= 5 && values.every(isNamed) && between.every(isSubheading);
}

/** Two rows of one table have their gaps in the same places. */
function fits(row: Line, model: Line): boolean {
  const straddles = (one: Line, other: Line): number => one.runs.filter((run) => columnsUnder(run, other) > 1).length;
  return straddles(row, model) + straddles(model, row) <= Math.min(row.runs.length, model.runs.length) / 3;
}

/** The lines after a table's last row that finish its cells. */
function wrappedEnd(table: Line[], after: Line[], rules: Rules): Line[] {
  const row = table.at(-1) as Line;
  const end = after.findIndex((line, at) => {
    if (isInGrid(line, rules) && sharesRule(row, line, rules)) return false;
    const goesOn = line.left > (row.runs[0]?.right ?? 0) || /^[\p{Ll}(]/u.test(line.runs[0]?.text ?? "");
    const isClose = spacingOf(after[at - 1] ?? row, line) < 1.45;
    return !(isClose && goesOn && columnsUnder(line, row) === 1 && Math.abs(line.size / row.size - 1) < 0.1);
  });
  return after.slice(0, end < 0 ? undefined : end);
}

export function gridOf(table: Line[], rules: Rules): Grid {
  const lines = withJustifiedCellsJoined(table, rules);
  const rough = columnsOf(lines);
  const split = lines.map((line) => ({ ...line, runs: line.runs.flatMap((run) => splitAtColumns(run, rough, line)) }));
  const columns = withoutSplitColumns(columnsOf(split), split);
  return { columns, lines: split.map((line) => ({ ...line, cells: cellsOf(line, columns) })) };
}

/** A narrow cell of justified text has wide spaces. They are told from gaps by the rules, and by not lining up. */
function withJustifiedCellsJoined(lines: Line[], rules: Rules): Line[] {
  const all = lines.flatMap(({ runs }) => runs);
  const isInColumn = (run: Run): boolean => {
    const others = all.filter(({ text }) => text !== run.text);
    const starts = others.filter(({ left }) => Math.abs(left - run.left) < 0.5);
    const centred = others.filter(({ left, right }) => Math.abs(left + right - run.left - run.right) < 1);
    return (
      starts.length > 1 || centred.length > 1 || others.some((other) => isNumber(other.text) && overlap(run, other) > 0)
    );
  };
  return lines.map((line) => {
    if (!isInGrid(line, rules)) return line;
    const across = rulesAcross(line, rules);
    const isSpace = (run: Run, last: Run): boolean =>
      !!run.words[0]?.followsSpace &&
      run.firstDrawn === last.lastDrawn + 1 &&
      !isNumber(run.text) &&
      !across.some(({ left }) => left > last.right - 1 && left < run.left + 1) &&
      !isInColumn(run);
    const cells = splitWhere(line.runs, (run, last) => !isSpace(run, last));
    return { ...line, runs: cells.map((runs) => runOf(runs.flatMap(({ words }) => words))) };
  });
}

/** The rows with the most numbers set the columns, so that an empty cell keeps its place. */
function columnsOf(lines: Line[]): Span[] {
  const weight = ({ runs }: Line): number => runs.length + runs.filter(({ text }) => isNumber(text)).length;
  const columns: Span[] = [];
  for (const { runs } of lines.filter(isRow).sort((a, b) => weight(b) - weight(a))) {
    for (const run of runs) {
      const [column, ...more] = columns.filter((other) => overlap(run, other) > 0);
      if (!column) columns.push({ left: run.left, right: run.right });
      else if (more.length === 0) widenOrDivide(columns, column, run, runs);
    }
  }
  return columns.sort((a, b) => a.left - b.left);
}

function widenOrDivide(columns: Span[], column: Span, run: Run, row: Run[]): void {
  const rival = row.find((other) => other.left > run.left && overlap(other, column) > 0);
  const isOnlyHere = (other: Run): boolean => columns.every((each) => each === column || overlap(other, each) <= 0);
  if (rival && isOnlyHere(rival)) {
    columns.push({ left: rival.left, right: Math.max(column.right, rival.right) });
    Object.assign(column, { left: Math.min(column.left, run.left), right: run.right });
  } else Object.assign(column, spanOf([column, run]));
}

/** Text that lies over several columns is cut where a space falls between two of them, unless it is a heading over all. */
function splitAtColumns(run: Run, columns: Span[], line: Line): Run[] {
  const under = columns.filter((column) => overlap(run, column) > 0);
  if (under.length < 2) return [run];
  const indexOf = (word: Word): number => nearest(word, under);
  const isCut = (word: Word, last: Word): boolean => indexOf(word) !== indexOf(last) && gapBetween(last, word) > 0.1;
  const parts = splitWhere(run.words, isCut).map(runOf);
  const keepsToColumn = (part: Run): boolean => under.filter((column) => overlap(part, column) > 0).length === 1;
  const isAligned = (part: Run): boolean => {
    const { left, right } = under[nearest(part, under)] as Span;
    const offsets = [part.left - left, part.right - right, (part.left + part.right - left - right) / 2];
    return offsets.some((offset) => Math.abs(offset) < 1.5);
  };
  const areValues =
    parts.slice(1).every(({ text }) => isNumber(text)) && (isRow(line) || parts.slice(1).every(isAligned));
  const areApart = pairs(parts).every(([last, part]) => gapBetween(last, part) > 0.45);
  const areCells = areValues || areApart || (isRow(line) && parts.every(isAligned));
  return areCells && parts.every(keepsToColumn) ? parts : [run];
}

/** A heading set left above numbers set right overlaps none of them, yet they are one column. */
function withoutSplitColumns(columns: Span[], lines: Line[]): Span[] {
  const usersOf = (column: Span): Line[] => lines.filter((line) => columnsUnder(column, line) > 0);
  const widest = lines.reduce((most, { runs }) => Math.max(most, runs.length), 0);
  const kept = columns.map((column) => ({ ...column, users: usersOf(column) }));
  while (kept.length > widest) {
    const gaps = pairs(kept).map(([last, column]) =>
      column.users.some((line) => last.users.includes(line)) ? Infinity : column.left - last.right,
    );
    const least = Math.min(...gaps);
    if (least === Infinity) break;
    const both = kept.slice(gaps.indexOf(least), gaps.indexOf(least) + 2);
    kept.splice(gaps.indexOf(least), 2, { ...spanOf(both), users: both.flatMap((column) => column.users) });
  }
  return kept;
}

function nearest(span: Span, columns: Span[]): number {
  const overlaps = columns.map((column) => overlap(span, column));
  return overlaps.indexOf(Math.max(...overlaps));
}

/** Text over several columns goes in the first of them. */
function cellsOf({ runs }: Line, columns: Span[]): (Run | undefined)[] {
  const cells: (Run | undefined)[] = columns.map(() => undefined);
  for (const run of runs) {
    const covered = columns.findIndex((column, at) => !cells[at] && overlap(run, column) > widthOf(column) / 2);
    const at = covered < 0 ? nearest(run, columns) : covered;
    cells[at] = runOf([...(cells[at]?.words ?? []), ...run.words]);
  }
  return cells;
}
