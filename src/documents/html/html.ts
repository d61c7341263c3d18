import { type ChildNode, type Element, isTag } from "domhandler";
import { singleSpaced } from "../../core/text/spaces.js";
import { splitWhere } from "../sequences.js";
import { LATER_PART, type Parsed } from "../source.js";
import { isNavbox } from "./boilerplate.js";
import { ancestors, descendants, parseHtml, textOf } from "./dom.js";
import { doubtAbout, pageCode } from "./incomplete.js";
import { absolute } from "./links.js";
import { findMainContent } from "./main-content.js";
import { type RenderContext, toMarkdown } from "./markdown.js";
import { isMissingFrom, pageMetadata } from "./metadata.js";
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
  const titles = later
    .filter(isTag)
    .flatMap((element) => [element, ...descendants(element)])
    .filter(isNavbox)
    .map(navboxTitle);
  if (titles.length === 0) return "";
  const names = [...new Set(titles)].filter(Boolean);
  const listed = names.slice(0, MAX_NAMED_NAVBOXES).join("; ") + (names.length > MAX_NAMED_NAVBOXES ? "; …" : "");
  return `\n\n[Navigation boxes are left out here and follow with the menus: ${listed}]`;
}

/** Its heading cell also holds the links "v", "t" and "e". */
function navboxTitle(box: Element): string {
  const parts = descendants(box, "th")[0]?.children.map((node) => singleSpaced(textOf(node))) ?? [];
  return parts.reduce((longest, part) => (part.length > longest.length ? part : longest), "").slice(0, 80);
}
