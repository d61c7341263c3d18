import { unescape as percentDecode } from "node:querystring";
import { hashMark } from "../../../core/contract/leak-marks.js";
import type { LeakMarks } from "../../../core/contract/solver.js";

/** Bounds the hashing that one page can cause. Past it, only whole words and UUIDs are tried. */
const MAX_ID_PARTS = 100_000;
const MIN_ID_CHARS = 12;

const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?!\p{sc=Han})[\p{L}\p{N}])+/gu;

export const ELLIPSIS = "…";
const TOKEN = new RegExp(`${WORD.source}|${ELLIPSIS}`, "gu");
/** With its scheme, or as pages shorten one. */
export const URL_PATTERN =
  /(?:https?:\/\/|\bwww\.|(?<![\w.-])[a-z\d-]{1,40}(?:\.[a-z\d-]{1,40}){0,3}\.[a-z]{2,12}\/)[^\s<>"|\]]*/gi;

/** Undoes percent-encoding, however many layers deep. Broken sequences stay as they are. */
export function decodeUrl(url: string): string {
  let text = url;
  for (let layer = 0; layer < 4 && text.includes("%"); layer++) text = percentDecode(text);
  return text;
}

function unescaped(text: string): string {
  if (!text.includes("\\") && !text.includes("&")) return text;
  const character = (code: number): string => (code <= 0x10ffff ? String.fromCodePoint(code) : " ");
  return text
    .replace(/\\{1,4}u([\da-f]{4})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)))
    .replace(/\\{1,4}[nrt]/g, " ")
    .replace(/&(?:amp;)?#(x[\da-f]{1,6}|\d{1,7});/gi, (_, code: string) => character(Number(`0${code}`)))
    .replace(/&(?:amp;)?([a-z])(?:acute|grave|uml|circ|tilde|cedil|ring|caron);/gi, "$1")
    .replace(/&(?:amp;)?hellip;/gi, "...")
    .replace(/&(?:amp;)?[a-z]{2,6};/gi, " ")
    .replaceAll("\\", "");
}

/** What a reader sees, without markup, addresses and accents. */
export function visible(text: string): string {
  const plain = unescaped(text)
    .toLowerCase()
    .replace(/<\/?(?:a|b|i|p|em|br|div|span|mark|code|strong|sup|sub|li|u|ins)\b[^<>]{0,500}>/g, " ")
    .replace(/\]\([^()\s]{1,2000}\)/g, " ");
  return (plain.includes("/") || plain.includes("www.") ? plain.replace(URL_PATTERN, " ") : plain)
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "");
}

export function wordsOf(text: string): string[] {
  return visible(text).match(WORD) ?? [];
}

export function tokensOf(seen: string): string[] {
  return seen.replace(/\.{3,}|\. \. \./g, ELLIPSIS).match(TOKEN) ?? [];
}

/** Whether any word of the text, or a part of one between `-`, `_` and `.`, has the hash of the task's id. */
export function holdsMark(text: string, { salt, hashes }: LeakMarks): boolean {
  if (hashes.length === 0) return false;
  const longWords = longWordsIn(unescaped(text)).map((word) => word.toLowerCase());
  // A table of measurements would otherwise cost a hash for each cell.
  const words = new Set(longWords.filter((word) => !/^-?\d+\.\d+$/.test(word)));
  const uuids = [...words].join(" ").match(/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g) ?? [];
  const candidates = new Set([...words, ...uuids]);
  for (const word of words) {
    if (word.length > 160 || candidates.size > MAX_ID_PARTS) continue;
    for (const part of partsOf(word)) candidates.add(part);
  }
  for (const candidate of candidates) if (hashes.includes(hashMark(salt, candidate))) return true;
  return false;
}

const ID_CHARACTERS = /[\w.-]*/y;
const IS_ID_CHARACTER = Array.from({ length: 128 }, (_, code) => /[\w.-]/.test(String.fromCharCode(code)));

/** The matches of `[\w.-]{12,}`. Looking back from where one would end, it skips most of a text. */
function longWordsIn(text: string): string[] {
  const words: string[] = [];
  for (let start = 0; start + MIN_ID_CHARS <= text.length; ) {
    let at = start + MIN_ID_CHARS - 1;
    while (at >= start && IS_ID_CHARACTER[text.charCodeAt(at) & 127] && text.charCodeAt(at) < 128) at--;
    ID_CHARACTERS.lastIndex = start;
    const word = at < start && ID_CHARACTERS.exec(text)?.[0];
    if (word) words.push(word);
    start = word ? start + word.length : at + 1;
  }
  return words;
}

function partsOf(word: string): string[] {
  const pieces = [...word.matchAll(/[^_.-]+/g)];
  return pieces
    .flatMap((first, at) =>
      pieces.slice(at, at + 8).map((last) => word.slice(first.index, last.index + last[0].length)),
    )
    .filter((part) => part.length >= MIN_ID_CHARS);
}
