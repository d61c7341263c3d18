import { frequencies, pairs, splitWhere } from "../sequences.js";
import { isMostlyRightToLeft } from "./bidi.js";
import { gapBetween, isLevel, spacingOf, spanOf, widthOf } from "./geometry.js";
import { isNumber, isWordy, type Line, linesOf, type Run, runOf, runsOn } from "./lines.js";
import { type GridRule, gridRulesAcross, type Rules } from "./rules.js";

/** Consecutive lines that leave a strip around `x` blank. */
interface Gutter {
  x: number;
  lines: Line[];
}

/** Bounds the work on a page of scattered labels, such as a map. */
const MAX_DEPTH = 12;
const MAX_CANDIDATES = 80;

/** Cuts a page into blocks to read one after another, so that no block holds two columns of prose. */
export function blocksOf(runs: Run[], rules: Rules, depth = 0): Line[][] {
  const lines = linesOf(runs);
  const gutter = depth < MAX_DEPTH ? tallestGutter(lines, rules) : undefined;
  if (!gutter) return lines.length > 0 ? [lines] : [];
  const start = lines.indexOf(gutter.lines[0] as Line);
  const columns = sidesOf(gutter);
  if (isMostlyRightToLeft(columns.flat())) columns.reverse();
  const [above, below] = [lines.slice(0, start), lines.slice(start + gutter.lines.length)];
  return [runsIn(above), ...columns, runsIn(below)].flatMap((part) => blocksOf(part, rules, depth + 1));
}

function runsIn(lines: Line[]): Run[] {
  return lines.flatMap(({ runs }) => runs);
}

function sidesOf({ x, lines }: Gutter): [Run[], Run[]] {
  const runs = runsIn(lines);
  return [runs.filter(({ left }) => left < x), runs.filter(({ left }) => left >= x)];
}

function tallestGutter(lines: Line[], rules: Rules): Gutter | undefined {
  const grid = new Map(lines.map((line) => [line, gridRulesAcross(line, rules)]));
  const open = candidates(lines).flatMap((x) =>
    stretches(lines, x, (line) => !isCrossed(line, x, grid.get(line) ?? [])),
  );
  const drawnApart = open.flatMap(({ x, lines }) => stretches(lines, x, (line) => !isDrawnAcross(line, x)));
  const tables = open.filter(isDrawnByCell);
  return [
    ...drawnApart.map((gutter) => ({ gutter: trimmed(gutter), holds: areSeparateFlows })),
    ...open.map((gutter) => ({ gutter: withinProse(gutter), holds: isProseBySight })),
  ]
    .sort((a, b) => b.gutter.lines.length - a.gutter.lines.length)
    .find(({ gutter, holds }) => !tables.some((table) => isPartOf(gutter, table)) && holds(gutter))?.gutter;
}

function isPartOf({ x, lines }: Gutter, whole: Gutter): boolean {
  return lines.every(
    (line) => whole.lines.includes(line) && line.runs.every(({ left }) => left < x === left < whole.x),
  );
}

/** The edges of long runs of text, the most often used first. */
function candidates(lines: Line[]): number[] {
  const runs = runsIn(lines);
  const firstEnd = runs.reduce((least, { right }) => Math.min(least, right), Infinity);
  const lastStart = runs.reduce((most, { left }) => Math.max(most, left), -Infinity);
  const edges = runs.filter(isWordy).flatMap(({ left, right }) => [Math.floor(left - 0.5), Math.ceil(right + 0.5)]);
  const counts = frequencies(edges.filter((x) => x > firstEnd && x < lastStart));
  return [...counts.keys()].slice(0, MAX_CANDIDATES);
}

function neighbours({ runs }: Line, x: number): [Run | undefined, Run | undefined] {
  return [runs.findLast(({ left }) => left < x), runs.find(({ left }) => left >= x)];
}

