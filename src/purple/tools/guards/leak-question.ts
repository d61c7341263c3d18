import { maxBy, memoize, range } from "es-toolkit";
import { LRUCache } from "lru-cache";
import { ELLIPSIS, tokensOf, URL_PATTERN, visible, wordsOf } from "./leak-text.js";

interface Word {
  text: string;
  /** It is in a long quotation, which the quotation's honest source holds too. */
  isQuoted: boolean;
  isCapitalised: boolean;
  /** The punctuation between it and the word before. */
  gap: string;
}

/** A stretch of the question that stands in a text. One that a snippet breaks with "…" has several pieces. */
interface Copy {
  pieces: string[][];
  /** Positions among the question's words. */
  places: number[];
  /** The text breaks it off, with an ellipsis or within a word. */
  isCut: boolean;
  followsEllipsis: boolean;
  /** The text's words on either side. */
  context: string;
}

/** A run of this many of the question's own words is no accident. A search snippet is about as long. */
const LONG_RUN = 20;
/** A question with fewer words than this could be asked anywhere. */
const SHORT_RUN = 12;
const MIN_TELLING_WORDS = 7;
/** A table of results keeps about this much of a question's start. */
const MIN_OPENING_WORDS = 8;
const MIN_OPENING_TELLING_WORDS = 4;
/** What a URL that the text shares with the question counts for, in uncommon words. */
const URL_WORTH = 4;
/** As in `In the paper "…`. */
const MIN_FRAME_WORDS = 3;
const OPENING_CHARS = 70;
const ENDING_CHARS = 12;
const SEED_WORDS = 5;
const CONTEXT_WORDS = 40;
const MAX_QUESTION_WORDS = 2000;

const COMMON_WORDS = new Set(
  `a an and answer are as at be been between by can did do does for from give had has have how i if in is it its many me
  much my name no not number of on one only or please s so than that the their there these this to was were what when
  where which who why will with would you your`.split(/\s+/),
);
const ASKING = /^(what|which|who|whom|whose|when|where|why|how|give|tell|find|list|please|calculate|i|according|if)$/;
/** What comes before a title that has no quotation marks. */
const TITLE_CUE =
  /^((en)?titled?|called|named|headlined?|article|paper|book|study|report|thesis|essay|post|poem|song|preprint)$/;
const QUOTATION = new RegExp(
  [
    String.raw`(?<![\p{L}\p{N}])"[^"]*"`,
    String.raw`(?<![\p{L}\p{N}])['‘](?:[^'’\n]|['’](?=\p{L})|(?<=s)['’](?= \p{L}[^'’\n]*['’](?!\p{L})))+['’]`,
    "[“„][^“”]*[“”]|«[^»]*»|「[^」]*」|《[^》]*》|<(?:i|em|cite)>.*?</(?:i|em|cite)>",
    String.raw`(?<![\p{L}\p{N}])(?:\*{1,3}[^*\s][^*\n]*\*{1,3}|_{1,2}[^_\n]+_{1,2}(?![\p{L}\p{N}]))`,
    "```[^`]+```|`[^`\\n]+`|^>.+$",
  ].join("|"),
  "gmu",
);
const MIN_QUOTATION_CHARS = 40;
const ANSWER_WORDS = /\b(gaia|(final|correct|gold|expected|true|model) answer|answer key|ground truth|task id)\b/g;

/** Every result of a task is checked against the same question. */
const analysed = new LRUCache<string, Word[]>({ max: 256, memoMethod: (question) => questionWords(question) });

