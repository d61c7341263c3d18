import { pairs, splitWhere } from "../sequences.js";
import { gapBetween, median, overlap, type Span, spacingOf, spanOf } from "./geometry.js";
import { CELL_GAP, hasLetters, type Line, runOf } from "./lines.js";
import { type Rules, rulesAcross } from "./rules.js";
import type { Word } from "./words.js";

const BULLET = /^[•◦▪‣●○■□➢►\p{Co}]$/u;
const CAPTION = /^(table|figure|exhibit):? [\w.-]*\d[\w.-]*[.:]?$/i;
const LIST_NUMBER = /^(\(?(\w{1,2}|[ivx]{3,4})[.)]|\[\d{1,3}\])$/;
const TYPED_RULE = /^[-=_─]{10,}$/;
/** In ems. */
const NARROW_GAP = 0.4;
const MAX_STRETCHED_SPACE = 6;
const CURRENCY = /^\p{Sc}$/u;
const PLAIN_NUMBER = /^[-–−+]?\p{Sc}?\.?\d[\d.,]*%?$/u;

interface Surroundings {
  own: Word[];
  /** The words of the two lines above and the two below, where they are near. */
  nearby: Word[][];
  /** Where vertical rules cross the line. */
  ruled: number[];
  /** The writer puts a space character between words, so a gap without one is a move to another cell. */
  typesSpaces: boolean;
}

/** The same lines, with each run a cell. A line of prose is one cell. */
export function withCells(all: Line[], rules: Rules): Line[] {
  const lines = all.filter(({ runs }) => !runs.every(({ text }) => TYPED_RULE.test(text)));
  const words = lines.map(wordsOf);
  const spaces = words.flatMap(pairs).filter(([last, word]) => Math.abs(gapBetween(last, word) - 0.3) < 0.1);
  const typesSpaces = spaces.filter(([, word]) => word.followsSpace).length > Math.max(2, spaces.length * 0.9);
  return lines.map((line, at) => {
    const nearby = [-2, -1, 1, 2].flatMap((step) => {
      const other = lines[at + step];
      return other && Math.abs(spacingOf(line, other)) < 2.6 * Math.abs(step) ? [words[at + step] ?? []] : [];
    });
    const ruled = rulesAcross(line, rules).map(({ left, right }) => (left + right) / 2);
    const around = { own: words[at] ?? [], nearby, ruled, typesSpaces };
    const cells = splitWhere(around.own, (word, last, cell) => startsCell(word, last, cell, around));
    return { ...line, runs: cells.map(runOf) };
  });
}

function startsCell(word: Word, last: Word, cell: Word[], around: Surroundings): boolean {
  const gap = gapBetween(last, word);
  if (gap <= 0.1) return gap < -0.8;
  if (around.ruled.some((x) => x > last.right - 0.5 && x < word.left + 0.5)) return true;
  if (cell.length === 1 && CURRENCY.test(last.text) && !hasLetters(word.text)) return false;
  // A filing sets each dollar sign at the left of its column, close to the value before it.
  const followsValue = word.text === "$" && !hasLetters(last.text) && !hasLetters(cell[0]?.text ?? "");
  if (followsValue && around.own.at(-1)?.text !== "$") return true;
  if (cell.length === 1 && isListMark(last, word, last === around.own[0])) return false;
  if (last === around.own[1] && hasLetters(word.text) && CAPTION.test(runOf(cell).text)) return false;
  if (last === around.own[0] && gap < 4 && isNumberedHeading(around.own)) return false;
  if (gap >= CELL_GAP && word.followsSpace && isJustifiedProse(around)) return false;
  if (gap >= CELL_GAP) return !isStretchedSpace(last, word, around);
  return areNumbersApart(last, word, around.nearby) || isNarrowGutter(last, word, around);
}

function isNumberedHeading([number, ...title]: Word[]): boolean {
  const isTitle = title.every(({ isBold }) => isBold) && gapsOf(title, CELL_GAP).length === 0;
  return /^\d{1,2}(\.\d{1,2})*\.?$/.test(number?.text ?? "") && isTitle && hasLetters(title[0]?.text ?? "");
}

/** Cells with little padding. The gap is hardly wider than a space, but it runs on through the lines around. */
function isNarrowGutter(last: Word, word: Word, { nearby, typesSpaces }: Surroundings): boolean {
  if (word.followsSpace || gapBetween(last, word) < NARROW_GAP) return false;
  const gap = { left: last.right, right: word.left };
  const open = nearby.filter((words) =>
    gapsOf(words, NARROW_GAP).some((other) => overlap(gap, other) > word.size * 0.25),
  );
  if (typesSpaces) return open.length > 0;
  const startsColumn = open.flat().some((other) => areAligned(word, other));
  return open.length > 1 && open.length === nearby.length && startsColumn;
}

function areAligned(one: Span, other: Span): boolean {
  return Math.abs(one.left - other.left) < 0.5 || Math.abs(one.right - other.right) < 0.5;
}

