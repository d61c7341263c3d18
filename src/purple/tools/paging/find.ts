import { sumBy } from "es-toolkit";
import { PAGE_HEADING } from "../../../documents/page-ranges.js";
import { LATER_PART } from "../../../documents/source.js";
import { allMatches, formsOf, MAX_MATCHES, type Span, search, searchable, wordsOf } from "./matches.js";
import { tableHeads } from "./pages.js";

const MAX_NEAR_MATCHES = 12;
/** A passage stops at a heading, so none runs from one text into the next. */
const TEXT_BREAK = "\n#\n";

interface Places {
  pageAt(offset: number): number;
  archive?: string;
}

const MAX_ROW_CHARS = 8000;
const CONTEXT_CHARS = 200;
/** A match in a heading names the text below it, so more of that follows. */
const SECTION_CHARS = 800;

/** The passages that hold the phrase, or else those that hold most of its words; null when there are none. */
export function findPassages(text: string, given: string, places: Places): string | null {
  const phrase = phraseOf(given);
  const seen = searchable(text);
  const [exact, other] = allMatches(text, seen, phrase);
  const count = exact.count + other.length;
  if (count > 0) {
    const spans = [...exact.spans, ...other].sort((a, b) => a.start - b.start).slice(0, MAX_MATCHES);
    const forms = other.length > 0 ? `, ${other.length} of them in other forms of its words` : "";
    const shown = count > spans.length ? `; the first ${spans.length} follow` : "";
    const title = `${count} ${count === 1 ? "match" : "matches"} for "${phrase}"${forms}${shown}.`;
    return `${title}\n${render(text, merged(spans.map((span) => around(text, span))), places)}`;
  }
  const near = nearest(text, seen, phrase);
  if (near.length === 0) return null;
  return `No exact match for "${phrase}". These passages hold some of its words.\n${render(text, near, places)}`;
}

/** The indexes of the texts that hold the phrase, most matches first. Where none does, of the few that come nearest. */
export function bestTexts(texts: string[], given: string): number[] {
  const phrase = phraseOf(given);
  const seen = texts.map(searchable);
  const counts = texts.map((text, at) => {
    const [exact, other] = allMatches(text, seen[at] ?? "", phrase);
    return exact.count + other.length / 2;
  });
  const holders = [...counts.keys()].filter((at) => counts[at]).sort((a, b) => (counts[b] ?? 0) - (counts[a] ?? 0));
  if (holders.length > 0) return holders;
  const joined = (parts: string[]): string => TEXT_BREAK + parts.join(TEXT_BREAK);
  let length = 0;
  const ends = texts.map((text) => (length += TEXT_BREAK.length + text.length));
  const near = nearest(joined(texts), joined(seen), phrase).map(({ start }) => ends.findIndex((end) => start < end));
  return [...new Set(near)].slice(0, MAX_NEAR_MATCHES / 3);
}

function phraseOf(given: string): string {
  return given.slice(0, 200).replace(/^["'](.+)["']$/, "$1");
}

/** Rare words count for more than common ones. */
function nearest(text: string, seen: string, phrase: string): Span[] {
  const words = [...new Set(wordsOf(phrase).filter((word) => word.length > 1))].slice(0, 12).map(formsOf);
  const searches = words.map((word) => ({ pattern: new RegExp(word, "i"), ...search(seen, word) }));
  const scored = searches
    .flatMap(({ spans }) => spans.slice(0, 200).map((span) => around(text, span)))
    .map((span) => {
      const passage = seen.slice(span.start, span.end);
      const held = searches.filter(({ pattern }) => pattern.test(passage));
      return { ...span, score: sumBy(held, ({ count }) => 1 / Math.log2(count + 2)) };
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
export function around(text: string, match: Span): Span {
  const row = wholeLines(text, match, MAX_ROW_CHARS);
  if (text[row.start] === "|") return row;
  const reach = text[row.start] === "#" ? SECTION_CHARS : CONTEXT_CHARS;
  const wider = { start: Math.max(0, match.start - CONTEXT_CHARS), end: Math.min(text.length, match.end + reach) };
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

function render(text: string, spans: Span[], { pageAt, archive }: Places): string {
  const headAt = tableHeads(text);
  const headings = [...text.matchAll(/^#{1,6} +(.+)/gm)];
  const members = archive ? headings.filter(([line]) => line.startsWith(`# ${archive}/`)) : [];
  const pages = [...text.matchAll(PAGE_HEADING)];
  const lines: string[] = [];
  const given = new Set<string>();
  let previous = "";
  for (const { start, end } of spans) {
    const member = members.findLast(({ index }) => index <= start);
    const lastOf = (marks: RegExpExecArray[]): string | undefined =>
      marks.findLast(({ index }) => index <= start && index > (member?.index ?? -1))?.[1];
    const [page, heading] = [lastOf(pages), lastOf(headings)];
    const place = [
      member && `path="${member[1]}"`,
      page ? `pages="${page}"` : !member && `page=${pageAt(start)}`,
      heading && `under "${heading.slice(0, 80)}"`,
    ];
    const head = headAt(start);
    const passage = text.slice(start, end).replace(LATER_PART, "").trim();
    const label = `\n(${place.filter(Boolean).join(", ")})\n${head && captionOf(text, head, start)}${head}`;
    // Equal rows of a table are data, and stay.
    const isRepeat = !head && passage.length > CONTEXT_CHARS && given.has(passage);
    given.add(passage);
    const shown = isRepeat ? `[As above: ${passage.slice(0, 40).replace(/\s+/g, " ")}…]` : passage;
    lines.push(`${head && label === previous ? "" : label}${shown}`);
    previous = label;
  }
  return lines.join("\n");
}

/** The short lines right above a table that give its unit or its period. */
function captionOf(text: string, head: string, row: number): string {
  const top = text.lastIndexOf(head, row);
  const [, ...lines] = text.slice(Math.max(top - 300, 0), top).split("\n");
  const above = lines.filter(Boolean).slice(-2);
  const isCaption = (line: string): boolean =>
    line.length < 100 && !/^[|#]|rows? below/.test(line) && /illions|thousands|\b(19|20)\d\d\b|\bended\b/i.test(line);
  return above.map((line) => (isCaption(line) ? `${line}\n` : "")).join("");
}