function isCrossed(line: Line, x: number, grid: GridRule[]): boolean {
  if (line.runs.some(({ left, right }) => left < x && right > x)) return true;
  const [before, after] = neighbours(line, x);
  if (before && after && gapBetween(before, after) < 0.3) return true;
  const [from, to] = [before?.right ?? -Infinity, after?.left ?? Infinity];
  return grid.some((rule) => rule.x > from - 1 && rule.x < to + 1 && rule.reach.left < x && rule.reach.right > x);
}

function isDrawnAcross(line: Line, x: number): boolean {
  const [before, after] = neighbours(line, x);
  return (
    !!before && !!after && (after.firstDrawn === before.lastDrawn + 1 || before.firstDrawn === after.lastDrawn + 1)
  );
}

function stretches(lines: Line[], x: number, isOpen: (line: Line) => boolean): Gutter[] {
  const open = new Set(lines.filter(isOpen));
  return splitWhere(lines, (line, last) => open.has(line) !== open.has(last))
    .filter((group) => group.length > 1 && open.has(group[0] as Line))
    .map((group) => ({ x, lines: group }))
    .filter((gutter) => sidesOf(gutter).every((side) => side.length > 1));
}

/** Leaves out what stands above or below the columns and is not drawn with them, such as a header or the next section. */
function trimmed(gutter: Gutter): Gutter {
  const { x } = gutter;
  const main = new Set([mainTurn(gutter, true), mainTurn(gutter, false)].flat());
  const isMain = ({ runs }: Line): boolean => runs.some((run) => main.has(run));
  const lines = gutter.lines.slice(gutter.lines.findIndex(isMain), gutter.lines.findLastIndex(isMain) + 1);
  const bands = splitWhere(lines, (line, last) => spacingOf(last, line) > 2);
  const isStray = (band: Line[] = [], rest: Line[][], goesOn: typeof leadsInto): boolean => {
    if (band.length > 3 || rest.length === 0) return false;
    const others = sidesOf({ x, lines: rest.flat() });
    return sidesOf({ x, lines: band }).some((side, at) => side.length > 0 && !goesOn(side, others[at] ?? []));
  };
  while (isStray(bands[0], bands.slice(1), leadsInto)) bands.shift();
  while (isStray(bands.at(-1), bands.slice(0, -1), (band, rest) => leadsInto(rest, band))) bands.pop();
  return { x, lines: bands.flat() };
}

/** Of all that was drawn in one go on a side, the most that stands beside the other side. */
function mainTurn(gutter: Gutter, isLeft: boolean): Run[] {
  const baselines = sidesOf(gutter)[isLeft ? 1 : 0].map(({ baseline }) => baseline);
  const [top, bottom] = [Math.min(...baselines), Math.max(...baselines)];
  const beside = (turn: Run[]): number =>
    turn.filter(({ baseline, size }) => baseline > top - size && baseline < bottom + size).length;
  const turns = turnsOf(gutter).filter(([run]) => run && run.left < gutter.x === isLeft);
  return turns.sort((a, b) => beside(b) - beside(a))[0] ?? [];
}

function leadsInto(first: Run[], then: Run[]): boolean {
  return first.some(({ lastDrawn }) => then.some(({ firstDrawn }) => firstDrawn === lastDrawn + 1));
}

/** Each side's lines, each cut to the part that touches the gutter. A stretched space does not end that part. */
function columnsBeside(gutter: Gutter): [Run[], Run[]] {
  const isApart = (run: Run, last: Run): boolean =>
    gapBetween(last, run) > 2.5 || run.firstDrawn !== last.lastDrawn + 1 || (isWordy(run) && isWordy(last));
  const partAt = ({ runs }: Line, end: number): Run => {
    const part = splitWhere(runs, isApart).at(end) as Run[];
    return part.length === 1 ? (part[0] as Run) : runOf(part.flatMap(({ words }) => words));
  };
  const [left, right] = sidesOf(gutter);
  return [linesOf(left).map((line) => partAt(line, -1)), linesOf(right).map((line) => partAt(line, 0))];
}

