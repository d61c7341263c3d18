import { GaiaError } from "../../../core/contract/errors.js";
import { findPassages } from "./find.js";
import { splitPages } from "./pages.js";

export interface View {
  /** From 1. With `find`, it is a page of the matches. */
  page?: number;
  find?: string;
}

export interface PageView extends View {
  maxChars: number;
  /** The markdown is only the start of a document, so the number of pages is not known. */
  partial?: boolean;
}

/** Room for the line that says how to get the rest. */
const footerChars = 120;

/** One page, or the matches in context. It is never longer than `maxChars`. A page past the end is an error. */
export function paginate(markdown: string, view: PageView): string {
  const phrase = view.find?.trim();
  const text = phrase ? matchesPage(markdown, phrase, view) : textPage(markdown, view);
  return text.slice(0, view.maxChars).toWellFormed();
}

function pageSize(maxChars: number): number {
  return Math.max(maxChars - footerChars, Math.ceil(maxChars / 2), 2);
}

function pageNumber(view: View): number {
  return Math.max(1, Math.floor(view.page || 1));
}

function textPage(markdown: string, view: PageView): string {
  const number = pageNumber(view);
  const pages = markdown.length <= view.maxChars ? [] : splitPages(markdown, pageSize(view.maxChars));
  if (pages.length === 0 && number === 1) return markdown;
  const page = pages[number - 1];
  if (!page) throw new GaiaError(`There is no page ${number}: the text ends at page=${pages.length || 1}.`);
  const text = (page.lead + markdown.slice(page.start, page.end)).trimEnd();
  const place = view.partial ? `Page ${number}` : `Page ${number} of ${pages.length}`;
  if (number === pages.length) return `${text}\n\n[${place}. The end.]`;
  return `${text}\n\n[${place}. For more, call again with page=${number + 1}, or with find="words" to search it all.]`;
}

function matchesPage(markdown: string, phrase: string, view: PageView): string {
  const size = pageSize(view.maxChars);
  const pages = markdown.length <= view.maxChars ? [] : splitPages(markdown, size);
  const pageAt = (offset: number): number => pages.findIndex((page) => offset < page.end) + 1 || 1;
  const found = findPassages(markdown, phrase, pageAt);
  if (found === null) {
    return `No match for "${phrase.slice(0, 80)}". Try one shorter word, or leave out find to read the text.`;
  }
  const parts = splitPages(found, size);
  // Models often keep the page that they were on when they start to search.
  const number = pageNumber(view) <= parts.length ? pageNumber(view) : 1;
  const part = parts[number - 1];
  const text = part ? (part.lead + found.slice(part.start, part.end)).trimEnd() : found;
  if (number < parts.length) {
    return `${text}\n\n[Matches, part ${number} of ${parts.length}. For more, call again with the same find and page=${number + 1}.]`;
  }
  return pages.length > 1 ? `${text}\n\n[To read around a match, call again with its page and no find.]` : text;
}