/** The copies of `question` in `text` that give a leak away. Its titles and quotations alone are none. */
export function copiesOf(question: string, text: string): Copy[] {
  const words = analysed.memo(question);
  const hosts =
    question.match(URL_PATTERN)?.map((url) => url.replace(/^\w+:\/\/(www\.)?|[/?#].*|\W{1,20}$/g, "")) ?? [];
  const bonus = hosts.some((host) => text.includes(host)) ? URL_WORTH : 0;
  if (words.length + bonus < SHORT_RUN || tellingCount(words) + bonus < MIN_TELLING_WORDS) return [];
  if (bonus > 0 && holdsOpening(question, text))
    return [{ pieces: [], places: [], isCut: true, followsEllipsis: false, context: "" }];
  const seen = visible(text);
  if (!mayHoldRun(seen, words)) return [];
  // An ellipsis of the question's own is no sign of a cut.
  const hasEllipsis = /\.{3}|…/.test(question);
  const copies = findCopies(hasEllipsis ? wordsOf(seen) : tokensOf(seen), words);
  const isAboutAnswers = copies.length > 0 && speaksOfAnswers(text, question);
  const holdsEnding = question.trim().endsWith("?") && seen.includes(visible(question).trim().slice(-ENDING_CHARS));
  return copies.filter((copy) => isTelling(copy, words, { bonus, isAboutAnswers, holdsEnding, question }));
}

/** Words of the question itself do not count, since an echo holds those. */
export function speaksOfAnswers(text: string, question: string): boolean {
  const own = wordsOf(question).join(" ");
  return (wordsOf(text).join(" ").match(ANSWER_WORDS) ?? []).some((phrase) => !own.includes(phrase));
}

/** A long URL can fill all that a table of results keeps of a question. */
function holdsOpening(question: string, text: string): boolean {
  const opening = question.trim().slice(0, OPENING_CHARS);
  const at = /^[^/]+\shttps?:/.test(opening) ? text.indexOf(opening) : -1;
  return at >= 0 && speaksOfAnswers(text.slice(Math.max(at - 300, 0), at + 500), question);
}

function questionWords(question: string): Word[] {
  const text = question.replace(URL_PATTERN, " ");
  const quotations = [...text.matchAll(QUOTATION)].filter(([quoted]) => quoted.length >= MIN_QUOTATION_CHARS);
  const words: Word[] = [];
  let gap = "";
  for (const { 0: piece, index } of text.matchAll(/\S+|\n/g)) {
    const end = index + piece.length;
    const isQuoted = quotations.some(
      (quotation) => quotation.index < end && index < quotation.index + quotation[0].length,
    );
    const inner = wordsOf(piece);
    for (const [at, word] of inner.entries()) {
      words.push({ text: word, isQuoted, isCapitalised: /^\P{L}*\p{Lu}/u.test(piece), gap: at === 0 ? gap : "" });
    }
    gap = inner.length > 0 ? (/[^\p{L}\p{N}]{0,4}$/u.exec(piece)?.[0] ?? "") : gap + piece;
    if (words.length >= MAX_QUESTION_WORDS) break;
  }
  return words;
}

function tellingCount(words: Word[]): number {
  return new Set(words.map(({ text }) => text).filter((text) => !COMMON_WORDS.has(text))).size;
}

/** Splitting a text into words is the slow part, and most texts lack some word of every run. */
function mayHoldRun(seen: string, words: Word[]): boolean {
  const isMissing = memoize((text: string) => !seen.includes(text));
  for (let start = 0; start + SEED_WORDS <= words.length; ) {
    const gap = words.slice(start, start + SEED_WORDS).findLastIndex(({ text }) => isMissing(text));
    if (gap < 0) return true;
    start += gap + 1;
  }
  return false;
}

/** The longest copy from each place in the question, so that a page's shortened title does not stand for its whole one. */
function findCopies(tokens: string[], words: Word[]): Copy[] {
  const texts = words.map(({ text }) => text);
  const starts = new Map<string, number[]>();
  for (const [at, text] of texts.entries()) starts.set(text, [...(starts.get(text) ?? []), at]);
  const longest = new Map<number | undefined, Copy>();
  let last: { copy: Copy; end: number } | undefined;
  for (let at = 0; at < tokens.length; ) {
    const start = maxBy(starts.get(tokens[at] ?? "") ?? [], (each) => runLength(tokens, at, texts, each)) ?? -1;
    const length = start < 0 ? 0 : runLength(tokens, at, texts, start);
    if (length < SEED_WORDS) {
      at++;
      continue;
    }
    const end = at + length;
    const isResumed = last && at - last.end <= 3 && tokens.slice(last.end, at).includes(ELLIPSIS);
    const before = isResumed && start > (last?.copy.places.at(-1) ?? 0) ? last?.copy : undefined;
    const followsEllipsis =
      before !== undefined || (start > 0 && tokens.slice(Math.max(at - 2, 0), at).includes(ELLIPSIS));
    const copy: Copy = {
      pieces: [...(before?.pieces ?? []), texts.slice(start, start + length)],
      places: [...(before?.places ?? []), ...range(start, start + length)],
      isCut: followsEllipsis || isBrokenOff(tokens, end, texts[start + length]),
      followsEllipsis,
      context: tokens.slice(Math.max(at - CONTEXT_WORDS, 0), end + CONTEXT_WORDS).join(" "),
    };
    if (copy.places.length > (longest.get(copy.places[0])?.places.length ?? 0)) longest.set(copy.places[0], copy);
    last = { copy, end };
    at = end;
  }
  return [...longest.values()];
}

function runLength(tokens: string[], at: number, texts: string[], start: number): number {
  let length = 1;
  while (start + length < texts.length && tokens[at + length] === texts[start + length]) length++;
  return length;
}

function isBrokenOff(tokens: string[], end: number, nextWord: string | undefined): boolean {
  const next = tokens[end];
  if (next === undefined || nextWord === undefined) return false;
  return next === ELLIPSIS || (nextWord.startsWith(next) && (tokens[end + 1] === ELLIPSIS || !COMMON_WORDS.has(next)));
}

interface Evidence {
  question: string;
  bonus: number;
  isAboutAnswers: boolean;
  /** The text has the question's last letters with its question mark, which a cited title lacks. */
  holdsEnding: boolean;
}

function isTelling(copy: Copy, all: Word[], { question, bonus, isAboutAnswers, holdsEnding }: Evidence): boolean {
  const words = copy.places.flatMap((place) => all[place] ?? []);
  const own = words.filter(({ isQuoted }) => !isQuoted);
  if (words.length === all.length) return own.length >= 2;
  const isBesideAnswers = isAboutAnswers && speaksOfAnswers(copy.context, question);
  const asks = isAsking(copy, all);
  const isLong = words.length + bonus >= SHORT_RUN;
  // A table of results keeps the question's start.
  const isOpening = copy.places[0] === 0 && words.length + bonus >= MIN_OPENING_WORDS;
  if (isOpening && tellingCount(words) + bonus >= MIN_OPENING_TELLING_WORDS) {
    if (isBesideAnswers && (copy.isCut || own.length >= 2)) return true;
    if (isAboutAnswers && own.length >= 2 && (copy.isCut || asks)) return true;
    if (copy.isCut && isLong && own.length >= MIN_FRAME_WORDS && (asks || !isTitleCase(own))) return true;
  }
  // A snippet that runs from a quotation into the question's own words is not the quotation's source.
  if (copy.isCut && isLong && own.length >= SEED_WORDS && words.length - own.length >= SEED_WORDS) return true;
  if (own.length + bonus < SHORT_RUN || tellingCount(own) + bonus < MIN_TELLING_WORDS) return false;
  if (copy.isCut && (asks || (holdsEnding && copy.places.at(-1) === all.length - 1))) return true;
  const needed = Math.min(LONG_RUN, Math.ceil(all.filter(({ isQuoted }) => !isQuoted).length * 0.8));
  return own.length >= needed && (asks || isBesideAnswers || !mayBeTitle(copy, all, own));
}

/** Whether the copy holds the start of a clause that asks. A title may itself begin with "How", so its start is passed over. */
function isAsking({ places }: Copy, all: Word[]): boolean {
  const isTitled = followsCue(places, all);
  return places.some((place, at) => {
    const word = all[place];
    if (!word || word.isQuoted || !ASKING.test(word.text)) return false;
    if (place <= 1 && places[0] === 0) return true;
    const gap = word.gap || (COMMON_WORDS.has(all[place - 1]?.text ?? "") ? (all[place - 1]?.gap ?? "") : "");
    if (at === 0 && (isTitled || !/[.?!\n]/.test(gap))) return false;
    return (isTitled ? /[.?!\n]/ : /[.?!\n,;]/).test(gap);
  });
}

/** A title is part of one sentence of the question, and its source has it from its first word on. */
function mayBeTitle({ places, isCut, followsEllipsis }: Copy, all: Word[], own: Word[]): boolean {
  if (followsCue(places, all) || isTitleCase(own) || (!isCut && isReference(own))) return true;
  const startsSentence = ({ gap }: Word): boolean => /[.?!\n]/.test(gap);
  if (followsEllipsis || own.slice(1).some(startsSentence)) return false;
  return !isCut || (places[0] !== 0 && !own.some(startsSentence));
}

/** A page that cites a work may share the cue and a word or two before it. */
function followsCue([first = 0]: number[], all: Word[]): boolean {
  const near = all.slice(Math.max(first - 2, 0), first + 3);
  return first > 0 && (near.some(({ text }) => TITLE_CUE.test(text)) || (all[first]?.gap.includes(":") ?? false));
}

/** As in `Bell, U. (2019). Title. Journal`, which the work itself and all that cite it repeat. */
function isReference(words: Word[]): boolean {
  return words.some(({ text }, at) => /^\d{4}$/.test(text) && words[at + 1]?.gap === ").");
}

function isTitleCase(words: Word[]): boolean {
  const long = words.filter(({ text }) => text.length > 3 && /^\p{L}/u.test(text));
  return long.length > 0 && long.filter(({ isCapitalised }) => isCapitalised).length >= long.length * 0.85;
}
