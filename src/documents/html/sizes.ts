import { type ChildNode, type Element, hasChildren, isTag, isText, type ParentNode } from "domhandler";
import { memoize } from "es-toolkit";
import { ancestors, descendants, nameSet } from "./dom.js";

/** Characters of text, without white space. */
interface Size {
  all: number;
  /** Those in links and controls. */
  linked: number;
  /** Those in running text, code and tables of data. */
  substance: number;
}
export type SizeOf = (node: ChildNode | ParentNode) => Size;

/** With less running text than this, a page's longest passage may as well be its copyright line. */
export const MIN_ARTICLE_CHARS = 400;
const MIN_PARAGRAPH_CHARS = 80;
const PHRASING = nameSet("span b strong i em u font small code sup sub abbr");
const EMPTY: Size = { all: 0, linked: 0, substance: 0 };

export function prose({ all, linked }: Size): number {
  return all - linked;
}

/** Each element is measured once, when it is first asked about. */
export function measure(): SizeOf {
  const measured = memoize((node: ChildNode | ParentNode) => (hasChildren(node) ? total(node, sizeOf) : EMPTY));
  const sizeOf: SizeOf = (node) => (isText(node) ? textSize(node.data) : measured(node));
  return sizeOf;
}

/** The sizes as they would be with `removed` taken out. Only their ancestors and the root are measured again. */
export function without(before: SizeOf, removed: readonly Element[]): SizeOf {
  const gone = new Set<ChildNode>(removed.flatMap((element) => [element, ...descendants(element)]));
  const holders = new Set<ChildNode>(removed.flatMap(ancestors));
  const measured = memoize((parent: ParentNode) => total(parent, sizeOf));
  const sizeOf: SizeOf = (node) => {
    if (gone.has(node)) return EMPTY;
    return hasChildren(node) && (holders.has(node) || !node.parent) ? measured(node) : before(node);
  };
  return sizeOf;
}

function textSize(text: string): Size {
  let all = 0;
  for (let at = 0; at < text.length; at++) if (text.charCodeAt(at) > 32 && text[at] !== "\u00a0") all++;
  return { all, linked: 0, substance: 0 };
}

function total(parent: ParentNode, sizeOf: SizeOf): Size {
  let [all, linked, substance, own] = [0, 0, 0, 0];
  for (const node of parent.children) {
    const size = sizeOf(node);
    all += size.all;
    linked += size.linked;
    substance += size.substance;
    if (!isTag(node) || PHRASING.has(node.name)) own += prose(size);
  }
  if (own >= MIN_PARAGRAPH_CHARS) substance = Math.min(substance + own, all);
  if (!isTag(parent)) return { all, linked, substance };
  const { name, attribs } = parent;
  const isData = name === "pre" || (name === "table" && descendants(parent, "th").length > 0);
  const isControl = attribs.href !== undefined || name === "select" || name === "button";
  return { all, linked: isControl ? all : linked, substance: isData ? all : substance };
}
