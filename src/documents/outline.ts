// Short accounts of long documents: their headings, or the start of each of their tables.

import { uniqBy } from "es-toolkit";
import { clipped } from "../core/text/shorten.js";
import { frequencies } from "./sequences.js";

export interface Heading {
  /** From 1. */
  level: number;
  title: string;
  page: number;
}

const MAX_TITLE_CHARS = 70;
const MIN_HEADINGS = 3;
const MIN_PREVIEW_CHARS = 70;
const PREVIEW_ROWS = 4;
/** A printed page with this many headings that end in a number lists the contents. */
const MIN_CONTENTS_ENTRIES = 4;
const MAX_PRINTED_LINES = 100;
const NAMED_PART =
  /^(?:(part|book)|chapter|item|section|article|note|appendix|annex|exhibit|schedule) (?:\d{1,3}(?:\.\d{1,2})?[A-Z]?|[IVXL]{1,6}|[A-Z]|one|two|three|four|five|six|seven|eight|nine|ten)\b/i;
const NUMBERED_PART = /^\d{1,2}((?:\.\d{1,2}){0,3})\.? {1,3}\p{Lu}\p{L}/u;
const TABLE_HEADING = /^(?=## (?:Sheet: |Table \d))/m;

/** The marked headings of pages of text. Without them, lines such as "Item 7." or "2.1 Methods", or each page's first line. */
export function headingsOf(pages: string[]): Heading[] {
  const lines = pages.map((page) => page.split("\n").flatMap((line) => line.trim() || []));
  const marked = lines.flatMap((all, at) =>
    all.flatMap((line) => {
      const level = /^#{1,6}(?= \S)/.exec(line)?.[0].length;
      return level ? { level, title: line.slice(level + 1), page: at + 1 } : [];
    }),
  );
  if (marked.length >= MIN_HEADINGS) return marked;
  const numbered = lines.flatMap((all, at) => {
    const found = all.flatMap((line) => numberedHeading(line.replaceAll("**", ""), at + 1) ?? []);
    const entries = all.filter(
      (line) => (NAMED_PART.test(line) || NUMBERED_PART.test(line)) && /[ .]\d{1,3}$/.test(line.slice(12)),
    );
    return entries.length >= MIN_CONTENTS_ENTRIES && all.length < MAX_PRINTED_LINES ? [] : found;
  });
  return uniqBy(numbered.length >= MIN_HEADINGS ? numbered : firstLines(lines), ({ title }) => title);
}

function numberedHeading(line: string, page: number): Heading | undefined {
  if (line.length > 110) return undefined;
  const named = NAMED_PART.exec(line);
  const rest = line.slice(named?.[0].length);
  // A sentence that refers to a part goes on in lower case, and a table's row or a list of contents ends in a number.
  if (/[,;]$|\. \p{Lu}.{0,100} \p{Ll}{1,30}$/u.test(line.slice(12)) || / [\d$(][\d.,%)]*$/.test(rest)) return undefined;
  if (named)
    return /^\p{Lu}/u.test(line) && /^(?:$|[\s.:–—-]{1,5}(?:$|\p{Lu}))/u.test(rest)
      ? { level: named[1] ? 1 : 2, title: line, page }
      : undefined;
  const depth = NUMBERED_PART.exec(line)?.[1];
  const isTitle = line.length <= MAX_TITLE_CHARS && !/[.:]$/.test(line);
  return depth !== undefined && isTitle ? { level: 2 + depth.split(".").length, title: line, page } : undefined;
}

/** A line that starts many pages is their running head. */
function firstLines(pages: string[][]): Heading[] {
  const keyOf = (line: string): string => line.replace(/\d+/g, "");
  const starts = pages.map((lines) => lines.slice(0, 3));
  const uses = frequencies(starts.flat().map(keyOf));
  const isRare = (line: string): boolean => (uses.get(keyOf(line)) ?? 0) <= Math.max(3, pages.length / 4);
  return starts.flatMap((lines, at) => {
    const title = lines.find((line) => /\p{L}{2}/u.test(line) && isRare(line));
    return title ? { level: 1, title, page: at + 1 } : [];
  });
}

/** A line each, after its page. Where they do not fit, the deepest go first, and then the rest are thinned evenly. */
export function listHeadings(headings: Heading[], maxChars: number): string {
  const textOf = (some: Heading[]): string =>
    some.map(({ title, page }) => `${page}: ${clipped(title.replace(/\s+/g, " "), MAX_TITLE_CHARS)}`).join("\n");
  const room = maxChars - 40;
  const levels = [...new Set(headings.map(({ level }) => level))].sort((a, b) => a - b);
  const upTo = levels.map((deepest) => headings.filter(({ level }) => level <= deepest));
  const fitting = upTo.findLast((some) => textOf(some).length <= room) ?? [];
  const next = upTo[upTo.indexOf(fitting) + 1] ?? [];
  let kept = fitting;
  // A few top headings say little, so some of the next level join them.
  for (let step = 2; textOf(kept).length < room / 3 && step <= next.length; step = Math.ceil(step * 1.2)) {
    const thinned = next.filter((heading, at) => at % step === 0 || fitting.includes(heading));
    if (textOf(thinned).length > room) continue;
    kept = thinned;
    break;
  }
  const more = headings.length - kept.length;
  return `${textOf(kept)}${more > 0 ? `\n(${more} more headings are left out.)` : ""}`.trim();
}

/** The size, columns and first rows of each sheet or table, or the start of any other text. */
export function previewOf(markdown: string, maxChars: number, placeOf?: (offset: number) => string): string {
  const [before = "", ...rest] = markdown.split(TABLE_HEADING);
  const startsWithTable = markdown.search(TABLE_HEADING) === 0;
  const tables = startsWithTable ? [before, ...rest] : rest;
  if (tables.length === 0) return clipped(startOf(markdown, maxChars).join("\n"), maxChars);
  const shown = tables.slice(0, Math.max(Math.floor(maxChars / MIN_PREVIEW_CHARS), 1));
  const more = tables.length > shown.length ? `\n(and ${tables.length - shown.length} more)` : "";
  const share = Math.floor((maxChars - more.length) / shown.length) - 1;
  let offset = startsWithTable ? 0 : before.length;
  const previews = shown.map((table) => {
    const [heading = "", ...lines] = startOf(table, 20_000);
    const place = placeOf?.(offset) ?? "";
    offset += table.length;
    return clipped([heading.slice(3) + place, ...lines.filter((line) => line.startsWith("|"))].join("\n"), share);
  });
  return previews.join("\n") + more;
}

/** The first lines that hold content. Of a table, a few rows, without what brackets add to the values shown. */
function startOf(markdown: string, maxChars: number): string[] {
  const lines = markdown
    .slice(0, maxChars * 4 + 2000)
    .split("\n")
    .filter((line) => line.trim() && !/^\|---|^\| Row \| [A-Z]+ \||^\[Fonts, colours/.test(line))
    .map((line) =>
      line.startsWith("|") ? line.replace(/ \[=[^[\]]*\]/g, "").replace(/(?: {2}\|){2,200}$/, "") : line,
    );
  let rows = 0;
  const end = lines.findIndex((line) => line.startsWith("|") && ++rows > PREVIEW_ROWS);
  return end < 0 ? lines : lines.slice(0, end);
}
