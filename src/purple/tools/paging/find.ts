import { tableHeads } from "./pages.js";

interface Span {
  start: number;
  end: number;
}

const contextChars = 200;
const mostMatches = 1000;
const mostNearMatches = 12;

/** The passages that hold the phrase, or else those that hold most of its words; null when there are none. */
export function findPassages(text: string, given: string, pageAt: (offset: number) => number): string | null {
  const phrase = given.slice(0, 200).replace(/^["'](.+)["']$/, "$1");
  const { count, spans } = search(text, phrasePattern(phrase));
  if (count > 0) {
    const shown = count > spans.length ? `; the first ${spans.length} follow` : "";
    const title = `${count} ${count === 1 ? "match" : "matches"} for "${phrase}"${shown}.`;
    const passages = merged(spans.map((span) => around(text, span)));
    return `${title}\n${render(text, passages, pageAt)}`;
  }
  const near = nearest(text, phrase);
  if (near.length === 0) return null;
  return `No exact match for "${phrase}". These passages hold some of its words.\n${render(text, near, pageAt)}`;
}

/** Between words and around punctuation there may be emphasis, or the brackets and address of a link. */
function phrasePattern(phrase: string): string {
  const marks = String.raw`(?:[*[]|\]\([^\s]{1,300}?\)){0,6}`;
  const wordPattern = (word: string): string =>
    word
      .split(/(?=[,;:.]$|['’]s$)/)
      .map(literal)
      .join(marks);
  return phrase.split(/\s+/).map(wordPattern).join(String.raw`${marks}\s+${marks}`);
}

/** A PDF may have hyphenated the word at the end of a line. */
function literal(word: string): string {
  const letters = [...word].map((letter) => letter.replace(/[\\^$.*+?()[\]{}|]/, "\\$&").replace(/['’]/, "['’]"));
  return letters.join("(?:-\n)?");
}

function search(text: string, pattern: string): { count: number; spans: Span[] } {
  const spans: Span[] = [];
  let count = 0;
  for (const match of text.matchAll(new RegExp(pattern, "gi"))) {
    if (count++ < mostMatches) spans.push({ start: match.index, end: match.index + match[0].length });
  }
  return { count, spans };
}

/** Rare words count for more than common ones. */
function nearest(text: string, phrase: string): Span[] {
  const words = [...new Set(phrase.toLowerCase().match(/[\p{L}\p{N}]{2,}/gu))].slice(0, 12);
  const searches = words.map((word) => ({ word, ...search(text, word) }));
  const scored = searches
    .flatMap(({ spans }) => spans.slice(0, 200).map((span) => around(text, span)))
    .map((span) => {
      const passage = text.slice(span.start, span.end).toLowerCase();
      const held = searches.filter(({ word }) => passage.includes(word));
      return { ...span, score: held.reduce((sum, { count }) => sum + 1 / Math.log2(count + 2), 0) };
    })
    .sort((a, b) => b.score - a.score);
  const best: Span[] = [];
  for (const span of scored) {
    if (best.length < mostNearMatches && best.every((other) => span.end <= other.start || other.end <= span.start)) {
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
    start: Math.max(0, match.start - contextChars),
    end: Math.min(text.length, match.end + contextChars),
  };
  return withinSection(text, match, wholeLines(text, wider, contextChars / 2));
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
    const label = `\n(page=${pageAt(start)}${heading ? `, under "${heading}"` : ""})\n${head}`;
    lines.push(`${head && label === previous ? "" : label}${text.slice(start, end).trim()}`);
    previous = label;
  }
  return lines.join("\n");
}