function wrappedLines(column: Run[]): number {
  return pairs(column).filter(([line, next], at) => {
    const width = widthOf(spanOf(column.slice(Math.max(at - 1, 0), at + 3).filter(({ size }) => size === line.size)));
    return isWordy(line) && runsOn(line, next, width);
  }).length;
}

/** The share of the shorter side's lines that stand on a baseline of the other side. */
function levelShare(left: Run[], right: Run[]): number {
  const [fewer, more] = left.length < right.length ? [left, right] : [right, left];
  return (
    fewer.filter((run) => more.some(({ baseline }) => Math.abs(baseline - run.baseline) < 1)).length / fewer.length
  );
}

/** The runs in the order of drawing, in groups that each keep to one side. */
function turnsOf({ x, lines }: Gutter): Run[][] {
  const drawn = runsIn(lines).sort((a, b) => a.firstDrawn - b.firstDrawn);
  return splitWhere(drawn, (run, last) => run.left < x !== last.left < x);
}

/** A table of paragraphs is drawn a cell at a time, and the cells of a row start level with each other. */
function isDrawnByCell(gutter: Gutter): boolean {
  const turns = turnsOf(gutter);
  const starts = pairs(turns).filter((_, at) => at % 2 === 0);
  const rows = starts.filter(([[one], [other]]) => one && other && isLevel(one, other));
  // Two columns between a header and a footer are drawn the same way, but then one row is nearly everything.
  const sizes = starts.map((row) => row.flat().length);
  const isBalanced = Math.max(...sizes) < turns.flat().length * 0.7;
  return isBalanced && rows.length >= Math.max(2, starts.length * 0.7) && turns.length < gutter.lines.length;
}

/** Each side was drawn by itself. So is a table that is drawn column by column, but its rows line up. */
function areSeparateFlows(gutter: Gutter): boolean {
  if (turnsOf(gutter).length > Math.max(4, gutter.lines.length / 6)) return false;
  const [left, right] = columnsBeside(gutter);
  if (left.length === 0 || right.length === 0) return false;
  const level = levelShare(left, right);
  const numeric = [left, right].some((side) => side.filter(({ text }) => isNumber(text)).length * 2 > side.length);
  if (numeric && level > 0.8) return false;
  const wraps = [left, right].map(wrappedLines);
  if (Math.min(...wraps) >= 1 || Math.max(...wraps) >= 3) return true;
  const isText = [left, right].every((side) => side.filter(isWordy).length >= 3);
  return isText || (Math.min(left.length, right.length) >= 3 && level < 0.3);
}

/** Without the order of drawing as a guide, lines that stand apart at either end are a header and a footer. */
function withinProse({ x, lines }: Gutter): Gutter {
  const bands = splitWhere(lines, (line, last) => spacingOf(last, line) > 3);
  const isBody = (band: Line[]): boolean => band.length > 2;
  return { x, lines: bands.slice(bands.findIndex(isBody), bands.findLastIndex(isBody) + 1).flat() };
}

/** A table of sentences looks like columns of prose, but its lines do not run on. */
function isProseBySight(gutter: Gutter): boolean {
  const [left, right] = columnsBeside(gutter);
  const isProse = (column: Run[], least: number): boolean =>
    wrappedLines(column) >= Math.max(least, (column.length - 1) * 0.55);
  if (isProse(left, 2) && isProse(right, 2)) return true;
  const isDrawnByLine = turnsOf(gutter).length > gutter.lines.length * 0.7;
  if (!isDrawnByLine) return false;
  // Headings, lists and small tables thin a column's prose out.
  const hasMuchProse = [left, right].every((column) => wrappedLines(column) >= Math.max(8, column.length * 0.3));
  return (hasMuchProse || isProse(left, 6) || isProse(right, 6)) && levelShare(left, right) < 0.7;
}
