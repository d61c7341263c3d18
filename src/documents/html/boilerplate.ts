import { type ChildNode, type Element, isTag, type ParentNode } from "domhandler";
import { singleSpaced } from "../../core/text/shorten.js";
import { ancestors, children, descendants, nameSet, textOf } from "./dom.js";
import { MIN_ARTICLE_CHARS, prose, type SizeOf, without } from "./sizes.js";

type Test = (element: Element) => boolean;

const MENU_ROLES = nameSet("navigation banner search menu menubar dialog alertdialog toolbar");
const MENU_NAMES = nameSet(`nav navbar navigation menu menubar mainmenu mainnav submenu topnav topbar breadcrumb
  breadcrumbs skip share sharing sharedaddy shariff social portlet`);
/** Never a page's content. */
const FRAME_NAMES = nameSet("footer masthead navbox sidebar modal popup newsletter login related relatedposts");
/** Beside an article these are extras. On a page without one they may be all there is. */
const EXTRA_NAMES = nameSet(`aside recommended recommendations subscribe promo advert advertisement ads signup respond
  comments commentlist disqus authorbox`);
/** Extras only where they are made of links. */
const LINK_LIST_NAMES = nameSet("teaser teasers widget tags tagcloud categories");
const PAGINATION_NAMES = nameSet("pagination pager paging pagenav paginator pagenavi");
const CONTENTS_NAMES = nameSet("toc toctree tableofcontents");
const TABLE_PARTS = nameSet("thead tbody tfoot tr td th caption");

const CONSENT = /consent|gdpr|cookie.?(banner|notice|bar|law|hint|message|popup)/i;
const SHARE_LINK =
  /^mailto:\s?\?|\/(sharer|share|shareArticle|intent\/tweet|pin\/create|add_to)\b.{0,300}https?(:|%3A)/i;
const NEXT_TEXT =
  /^[\s\p{P}\p{S}]*(next|older|more results|weiter|nächste|suivante?|siguiente|次|下一)( ?(page|posts|entries|results|chapter|seite|へ|页))?[\s\p{P}\p{S}]*$/iu;

/** As in "Next: The lamp room". */
const NEXT_TITLE = /^\W*next( (page|chapter|part|section))?\s*:/i;
const CONTENTS_HEADING = /^((table of )?contents|chapters|inhalt(sverzeichnis)?|sommaire|índice|目次|目录)$/i;

const MAX_PAGINATION_CHARS = 300;
const MAX_PAGE_NUMBERS_CHARS = 60;
const MAX_CONTENTS_CHARS = 2500;
const MAX_SHOWN_OPTIONS = 12;
const MAX_NOTICE_CHARS = 300;
const MAX_FRAME_PROSE_CHARS = 1000;

export function isMainLandmark({ name, attribs }: Element): boolean {
  return name === "main" || attribs.role === "main";
}

export function isLandmark(element: Element): boolean {
  return isMainLandmark(element) || element.attribs.itemprop === "articleBody";
}

export function isNavbox({ attribs }: Element): boolean {
  return /(^|\s)navbox(\s|$)/.test(attribs.class ?? "");
}

/** `outline` is the page's landmarks and top headings. */
export function findMenus(body: ParentNode, outline: Element[], sizeOf: SizeOf): Element[] {
  return findOutsideContent(body, outline, sizeOf, (element) => isMenu(element, sizeOf));
}

export function findAsides(body: ParentNode, outline: Element[], sizeOf: SizeOf): Element[] {
  const asides = findOutsideContent(body, outline, sizeOf, (element) => isFrame(element) || isExtra(element, sizeOf));
  return without(sizeOf, asides)(body).substance >= MIN_ARTICLE_CHARS ? asides : asides.filter(isFrame);
}

/** The way to the next page, and the table of contents. A reader needs them wherever they stand. */
export function findPageNavigation(elements: Element[], sizeOf: SizeOf): Element[] {
  return outermost(elements, (element) => {
    const { name, attribs } = element;
    const { all, linked } = sizeOf(element);
    const label = `${attribs["aria-label"]} ${attribs.role}`;
    if (name === "a") return /\bnext\b/i.test(`${attribs.rel} ${label}`) || saysNext(singleSpaced(textOf(element)));
    if (all <= MAX_PAGE_NUMBERS_CHARS && isPageNumbers(element)) return true;
    if (isNamed(element, PAGINATION_NAMES) || /pagina|pages/i.test(label)) return all <= MAX_PAGINATION_CHARS;
    const heading = name === "nav" ? textOf(descendants(element, "h2", "h3", "h4")[0]) : "";
    const isContents =
      /contents|doc-toc|chapters/i.test(`${label} ${attribs.id} ${heading}`) ||
      CONTENTS_HEADING.test(textOf(children(element, "h2", "h3", "h4")[0]).trim());
    return (isContents || isNamed(element, CONTENTS_NAMES)) && all <= MAX_CONTENTS_CHARS && linked > all / 2;
  });
}

