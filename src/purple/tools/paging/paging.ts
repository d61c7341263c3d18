import { z } from "zod";
import { GaiaError } from "../../../core/contract/errors.js";
import { findPassages } from "./find.js";
import { mainEnd, type Page, splitPages } from "./pages.js";

export interface View {
  /** From 1. With `find`, it is a page of the matches. */
  page?: number;
  find?: string;
  /** The document's own pages, such as `71-72`. */
  pages?: string;
}

export const pagesInput = z
  .preprocess((given) => (Array.isArray(given) || typeof given === "number" ? String(given) : given), z.string())
  .optional();

interface PageView extends View {
  maxChars: number;
  /** The markdown is only the start of a document, so the number of pages is not known. */
  partial?: boolean;
  /** What the document holds and the markdown lacks, such as "pages 21-40, which are scans". */
  unread?: string;
  /** A page of its own before the text: an archive's previews. */
  front?: string;
  /** The name that starts the headings of an archive's members. */
  archive?: string;
}

/** Room for the line that says how to get the rest. */
const FOOTER_CHARS = 120;
/** A search that finds more is usually too wide, and every later step would pay for all of it. */
const MAX_MATCHES_CHARS = 10_000;

/** One page, or the matches in context. It is never longer than `maxChars`. A page past the end is an error. */
export function paginate(markdown: string, view: PageView): string {
  const phrase = view.find?.trim();
  const number = Math.max(1, Math.floor(view.page || 1));
  const text = phrase ? matchesPage(markdown, phrase, number, view) : textPage(markdown, number, view);
  return text.slice(0, view.maxChars).toWellFormed();
}

function pageSize(maxChars: number): number {
  return Math.max(maxChars - FOOTER_CHARS, Math.ceil(maxChars / 2), 2);
}

/** None for a text that is given whole. With no limit, that includes its later part. */
export function pagesOf(markdown: string, maxChars: number): Page[] {
  const isWhole = maxChars === Infinity || (markdown.length <= maxChars && mainEnd(markdown) === markdown.length);
  return isWhole ? [] : splitPages(markdown, pageSize(maxChars));
}

function textPages(markdown: string, { front, maxChars }: PageView): Page[] {
  return front
    ? [{ start: 0, end: 0, lead: "" }, ...splitPages(markdown, pageSize(maxChars))]
    : pagesOf(markdown, maxChars);
}

function textPage(markdown: string, number: number, view: PageView): string {
  const pages = textPages(markdown, view);
  if (pages.length === 0 && number === 1) return markdown;
  const page = pages[number - 1];
  if (!page) throw new GaiaError(`There is no page ${number}: the text ends at page=${pages.length || 1}.`);
  const place = view.partial ? `Page ${number}` : `Page ${number} of ${pages.length}`;
  if (view.front && number === 1)
    return `${view.front}\n\n[Previews only. Read a file by its path, search all with find, or read all from page=2.]`;
  const text = (page.lead + markdown.slice(page.start, page.end)).trimEnd();
  if (number === pages.length) return `${text}\n\n[${place}. The end.]`;
  if (page.end === mainEnd(markdown)) {
    return `${text}\n\n[${place}. End of the main text. Left out: menus, links, comments. For those use page=${number + 1}, or find.]`;
  }
  return `${text}\n\n[${place}. For more, call again with page=${number + 1}, or with find="words" to search it all.]`;
}

function matchesPage(markdown: string, phrase: string, asked: number, view: PageView): string {
  const unread = view.unread ?? (view.partial ? "all but its start" : undefined);
  const caveat = unread ? `[Only part of the text was searched. Not searched: ${unread}.]\n` : "";
  const room = view.maxChars === Infinity ? Infinity : Math.min(view.maxChars - caveat.length, MAX_MATCHES_CHARS);
  const pages = textPages(markdown, view);
  const pageAt = (offset: number): number => pages.findIndex((page) => offset < page.end) + 1 || 1;
  const found = findPassages(markdown, phrase, { pageAt, archive: view.archive });
  if (found === null) {
    return `${caveat}No match for "${phrase.slice(0, 80)}". Try one shorter word, or leave out find to read the text.`;
  }
  const parts = splitPages(found, pageSize(room));
  // Models often keep the page that they were on when they start to search.
  const number = asked <= parts.length ? asked : 1;
  const part = parts[number - 1];
  const text = caveat + (part ? (part.lead + found.slice(part.start, part.end)).trimEnd() : found);
  if (number < parts.length) {
    return `${text}\n\n[Matches, part ${number} of ${parts.length}. For more, call again with the same find and page=${number + 1}.]`;
  }
  return pages.length > 1
    ? `${text}\n\n[To read around a match, call again with the place in its label and no find.]`
    : text;
}
