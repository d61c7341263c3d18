import { type ChildNode, type Element, isTag } from "domhandler";
import { compact, maxBy, uniq } from "es-toolkit";
import { isRecord, type Json, recordsOf, strictJson } from "../../core/text/json.js";
import { singleSpaced } from "../../core/text/shorten.js";
import { splitWhere } from "../sequences.js";
import { LATER_PART, type Parsed } from "../source.js";
import { isNavbox } from "./boilerplate.js";
import { ancestors, descendants, parseHtml, textOf } from "./dom.js";
import { doubtAbout, pageCode } from "./incomplete.js";
import { absolute } from "./links.js";
import { findMainContent } from "./main-content.js";
import { type RenderContext, toMarkdown } from "./markdown.js";
import { pageStyles } from "./styles.js";
import { keepVisible } from "./visible.js";

/** They describe a page, wherever in it they stand. */
const HEAD_ELEMENTS = ["title", "base", "style", "meta", "link", "script"];
/** Menus no longer than the notice that they were left out simply follow. */
const MAX_APPENDED_CHARS = 100;
const MAX_NAMED_NAVBOXES = 8;
/** With less prose than this, a page's own description is worth showing. */
const DESCRIBED_CHARS = 200;
const MIN_TEASER_LINKS = 15;
const MIN_PARAGRAPH_CHARS = 200;

interface Metadata {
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

/** A document as markdown, all of it in its own order, with its title, absolute links, superscripts and tables. */
export function htmlToMarkdown(html: string, url?: string): string {
  const document = parseHtml(html);
  const { title, options } = pageContext(descendants(document, ...HEAD_ELEMENTS), url);
  keepVisible(document, options.styleOf);
  return titled(title, "", toMarkdown(document.children, options));
}

/** A web page as markdown: its main content first, then its menus, side bars and footers as a later part. */
export function webPageToMarkdown(html: string, url?: string): Parsed {
  const document = parseHtml(html);
  const elements = descendants(document, ...HEAD_ELEMENTS);
  const { title, options } = pageContext(elements, url);
  const { byline, description, articleBody } = pageMetadata(elements, options.baseUrl);
  const code = pageCode(document, elements, html);
  keepVisible(document, options.styleOf);
  const layout = findMainContent(document);
  const [teasers, shown] = splitAtHeadline(
    toMarkdown(document.children, { ...options, skipped: new Set(layout.later) }),
  );
  const later = [teasers, laterMarkdown(layout.later, options)].filter(Boolean).join("\n\n");
  const body = [
    layout.proseChars < DESCRIBED_CHARS && description && `Description: ${description}`,
    shown,
    articleBody && isMissingFrom(shown + later, articleBody) && htmlToMarkdown(articleBody, options.baseUrl),
  ];
  const main = body.filter(Boolean).join("\n\n");
  const doubt = doubtAbout(code, layout, title);
  const isBrief = later.replace(/\]\([^\s\]]+\)/g, "").length <= MAX_APPENDED_CHARS;
  if (!main || isBrief) return { markdown: titled(title, byline, [main, later].filter(Boolean).join("\n\n")), doubt };
  return { markdown: `${titled(title, byline, main)}${navboxNote(layout.later)}\n\n${LATER_PART}\n\n${later}`, doubt };
}

/** A portal may put rows of links to other stories above an article's headline, outside any menu. */
function splitAtHeadline(markdown: string): [teasers: string, rest: string] {
  const at = markdown.search(/^# /m);
  const [above, rest] = [markdown.slice(0, Math.max(at, 0)), markdown.slice(Math.max(at, 0))];
  const hasProse = (text: string): boolean =>
    text.split("\n").some((line) => line.length >= MIN_PARAGRAPH_CHARS && !line.includes("]("));
  const isTeasers = above.split("](").length > MIN_TEASER_LINKS && !hasProse(above) && !above.includes("\n|");
  return isTeasers && hasProse(rest) ? [above.trimEnd(), rest] : ["", markdown];
}

function pageContext(elements: Element[], url: string | undefined): { title: string; options: RenderContext } {
  const named = (wanted: string): Element[] => elements.filter(({ name }) => name === wanted);
  const title = singleSpaced(textOf(named("title").find(({ namespace }) => !namespace?.endsWith("svg"))));
  const baseUrl = absolute(named("base")[0]?.attribs.href, url) ?? url;
  const sheets = named("style").filter((sheet) => ancestors(sheet)[0]?.name !== "noscript");
  return { title, options: { baseUrl, pageUrl: url, styleOf: pageStyles(sheets) } };
}

function titled(title: string, byline: string, body: string): string {
  const heading = title && `# ${title}`;
  const rest = heading && body.split("\n", 1)[0] === heading ? body.slice(heading.length).replace(/^\n+/, "") : body;
  return [heading, byline, rest].filter(Boolean).join("\n\n");
}

/** Sites repeat a menu for small screens. */
function laterMarkdown(nodes: ChildNode[], options: RenderContext): string {
  const runs = splitWhere(nodes, (node, last) => last !== node.prev);
  return [...new Set(runs.map((run) => toMarkdown(run, options)))].filter(Boolean).join("\n\n");
}

/** Wikipedia's navigation boxes hold rosters and successions, which a model would not look for among menus. */
function navboxNote(later: ChildNode[]): string {
  const boxes = later.filter(isTag).flatMap((element) => [element, ...descendants(element)]);
  // A box's heading cell also holds the links "v", "t" and "e".
  const titles = boxes.filter(isNavbox).map((box) => {
    const parts = descendants(box, "th")[0]?.children.map((node) => singleSpaced(textOf(node))) ?? [];
    return maxBy(parts, (part) => part.length)?.slice(0, 80);
  });
  if (titles.length === 0) return "";
  const names = compact(uniq(titles));
  const listed = names.slice(0, MAX_NAMED_NAVBOXES).join("; ") + (names.length > MAX_NAMED_NAVBOXES ? "; …" : "");
  return `\n\n[Navigation boxes are left out here and follow with the menus: ${listed}]`;
}

/** `elements` are the page's meta, link and script elements. */
function pageMetadata(elements: Element[], baseUrl: string | undefined): Metadata {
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
function isMissingFrom(shown: string, html: string): boolean {
  const wordsOf = (text: string): string[] => text.match(/[\p{L}\p{N}]{3,}/gu) ?? [];
  const words = wordsOf(textOf(parseHtml(html)));
  const present = new Set(wordsOf(shown));
  return words.filter((word) => !present.has(word)).length > words.length / 5;
}
