import { type ChildNode, type Element, isTag, type ParentNode } from "domhandler";
import { sumBy } from "es-toolkit";
import { findAsides, findMenus, findPageNavigation, isLandmark, isMainLandmark } from "./boilerplate.js";
import { ancestors, children, descendants } from "./dom.js";
import { MIN_ARTICLE_CHARS, measure, prose, type SizeOf, without } from "./sizes.js";

export interface Layout {
  /** What belongs after the main content, in document order. */
  later: ChildNode[];
  main: ParentNode;
  /** The characters of the main content that are neither links nor headings. */
  proseChars: number;
}

/** The share of the page's running text that the main content's element must hold. */
const MAIN_SHARE = 0.6;
/** What a character of a label or a link counts for, against one of running text. */
const OTHER_TEXT_WEIGHT = 0.15;
/** A footer or a side note this short costs less than the call that would fetch it. */
const MAX_KEPT_ASIDE_CHARS = 300;
/** An ancestor is near the main content while it holds at most this many times its text. */
const NEAR_GROWTH = 1.3;
/** An article shorter than this keeps all that follows it. */
const MIN_TRIMMED_CHARS = 1200;
const FILE_LINK = /\.(pdf|csv|xlsx?|docx?|zip)\b/i;
const MAX_BYLINE_LINKED_CHARS = 200;

/** Tells a page's main content from its menus, side bars and footers. A wrong guess moves text, and never loses it. */
export function findMainContent(body: ParentNode): Layout {
  const sizeOf = measure();
  const outline = descendants(body).filter((element) => isLandmark(element) || /^h[12]$/.test(element.name));
  const menus = findMenus(body, outline, sizeOf);
  const withoutMenus = without(sizeOf, menus);
  const asides = findAsides(body, outline, withoutMenus);
  const remaining = without(withoutMenus, asides);
  const main = mainElement(body, outline, remaining);
  const others = [...asides, ...around(main, body, remaining), ...trailingLinks(main, remaining)];
  const otherChars = sumBy(others, (node) => withoutMenus(node).all);
  const moved = new Set(otherChars > MAX_KEPT_ASIDE_CHARS ? [...menus, ...others] : menus);
  const headings = descendants(main, "h1", "h2");
  const titles = headings.some(({ name }) => name === "h1") ? [] : outline.filter(({ name }) => name === "h1");
  const kept = new Set([...titles, ...findPageNavigation([...moved].filter(isTag), sizeOf)]);
  const proseChars = prose(remaining(main)) - sumBy(headings, (heading) => prose(remaining(heading)));
  return { later: moved.size > 0 ? movedNodes(body, moved, kept) : [], main, proseChars };
}

/** The innermost element that holds most of the running text and data. */
function mainElement(body: ParentNode, outline: Element[], sizeOf: SizeOf): ParentNode {
  const weight = (node: ParentNode): number => sizeOf(node).substance + sizeOf(node).all * OTHER_TEXT_WEIGHT;
  const landmark = outline.find((element) => isMainLandmark(element) && weight(element) >= weight(body) / 3);
  const start = landmark ?? body;
  if (sizeOf(start).substance < MIN_ARTICLE_CHARS) return start;
  let main = start;
  for (;;) {
    const inner = children(main).find((child) => weight(child) >= weight(start) * MAIN_SHARE);
    // Headings beside it show that it is one part of an article.
    if (!inner || !isContainer(inner) || hasPeers(inner) || children(main, "h2", "h3").length > 1) return main;
    main = inner;
  }
}

/** A paragraph, a list or a table of data belongs with the text around it, however long it is. */
function isContainer(element: Element): boolean {
  if (element.name !== "table") return !/^(p|pre|ul|ol|dl|blockquote)$/.test(element.name);
  return descendants(element, "th").length === 0 && descendants(element, "table", "p").length > 0;
}

