import { linesOf, linesToMarkdown, type Run } from "./lines.js";

export interface TextItem {
  str: string;
  transform: number[];
  width: number;
}

/** A page's text in reading order: top to bottom, a column of prose at a time, with tables as rows. */
export function layOut(items: TextItem[]): string {
  const byAngle = new Map<number, Run[]>();
  for (const [order, item] of items.entries()) {
    if (item.str.trim() === "") continue;
    const [a = 1, b = 0, c = 0, d = 1, x = 0, y = 0] = item.transform;
    // Text in each direction is laid out on its own, as if the page were turned to suit it.
    const angle = (Math.round((Math.atan2(b, a) * 12) / Math.PI) * Math.PI) / 12 || 0;
    const left = x * Math.cos(angle) + y * Math.sin(angle);
    const baseline = x * Math.sin(angle) - y * Math.cos(angle);
    const runs = byAngle.get(angle) ?? [];
    // Word's bullets are private characters of a symbol font.
    const text = item.str.replace(/[\uf0b7\uf0a7]/g, "•");
    runs.push({ text, left, right: left + item.width, baseline, size: Math.hypot(c, d) || 1, order });
    byAngle.set(angle, runs);
  }
  const groups = [...byAngle.values()].sort((one, other) => other.length - one.length);
  return groups
    .flatMap((runs) => blocksOf(linesOf(runs)))
    .map(linesToMarkdown)
    .join("\n\n");
}

function isProse({ text }: Run): boolean {
  return text.length >= 24;
}

/** Splits lines into blocks to read one after another. A line that crosses a gutter ends a stretch of columns. */
function blocksOf(lines: Run[][]): Run[][][] {
  for (const gutter of gutters(lines.flat())) {
    const stretches = stretchesOf(lines, gutter);
    if (!stretches.some((stretch) => isColumns(stretch, gutter))) continue;
    const blocks: Run[][][] = [];
    let across: Run[][] = [];
    for (const stretch of stretches) {
      if (!isColumns(stretch, gutter)) {
        across.push(...stretch);
        continue;
      }
      const [left, right] = sides(stretch, gutter);
      blocks.push(across, ...blocksOf(linesOf(left)), ...blocksOf(linesOf(right)));
      across = [];
    }
    return [...blocks, across].filter((block) => block.length > 0);
  }
  return [lines];
}

/** Just left of each place where several lines of prose start, other than the margin. */
function gutters(runs: Run[]): number[] {
  const prose = runs.filter(isProse);
  const firstEnd = prose.reduce((least, run) => Math.min(least, run.right), Infinity);
  const starts = new Map<number, number>();
  for (const { left } of prose)
    if (left > firstEnd) starts.set(Math.round(left), (starts.get(Math.round(left)) ?? 0) + 1);
  return [...starts]
    .filter(([, count]) => count >= 3)
    .map(([left]) => left - 2)
    .sort((a, b) => a - b);
}

function stretchesOf(lines: Run[][], gutter: number): Run[][][] {
  const stretches: Run[][][] = [[]];
  for (const line of lines) {
    if (line.some(({ left, right }) => left < gutter && right > gutter)) stretches.push([line], []);
    else stretches.at(-1)?.push(line);
  }
  return stretches;
}

function sides(lines: Run[][], gutter: number): [Run[], Run[]] {
  const runs = lines.flat();
  return [runs.filter(({ left }) => left < gutter), runs.filter(({ left }) => left >= gutter)];
}

/** A table of sentences looks like columns of prose, but it is drawn row by row, and its lines do not run on. */
function isColumns(lines: Run[][], gutter: number): boolean {
  const [left, right] = sides(lines, gutter);
  const [leftProse, rightProse] = [left.filter(isProse), right.filter(isProse)];
  if (leftProse.length < 3 || rightProse.length < 3) return false;
  const drawn = lines
    .flat()
    .sort((a, b) => a.order - b.order)
    .map((run) => run.left < gutter);
  const crossings = drawn.filter((side, at) => at > 0 && side !== drawn[at - 1]).length;
  if (crossings <= Math.max(2, lines.length / 8)) return true;
  const runsOn = (prose: Run[], all: Run[]): boolean =>
    prose.filter(({ text }) => /^\p{Ll}/u.test(text)).length > all.length * 0.6;
  return runsOn(leftProse, left) && runsOn(rightProse, right);
}
