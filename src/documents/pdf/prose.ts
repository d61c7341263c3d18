import { RIGHT_TO_LEFT } from "./bidi.js";
import { widthOf } from "./geometry.js";
import { type Run, spacingOf } from "./lines.js";

/** In ems, so that it holds for a script of few, wide characters too. */
const MIN_PROSE_WIDTH = 7;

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
