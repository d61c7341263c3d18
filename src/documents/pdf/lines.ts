import { splitWhere } from "../sequences.js";
import { RIGHT_TO_LEFT } from "./bidi.js";
import { gapBetween, isLevel, type Placed, spacingOf, spanOf, widthOf } from "./geometry.js";
import { WORD_GAP, type Word } from "./words.js";

/** Words that belong together on one line: a line of a column, or a cell. */
export interface Run extends Placed {
  words: Word[];
  /** From left to right, whatever the script. */
  text: string;
  isBold: boolean;
  firstDrawn: number;
  lastDrawn: number;
}

/** Runs on one baseline, from the left. */
export interface Line extends Placed {
  runs: Run[];
}

/** In ems. */
export const CELL_GAP = 0.75;
/** Chinese and Japanese have no spaces, though justification spreads them. */
const UNSPACED = /^[\u3001-\u30ff\u4e00-\u9fff\uff01-\uff60]{2}$/;

/** In ems, so that it holds for a script of few, wide characters too. */
const MIN_PROSE_WIDTH = 7;

export function runOf(words: Word[]): Run {
  const main = words.reduce((one, other) => (other.size > one.size * 1.1 ? other : one));
  return {
    words,
    text: words.map((word, at) => separator(words[at - 1], word) + raisedOrNot(word, main)).join(""),
    ...spanOf(words),
    baseline: main.baseline,
    size: main.size,
    isBold: words.every(({ isBold }) => isBold),
    firstDrawn: words.reduce((least, { order }) => Math.min(least, order), Infinity),
    lastDrawn: words.reduce((most, { order }) => Math.max(most, order), 0),
  };
}

function separator(before: Word | undefined, word: Word): string {
  if (!before) return "";
  const gap = gapBetween(before, word);
  if (gap < CELL_GAP && !word.followsSpace && UNSPACED.test(before.text.slice(-1) + word.text.charAt(0))) return "";
  return gap > WORD_GAP || (word.followsSpace && word.order === before.order + 1 && gap > 0.03) ? " " : "";
}

function raisedOrNot(word: Word, main: Word): string {
  const isRaised = word.size < main.size * 0.85 && main.baseline - word.baseline > main.size * 0.2;
  return isRaised && word.left > main.left ? `<sup>${word.text}</sup>` : word.text;
}

/** Joins words that were drawn one after another with no wide gap, in either direction. */
export function runsOf(words: Word[]): Run[] {
  const isApart = (word: Word, last: Word): boolean => {
    const gap = Math.max(gapBetween(last, word), gapBetween(word, last));
    return !isLevel(last, word) || gap >= CELL_GAP || gap < -0.8;
  };
  return splitWhere(words, isApart).map((group) => runOf(withoutDoubles(group.sort((a, b) => a.left - b.left))));
}

/** Some writers make bold, or a shadow, by drawing the same text twice. */
function withoutDoubles<T extends Word | Run>(items: T[]): T[] {
  return items.filter((item, at) => {
    const isCopyOf = (other: T | undefined): boolean =>
      !!other?.text.startsWith(item.text) && Math.abs(item.left - other.left) < item.size * 0.15;
    const next = items[at + 1];
    return !isCopyOf(items[at - 1]) && !(isCopyOf(next) && next?.text !== item.text);
  });
}

/** From the top. */
export function linesOf(runs: Run[]): Line[] {
  const tallest = (group: Run[]): Run => group.reduce((one, other) => (other.size > one.size ? other : one));
  const sorted = runs.toSorted((a, b) => a.baseline - b.baseline);
  return splitWhere(sorted, (run, _, group) => !isLevel(tallest(group), run)).map((group) => {
    const { baseline, size } = tallest(group);
    return { runs: withoutDoubles(group.sort((a, b) => a.left - b.left)), baseline, size, ...spanOf(group) };
  });
}

export function hasLetters(text: string): boolean {
  return /\p{L}/u.test(text.replace(/<sup>.*?<\/sup>/g, ""));
}

export function isNumber(text: string): boolean {
  return /\p{Nd}/u.test(text) && !hasLetters(text);
}

export function isWordy(run: Run): boolean {
  if (widthOf(run) < run.size * MIN_PROSE_WIDTH) return false;
  return run.text.replace(/[^\p{L}\p{M}]/gu, "").length * 2 > run.text.length;
}

/** The first word of the next line would not have fitted on this one. */
export function isFull(line: Run, next: Run, width: number): boolean {
  const word = next.words.at(RIGHT_TO_LEFT.test(next.text) ? -1 : 0);
  // A script without spaces may break anywhere, so a long word counts only in part.
  const needed = Math.min(word ? widthOf(word) : 0, line.size * 6);
  return widthOf(line) + needed + line.size * 1.5 > width;
}

/** A sentence goes on from one line to the next, in a column of this width. */
export function runsOn(line: Run, next: Run, width: number): boolean {
  if (Math.abs(line.size / next.size - 1) > 0.2 || spacingOf(line, next) > 2.5 || !isFull(line, next, width))
    return false;
  if (/^\P{L}{0,2}\p{Ll}/u.test(next.text) || /\p{L}[-,]$/u.test(line.text)) return true;
  const end = line.text.at(RIGHT_TO_LEFT.test(line.text) ? 0 : -1) ?? "";
  return /^\P{L}{0,2}\p{Lo}/u.test(next.text) && !/\p{Sentence_Terminal}/u.test(end);
}
