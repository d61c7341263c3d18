import { LATER_PART } from "../../../documents/source.js";
import { tableHeads } from "./pages.js";
import { ACCENTS, fold, MASK, searchable } from "./searchable.js";

interface Span {
  start: number;
  end: number;
}

interface Matches {
  count: number;
  spans: Span[];
}

const CONTEXT_CHARS = 200;
const MAX_MATCHES = 1000;
const MAX_NEAR_MATCHES = 12;

/** The passages that hold the phrase, or else those that hold most of its words; null when there are none. */
export function findPassages(text: string, given: string, pageAt: (offset: number) => number): string | null {
  const phrase = given.slice(0, 200).replace(/^["'](.+)["']$/, "$1");
  const seen = searchable(text);
  const { count, spans } = exactMatches(text, seen, phrase);
  if (count > 0) {
    const shown = count > spans.length ? `; the first ${spans.length} follow` : "";
    const title = `${count} ${count === 1 ? "match" : "matches"} for "${phrase}"${shown}.`;
    const passages = merged(spans.map((span) => around(text, span)));
    return `${title}\n${render(text, passages, pageAt)}`;
  }
  const near = nearest(text, seen, phrase);
  if (near.length === 0) return null;
  return `No exact match for "${phrase}". These passages hold some of its words.\n${render(text, near, pageAt)}`;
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
  return phrase.split(/\s+/).map(wordPattern).join(String.raw`${marks}(?:\s|<br>)+${marks}`);
}

/** Letters that are also written as two. */
const LIGATURES: Record<string, string> = { ss: "ß", ae: "æ", oe: "œ", fi: "ﬁ", fl: "ﬂ", ff: "ﬀ" };

/** A letter may carry accents of its own, and a PDF may have hyphenated the word at the end of a line. */
function literal(word: string): string {
  const between = `${ACCENTS}*(?:-\n)?`;
  const spelled = Object.entries(LIGATURES).reduce(
    (text, [pair, letter]) => text.replaceAll(letter, pair),
    word.toLowerCase().replace(new RegExp(ACCENTS, "g"), ""),
  );
  const pieces = spelled.match(/ss|ae|oe|f[ilf]|./gsu) ?? [];
  return pieces
    .map((piece) =>
      LIGATURES[piece]
        ? `(?:${[...piece].join(between)}|${LIGATURES[piece]})`
        : piece.replace(/[\\^$.*+?()[\]{}|]/, "\\$&"),
    )
    .join(between);
}

function search(text: string, pattern: string): Matches {
  const spans: Span[] = [];
  let count = 0;
  for (const match of text.matchAll(new RegExp(pattern, "gi"))) {
    if (count++ < MAX_MATCHES) spans.push({ start: match.index, end: match.index + match[0].length });
  }
  return { count, spans };
}

/** Rare words count for more than common ones. */
function nearest(text: string, seen: string, phrase: string): Span[] {
  const words = [
    ...new Set(
      fold(phrase)
        .toLowerCase()
        .match(/[\p{L}\p{N}]{2,}/gu),
    ),
  ].slice(0, 12);
  const searches = words.map((word) => ({ word, ...search(seen, word) }));
  const scored = searches
    .flatMap(({ spans }) => spans.slice(0, 200).map((span) => around(text, span)))
    .map((span) => {
      const passage = seen.slice(span.start, span.end).toLowerCase();
      const held = searches.filter(({ word }) => passage.includes(word));
      return { ...span, score: held.reduce((sum, { count }) => sum + 1 / Math.log2(count + 2), 0) };
    })
    .sort((a, b) => b.score - a.score);
  const best: Span[] = [];
  for (const span of scored) {
    if (best.length < MAX_NEAR_MATCHES && best.every((other) => span.end <= other.start || other.end <= span.start)) {
      best.push(span);
    }
  }
  return best;
}

/** A table's row is its own context. Other text gets some on each side, in whole lines where they are short. */
function around(text: string, match: Span): Span {
  const row = wholeLines(text, match, 2000);
  if (text[row.start] === "|") return row;
  const wider = {
    start: Math.max(0, match.start - CONTEXT_CHARS),
    end: Math.min(text.length, match.end + CONTEXT_CHARS),
  };
  return withinSection(text, match, wholeLines(text, wider, CONTEXT_CHARS / 2));
}

/** A passage is labelled with one heading, so its context stops at the headings on either side of the match. */
function withinSection(text: string, match: Span, { start, end }: Span): Span {
  const before = text.slice(start, match.start + 1).lastIndexOf("\n#");
  const after = text.slice(match.end, end).indexOf("\n#");
  return { start: start + before + 1, end: after >= 0 ? match.end + after : end };
}

function wholeLines(text: string, { start, end }: Span, reach: number): Span {
  const from = Math.max(0, start - reach);
  const before = text.slice(from, start).lastIndexOf("\n");
  const after = text.slice(end, end + reach).indexOf("\n");
  return {
    start: before >= 0 || from === 0 ? from + before + 1 : start,
    end: after >= 0 ? end + after : end + reach >= text.length ? text.length : end,
  };
}

function merged(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const span of spans) {
    const last = result.at(-1);
    if (last && span.start <= last.end) last.end = Math.max(last.end, span.end);
    else result.push({ ...span });
  }
  return result;
}

function render(text: string, spans: Span[], pageAt: (offset: number) => number): string {
  const headAt = tableHeads(text);
  const headings = [...text.matchAll(/^#{1,6} +(.{1,80})/gm)];
  const lines: string[] = [];
  let previous = "";
  for (const { start, end } of spans) {
    const heading = headings.findLast(({ index }) => index <= start)?.[1];
    const head = headAt(start);
    const passage = text.slice(start, end).replace(LATER_PART, "").trim();
    const label = `\n(page=${pageAt(start)}${heading ? `, under "${heading}"` : ""})\n${head}`;
    lines.push(`${head && label === previous ? "" : label}${passage}`);
    previous = label;
  }
  return lines.join("\n");
}
