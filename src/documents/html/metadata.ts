import type { Element } from "domhandler";
import { isRecord, type Json, recordsOf, strictJson } from "../../core/text/json.js";
import { singleSpaced } from "../../core/text/spaces.js";
import { parseHtml, textOf } from "./dom.js";
import { absolute } from "./links.js";

/** What a page says of itself outside its visible text. */
export interface Metadata {
  /** One line of authors, dates and related addresses. It may be empty. */
  byline: string;
  description: string;
  /** The text of an article that is given as JSON-LD, which may be HTML. */
  articleBody: string;
}

const MAX_AUTHORS = 30;
const AUTHOR =
  /^(author|citation_author|article:author|dc(terms)?\.creator|(parsely-|sailthru\.|og:(article:)?)author)$/;
const PUBLISHED =
  /^((og:)?(article:)?published_time|citation_(publication_|online_)?date|(sailthru\.|parsely-pub-)date|dc(terms)?\.(date|issued|created|date\.issued)|date|pubdate|publish[-_]?date|datepublished|uploaddate)$/;
const MODIFIED =
  /^((og:)?article:modified_time|og:updated_time|dc(terms)?\.(date\.)?modified|last-modified|datemodified)$/;

/** `elements` are the page's meta, link and script elements. */
export function pageMetadata(elements: Element[], baseUrl: string | undefined): Metadata {
  const tags = elements.filter(({ name, attribs }) => name === "meta" && attribs.content?.trim());
  const meta = (pattern: RegExp): string[] =>
    tags
      .filter(({ attribs }) => pattern.test((attribs.name ?? attribs.property ?? attribs.itemprop ?? "").toLowerCase()))
      .map(({ attribs }) => singleSpaced(attribs.content ?? ""));
  const items = elements.filter(({ attribs }) => attribs.type === "application/ld+json").flatMap(linkedData);
  const data = (key: string): string[] => items.flatMap((item) => namesIn(item[key]));
  // A blog's link with a title leads to its next post, not to more of this one.
  const next = elements.find(({ name, attribs }) => name === "link" && attribs.rel === "next" && !attribs.title);
  const linkTo = (label: string, href: string | undefined): string | undefined => {
    const url = absolute(href, baseUrl);
    return url && `[${label}](${url})`;
  };
  const authors = [...new Set([...meta(AUTHOR), ...data("author")])].filter((name) => !/^https?:/.test(name));
  const more = authors.length > MAX_AUTHORS ? ` and ${authors.length - MAX_AUTHORS} more` : "";
  const [published] = [...meta(PUBLISHED), ...data("datePublished")];
  const [modified] = [...meta(MODIFIED), ...data("dateModified")];
  const [doi] = meta(/^citation_doi$/);
  const facts = [
    authors.length > 0 && `Author: ${authors.slice(0, MAX_AUTHORS).join("; ")}${more}`,
    published && `Published: ${published}`,
    modified && modified !== published && `Modified: ${modified}`,
    doi && `DOI: ${doi}`,
    linkTo("PDF", meta(/^citation_pdf_url$/)[0]),
    linkTo("Next page", next?.attribs.href),
  ];
  return {
    byline: facts.filter(Boolean).join(" · "),
    description: meta(/^(og:)?description$/)[0] ?? "",
    articleBody: data("articleBody")[0] ?? "",
  };
}

/** The top-level items of a JSON-LD script. */
function linkedData(script: Element): Json[] {
  // Many sites leave raw line breaks in the strings.
  const value = strictJson(textOf(script).replace(/[\r\n\t]/g, " "));
  return recordsOf([value].flat()).flatMap((item) => [item, ...recordsOf([item["@graph"]].flat())]);
}

function namesIn(value: unknown): string[] {
  const names = [value].flat().map((entry) => (isRecord(entry) ? entry.name : entry));
  return names.filter((name) => typeof name === "string").filter((name) => name.trim() !== "");
}

/** Whether `shown` lacks much of `html`'s text, as a teaser does. */
export function isMissingFrom(shown: string, html: string): boolean {
  const wordsOf = (text: string): string[] => text.match(/[\p{L}\p{N}]{3,}/gu) ?? [];
  const words = wordsOf(textOf(parseHtml(html)));
  const present = new Set(wordsOf(shown));
  return words.filter((word) => !present.has(word)).length > words.length / 5;
}
