import { escapeRegExp } from "es-toolkit";

/** Stands for each character of a link's address. */
const MASK = "\uFDD0";
/** Combining accents, and the vowel marks of Hebrew and Arabic, as a character class. */
const ACCENTS = String.raw`[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]`;

/** What Unicode does not decompose, and punctuation that keyboards lack. */
const PLAIN: Record<string, string> = {
  ...{ ø: "o", Ø: "O", ł: "l", Ł: "L", đ: "d", Đ: "D", ð: "d", ħ: "h", ı: "i" },
  ...{ "’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "‑": "-", "‐": "-", "−": "-" },
};

const FILLER_WORDS = "a an and are as at by for from in is of on or the to was were with".split(" ");

const ENDINGS = "ations?|ions?|ments?|ies|ied|ing|ed|es|ly|s|e|y";

export interface Span {
  start: number;
  end: number;
}

interface Matches {
  count: number;
  spans: Span[];
}

export const MAX_MATCHES = 1000;

const LIGATURES: Record<string, string> = { ss: "ß", ae: "æ", oe: "œ", fi: "ﬁ", fl: "ﬂ", ff: "ﬀ" };

function fold(text: string): string {
  return text.replace(/[\u00c0-\u052f\u1e00-\u2212]/g, (letter) => {
    const decomposed = letter.normalize("NFD");
    return PLAIN[letter] ?? (/^.[\u0300-\u036f]+$/.test(decomposed) ? decomposed.charAt(0) : letter);
  });
}

/** The text as `find` sees it. It keeps its length, so that an offset in it is one in the text. */
export function searchable(text: string): string {
  return fold(text).replace(/(?<=\])\((?:[^\s()]|\([^\s()]*\)){1,2000}\)/g, (address) => MASK.repeat(address.length));
}

/** A pattern for an English word with any common ending: policy and policies, depreciated and depreciation. */
export function formsOf(word: string): string {
  const stem = new RegExp(`^([a-z]{3,30}?)(?:${ENDINGS})?$`)
    .exec(word)?.[1]
    ?.replace(/(?<=...)at$|(?<=..([bdglmnprt]))\1$/, "");
  return stem ? `${stem}(?:${stem.at(-1)}|at)?(?:${ENDINGS})?` : word;
}

export function wordsOf(phrase: string): string[] {
  const plain = fold(phrase).toLowerCase();
  return (plain.match(/[\p{L}\p{N}]+/gu) ?? []).filter((word) => !FILLER_WORDS.includes(word));
}

/** The phrase as written, and the other places with its words in order, in any form and with only fillers between. */
export function allMatches(text: string, seen: string, phrase: string): [Matches, Span[]] {
  const exact = exactMatches(text, seen, phrase);
  const words = wordsOf(phrase);
  // Signs matter in a number, a code or a name such as C++.
  if (words.length === 0 || exact.count > MAX_MATCHES || !/^[a-z][a-z\s,&'-]*(?: \d+)?$/i.test(fold(phrase)))
    return [exact, []];
  const gap = String.raw`[\s,&/*|'-]{1,6}(?:(?:${FILLER_WORDS.join("|")})\s{1,3}){0,2}`;
  const { spans } = search(seen, String.raw`\b${words.map(formsOf).join(gap)}\b`);
  return [exact, spans.filter(({ start, end }) => !exact.spans.some((span) => span.start < end && start < span.end))];
}

/** Links' addresses are searched only for a phrase that looks like one, such as `.pdf`, and that the text lacks. */
function exactMatches(text: string, seen: string, phrase: string): Matches {
  const matches = search(seen, phrasePattern(fold(phrase)) || "(?!)");
  return matches.count === 0 && /^\S*(\/|\.[a-z])\S*$/i.test(phrase) ? search(text, literal(phrase)) : matches;
}

/** Between words and around punctuation there may be emphasis, or the brackets and address of a link. */
function phrasePattern(phrase: string): string {
  const marks = String.raw`(?:[*[~\x60]|</?(?:u|ins|mark)>|\]${MASK}+(?!${MASK})){0,6}`;
  const wordPattern = (word: string): string =>
    word
      .split(/(?=[,;:.]$|'s$)/)
      .map(literal)
      .join(marks);
  return phrase.split(/\s+/).map(wordPattern).join(String.raw`${marks}(?:[\s|]|<br>)+${marks}`);
}

/** A letter may carry accents of its own, and a PDF may have hyphenated the word at the end of a line. */
function literal(word: string): string {
  const between = `${ACCENTS}*(?:-\n)?`;
  const spelled = Object.entries(LIGATURES).reduce(
    (text, [pair, letter]) => text.replaceAll(letter, pair),
    word.toLowerCase().replace(new RegExp(ACCENTS, "g"), ""),
  );
  const pieces = spelled.match(/ss|ae|oe|f[ilf]|./gsu) ?? [];
  const patternOf = (piece: string): string =>
    LIGATURES[piece] ? `(?:${[...piece].join(between)}|${LIGATURES[piece]})` : escapeRegExp(piece);
  return pieces.map(patternOf).join(between);
}

export function search(text: string, pattern: string): Matches {
  const spans: Span[] = [];
  let count = 0;
  for (const match of text.matchAll(new RegExp(pattern, "gi"))) {
    if (count++ < MAX_MATCHES) spans.push({ start: match.index, end: match.index + match[0].length });
  }
  return { count, spans };
}
