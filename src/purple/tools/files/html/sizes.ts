import { type ChildNode, descendants, isTag, isText, nameSet, type ParentNode } from "./dom.js";

/** Characters of text, without white space. */
export interface Size {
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

/** The size of each node under `root`, as if `skipped` were not there. */
export function measure(root: ParentNode, skipped: readonly ChildNode[]): SizeOf {
  const absent = new Set(skipped);
  const sizes = new Map<ChildNode | ParentNode, Size>();
  const sizeOf: SizeOf = (node) =>
    isText(node) ? { ...EMPTY, all: node.data.replace(/\s+/g, "").length } : (sizes.get(node) ?? EMPTY);
  const visit = (parent: ParentNode): void => {
    const present = parent.children.filter((child) => !absent.has(child));
    for (const child of present) if (isTag(child)) visit(child);
    sizes.set(parent, total(parent, present, sizeOf));
  };
  visit(root);
  return sizeOf;
}

function total(parent: ParentNode, nodes: ChildNode[], sizeOf: SizeOf): Size {
  let [all, linked, substance, own] = [0, 0, 0, 0];
  for (const node of nodes) {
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