function saysNext(text: string): boolean {
  return NEXT_TEXT.test(text) || NEXT_TITLE.test(text);
}

/** Links called "2" and "3", whatever the language of those around them. A calendar's month has too many. */
function isPageNumbers(element: Element): boolean {
  const labels = descendants(element, "a").map((link) => textOf(link).trim());
  const at = labels.indexOf("2");
  return at >= 0 && labels[at + 1] === "3" && !/^t(able|body|r)$/.test(element.name);
}

/** A wrapper may be named after the side bar beside its content, and a `<nav>` may be left open around all of it. */
function findOutsideContent(body: ParentNode, outline: Element[], sizeOf: SizeOf, test: Test): Element[] {
  const landmarks = outline.filter(isLandmark);
  const holders = new Set(landmarks.flatMap((element) => [element, ...ancestors(element)]));
  const titled = new Set(outline.filter(({ name }) => name === "h1").flatMap(ancestors));
  const isContent: Test = (element) => {
    const size = sizeOf(element);
    if (holders.has(element) || (titled.has(element) && size.substance >= MIN_ARTICLE_CHARS)) return true;
    const isOutside = landmarks.length > 0 && !ancestors(element).some(isMainLandmark);
    const isFooter = element.name === "footer" || /footer/i.test(`${element.attribs.class} ${element.attribs.id}`);
    if ((isOutside || isFooter || element.name === "noscript") && prose(size) < MAX_FRAME_PROSE_CHARS) return false;
    return prose(size) > Math.max(prose(sizeOf(body)) / 2, size.linked);
  };
  return outermost(body.children, (element) => test(element) && !isContent(element));
}

function outermost(nodes: ChildNode[], test: Test, found: Element[] = []): Element[] {
  for (const node of nodes) {
    if (!isTag(node) || node.name === "pre") continue;
    if (!TABLE_PARTS.has(node.name) && test(node)) found.push(node);
    else outermost(node.children, test, found);
  }
  return found;
}

const knownWords = new WeakMap<Element, string[]>();

/** Whether a word of the element's class or id is one of `names`. Tags, states and section ids name other things. */
function isNamed(element: Element, names: ReadonlySet<string>): boolean {
  const { name, attribs } = element;
  if ((!attribs.class && !attribs.id) || /^(h\d|span|a|p|body|html|article|table)$/.test(name)) return false;
  const words =
    knownWords.get(element) ??
    `${attribs.class ?? ""} ${name === "section" ? "" : (attribs.id ?? "")}`
      .replace(/(^|\s)(tag|category|has|with|no|is|elementor)[-_]\S*/g, " ")
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .toLowerCase()
      .split(/[^a-z]+/);
  knownWords.set(element, words);
  return words.some((word) => names.has(word));
}

function isMenu(element: Element, sizeOf: SizeOf): boolean {
  const { name, attribs } = element;
  if (isNavbox(element)) return false;
  if (name === "nav" || name === "dialog" || MENU_ROLES.has(attribs.role ?? "")) return true;
  if (name === "noscript") return sizeOf(element).all < MAX_NOTICE_CHARS && /javascript/i.test(textOf(element));
  if (name === "select") return descendants(element, "option").length > MAX_SHOWN_OPTIONS;
  if (name === "header") return isSiteHeader(element);
  if (name === "a") return SHARE_LINK.test(attribs.href ?? "") || /\b(jump|skip)-link\b/.test(attribs.class ?? "");
  if (name === "div" && CONSENT.test(`${attribs.class} ${attribs.id}`)) return true;
  // A restaurant's menu is prose.
  return isNamed(element, MENU_NAMES) && sizeOf(element).linked * 2 >= prose(sizeOf(element));
}

/** An article's own header holds its title, author and date. */
function isSiteHeader(header: Element): boolean {
  if (ancestors(header).some(({ name }) => ["main", "article", "section"].includes(name))) return false;
  return descendants(header, "h1", "h2", "time", "p").length === 0 && descendants(header, "a").length > 0;
}

function isFrame(element: Element): boolean {
  const { name, attribs } = element;
  if (isNavbox(element) || attribs.role === "contentinfo" || attribs.role === "complementary") return true;
  if (name !== "aside" && name !== "footer" && !isNamed(element, FRAME_NAMES)) return false;
  if (/related|newsletter/i.test(`${attribs.class} ${attribs.id}`)) return true;
  // Within an article these are its fact boxes, footnotes and byline.
  const isInArticle = ancestors(element).some((outer) => /^(article|blockquote|figure)$/.test(outer.name));
  return !isInArticle && !/infobox|footnote/.test(attribs.class ?? "");
}

function isExtra(element: Element, sizeOf: SizeOf): boolean {
  const { all, linked } = sizeOf(element);
  return isNamed(element, EXTRA_NAMES) || (isNamed(element, LINK_LIST_NAMES) && linked > all / 4);
}