/** Dots that lead the eye from a label to its value are a gap. */
function wordsOf({ runs }: Line): Word[] {
  const byRun = runs.flatMap((run) => run.words);
  // A word may be drawn late, into a gap left for it. Texts that lie on top of each other must not be shuffled.
  const byPlace = byRun.toSorted((a, b) => a.left - b.left);
  const words = pairs(byPlace).every(([last, word]) => gapBetween(last, word) > -0.5) ? byPlace : byRun;
  const isDot = (word: Word | undefined): boolean => word?.text === ".";
  const groups = splitWhere(words, (word, last) => !(isDot(word) && isDot(last)));
  const kept = groups.flatMap((group) => (group.length < 5 ? group.flatMap(withoutLeader) : []));
  return kept.length > 0 ? kept : words;
}

function withoutLeader(word: Word): Word[] {
  const [before = "", after, ...more] = word.text.split(/\.{5,}|…{2,}\.*/);
  if (after === undefined || more.length > 0) return [word];
  const room = (text: string): number => Math.min(text.length * word.size * 0.5, word.right - word.left);
  const parts = [
    { ...word, text: before, right: word.left + room(before) },
    { ...word, text: after, left: word.right - room(after) },
  ];
  return parts.filter(({ text }) => text !== "");
}

function isListMark(mark: Word, word: Word, startsLine: boolean): boolean {
  const gap = gapBetween(mark, word);
  if (!hasLetters(word.text)) return false;
  if (BULLET.test(mark.text)) return gap < (startsLine ? 5 : 2);
  return gap < 2 && (LIST_NUMBER.test(mark.text) || (startsLine && /^[^\p{Lu}\p{N}]$/u.test(mark.text)));
}

function gapsOf(words: Word[], least: number): Span[] {
  return pairs(words)
    .filter(([last, word]) => gapBetween(last, word) >= least)
    .map(([last, word]) => ({ left: last.right, right: word.left }));
}

/** Numbers that nearly fill their columns are only a space apart, but the lines around them have a gap there too. */
function areNumbersApart(last: Word, word: Word, nearby: Word[][]): boolean {
  if (!PLAIN_NUMBER.test(last.text) || !PLAIN_NUMBER.test(word.text) || last.text.endsWith(",")) return false;
  if (gapBetween(last, word) < 0.15 || Math.abs(last.size - word.size) > 1) return false;
  const mayBeThousands = /^\D*\d{1,3}$/.test(last.text) && /^\d{3}(?![\d.,]{4}|\d)/.test(word.text);
  if (mayBeThousands && (word.followsSpace || gapBetween(last, word) < 0.4)) return false;
  const gap = { left: last.right, right: word.left };

  return nearby.some(
    (words) =>
      words.some((other) => areAligned(word, other)) && gapsOf(words, 0.15).some((other) => overlap(gap, other) > 0),
  );
}

/** In a narrow column, a line's few spaces may be wider than a table's gaps. But they are equal, and the lines flush. */
function isJustifiedProse({ own, nearby }: Surroundings): boolean {
  const gaps = pairs(own).map(([last, word]) => gapBetween(last, word));
  const widest = Math.max(...gaps);
  if (widest > MAX_STRETCHED_SPACE || widest - Math.min(...gaps) > 0.2) return false;
  if (!own.every(({ text, followsSpace }, at) => hasLetters(text) && (at === 0 || followsSpace))) return false;
  const line = spanOf(own);
  const flush = nearby.filter((words) => {
    const { left, right } = spanOf(words);
    return Math.abs(left - line.left) < 1 && Math.abs(right - line.right) < 1;
  });
  return flush.length > 1 || flush.some((words) => gapsOf(words, CELL_GAP).length === 0);
}

/** Justified text stretches its spaces, most of all after a full stop. A gap between cells lines up with another. */
function isStretchedSpace(last: Word, word: Word, { own, nearby, typesSpaces }: Surroundings): boolean {
  const gap = gapBetween(last, word);
  const wordy = own.filter(({ text }) => hasLetters(text)).length;
  if (gap > 3.5 || wordy * 2 <= own.length || !(hasLetters(last.text) || hasLetters(word.text))) return false;
  const startsColumn = (words: Word[]): boolean =>
    pairs(words).some(([one, next]) => Math.abs(next.left - word.left) < 0.3 && gapBetween(one, next) >= CELL_GAP);
  if (nearby.some(startsColumn)) return false;
  const span = { left: last.right, right: word.left };
  const isCovered = (words: Word[]): boolean =>
    words.some((other) => overlap(span, other) > (span.right - span.left) * 0.5);
  const end = own.at(-1)?.right ?? 0;
  const isJustified = nearby.some((words) => Math.abs((words.at(-1)?.right ?? 0) - end) < word.size * 0.3);
  if (/\p{L}[.,;:?!]\p{P}?$/u.test(last.text)) return isJustified || nearby.some(isCovered);
  if (typesSpaces && !word.followsSpace && !last.followsSpace) return false;
  const usual = median(pairs(own).map(([one, next]) => gapBetween(one, next)));
  return isJustified && (own.length > 2 || typesSpaces) && gap < usual * 1.15 + 0.05 && nearby.some(isCovered);
}