/** One section of several, or one post of a thread, is not the whole. */
function hasPeers(element: Element): boolean {
  const { name, attribs, parent } = element;
  const isPeer = (other: Element): boolean => other.name === name && other.attribs.class === attribs.class;
  if (!parent || name === "tr" || name === "td") return false;
  return (name === "section" || Boolean(attribs.class)) && children(parent).filter(isPeer).length > 1;
}

/** What stands beside `main` and its ancestors, but for running text and data near it, and the head under the title. */
function around(main: ParentNode, body: ParentNode, sizeOf: SizeOf): ChildNode[] {
  const nodes: ChildNode[] = [];
  let hasTitle = descendants(main, "h1").length > 0;
  const followsTitle = !hasTitle && isTag(main) && [main, ...ancestors(main)].some(hasTitleBefore);
  for (let inner = main; inner !== body && inner.parent; inner = inner.parent) {
    const siblings = inner.parent.children;
    const at = siblings.indexOf(inner as ChildNode);
    const titleAt = hasTitle ? -1 : siblings.slice(0, at).findLastIndex(holdsTitle);
    const isNear =
      sizeOf(inner).all < sizeOf(main).all * NEAR_GROWTH || (isTag(inner.parent) && inner.parent.name === "article");
    for (const [place, node] of siblings.entries()) {
      const { all, linked, substance } = sizeOf(node);
      const isHead = titleAt >= 0 && place >= titleAt && place < at && linked < MAX_BYLINE_LINKED_CHARS;
      const isText = (isNear || (!hasTitle && place < at)) && substance > all * (place < at ? 0.5 : 0.7);
      // Between the title and the longest text stands a question above its answers, or a product above its reviews.
      const isLead = followsTitle && !hasTitle && place >= titleAt && place < at && linked < all / 3;
      if (place !== at && !isHead && !isText && !isLead) nodes.push(node);
    }
    hasTitle ||= titleAt >= 0;
  }
  return nodes;
}

/** Boxes of links after an article's last paragraph, unless they offer files, sources or data. */
function trailingLinks(parent: ParentNode, sizeOf: SizeOf): Element[] {
  const blocks = children(parent);
  const last = blocks.findLastIndex((element) => sizeOf(element).substance > sizeOf(element).all / 2);
  const lastBlock = blocks[last];
  if (!lastBlock || sizeOf(parent).substance < MIN_TRIMMED_CHARS) return [];
  const isLinkBox = (element: Element): boolean =>
    /^(div|section|footer|aside|form)$/.test(element.name) &&
    !(element.attribs.class && element.attribs.class === lastBlock.attribs.class) &&
    descendants(element, "ol", "cite", "th").length === 0 &&
    sizeOf(element).linked > sizeOf(element).all / 3 &&
    !descendants(element, "a").some(({ attribs }) => FILE_LINK.test(attribs.href ?? ""));
  return [...trailingLinks(lastBlock, sizeOf), ...blocks.slice(last + 1).filter(isLinkBox)];
}

function hasTitleBefore(element: Element): boolean {
  const siblings = element.parent?.children ?? [];
  return siblings.slice(0, siblings.indexOf(element)).some(holdsTitle);
}

function holdsTitle(node: ChildNode): boolean {
  return isTag(node) && (node.name === "h1" || descendants(node, "h1").length > 0);
}

/** The moved nodes in document order. One that holds a kept node is taken apart around it. */
function movedNodes(body: ParentNode, moved: ReadonlySet<ChildNode>, kept: ReadonlySet<ChildNode>): ChildNode[] {
  const holders = new Set<ChildNode>([...kept].flatMap(ancestors));
  const collect = (parent: ParentNode, isMoved: boolean): ChildNode[] =>
    parent.children.flatMap((node) => {
      if (kept.has(node)) return [];
      const moves = isMoved || moved.has(node);
      if (moves && !holders.has(node)) return [node];
      return isTag(node) ? collect(node, moves) : [];
    });
  return collect(body, false);
}
