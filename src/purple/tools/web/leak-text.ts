import { unescape as percentDecode } from "node:querystring";
import { hashMark } from "../../../core/contract/leak-marks.js";
import type { LeakMarks } from "../../../core/contract/solver.js";

/** A run of this many of the question's own words is no accident. A search snippet is about as long. */
const longRun = 20;
/** A question with fewer words than this could be asked anywhere. */
const shortestRun = 12;
const fewestTellingWords = 7;
const mostQuestionWords = 2000;
/** Bounds the hashing that one page can cause. Past it, only whole words and UUIDs are tried. */
const mostIdParts = 100_000;

const commonWords = new Set(
  `a an and answer are as at be been between by can did do does for from give had has have how i if in is it its many me
  much my name no not number of on one only or please s so than that the their there these this to was were what when
  where which who why will with would you your`.split(/\s+/),
);
const wordPattern = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?!\p{sc=Han})[\p{L}\p{N}])+/gu;

/** Undoes percent-encoding, however many layers deep. Broken sequences stay as they are. */
export function decodeUrl(url: string): string {
  let text = url;
  for (let layer = 0; layer < 4 && text.includes("%"); layer++) text = percentDecode(text);
  return text;
}

/** Lower-case text without the escapes of JSON, HTML and markdown. */
function unescaped(text: string): string {
  const character = (code: number): string => (code <= 0x10ffff ? String.fromCodePoint(code) : " ");
  return text
    .replace(/\\{1,4}u([\da-f]{4})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)))
    .replace(/\\{1,4}[nrt]/g, " ")
    .replace(/&(?:amp;)?#(x[\da-f]{1,6}|\d{1,7});/gi, (_, code: string) => character(Number(`0${code}`)))
    .replace(/&(?:amp;)?([a-z])(?:acute|grave|uml|circ|tilde|cedil|ring|caron);/gi, "$1")
    .replace(/&(?:amp;)?[a-z]{2,6};/gi, " ")
    .replaceAll("\\", "")
    .toLowerCase();
}

/** What a reader sees, without markup, link targets and accents. */
function visible(text: string): string {
  return unescaped(text)
    .replace(/<\/?(?:a|b|i|p|em|br|div|span|mark|code|strong|sup|sub|li)\b[^<>]{0,500}>/g, " ")
    .replace(/\]\([^()\s]{1,2000}\)/g, " ")
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "");
}

export function wordsOf(text: string): string[] {
  return visible(text).match(wordPattern) ?? [];
}

/** Whether any word of the text, or a part of one between `-`, `_` and `.`, has the hash of the task's id. */
export function holdsMark(text: string, { salt, hashes }: LeakMarks): boolean {
  if (hashes.length === 0) return false;
  const plain = unescaped(text);
  const longWords = plain.match(/(?<![\w.-])[\w.-]{12,}/g) ?? [];
  // A table of measurements would otherwise cost a hash for each cell.
  const words = new Set(longWords.filter((word) => !/^-?\d+\.\d+$/.test(word)));
  const candidates = new Set([...words, ...(plain.match(/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g) ?? [])]);
  for (const word of words) {
    if (word.length > 160 || candidates.size > mostIdParts) continue;
    for (const part of partsOf(word)) candidates.add(part);
  }
  for (const candidate of candidates) if (hashes.includes(hashMark(salt, candidate))) return true;
  return false;
}

function partsOf(word: string): string[] {
  const pieces = [...word.matchAll(/[^_.-]+/g)];
  return pieces
    .flatMap((first, at) =>
      pieces.slice(at, at + 8).map((last) => word.slice(first.index, last.index + last[0].length)),
    )
    .filter((part) => part.length >= 12);
}

/**
 * The stretches of a question that give a copy away, each as its words. Long quotations and URLs count for nothing,
 * because the honest source of a quotation holds it too.
 */
export function tellingRuns(question: string): string[][] {
  const words = question
    .split(/("[^"]{40,}"|“[^”]{40,}”|```[^`]+```|^>.+$|https?:\/\/\S+)/m)
    .flatMap((piece, at) => wordsOf(piece).map((word) => ({ word, own: at % 2 === 0 })))
    .slice(0, mostQuestionWords);
  const ownCount = words.filter(({ own }) => own).length;
  const needed = Math.max(shortestRun, Math.min(longRun, Math.ceil(ownCount * 0.8)));
  const ownAt = words.flatMap(({ own }, at) => (own ? [at] : []));
  return ownAt.flatMap((start, index) => {
    const end = ownAt[index + needed - 1];
    if (end === undefined) return [];
    const run = words.slice(start, end + 1);
    const telling = new Set(run.filter(({ word, own }) => own && !commonWords.has(word)).map(({ word }) => word));
    return telling.size >= fewestTellingWords ? [run.map(({ word }) => word)] : [];
  });
}

/** Those of `runs` that stand in `text`. */
export function runsIn(text: string, runs: readonly string[][]): string[][] {
  const seen = visible(text);
  // Splitting a text into words is the slow part, and most texts lack some word of every run.
  const present = new Set([...new Set(runs.flat())].filter((word) => seen.includes(word)));
  const possible = runs.filter((run) => run.every((word) => present.has(word)));
  if (possible.length === 0) return [];
  const words = ` ${seen.match(wordPattern)?.join(" ")} `;
  return possible.filter((run) => words.includes(` ${run.join(" ")} `));
}
