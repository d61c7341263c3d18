import { type AnyNode, type ChildNode, type Document, type Element, isTag, isText, type ParentNode } from "domhandler";
import { parse } from "parse5";
import { adapter } from "parse5-htmlparser2-tree-adapter";

/** Below this depth the tree is flattened, as browsers do, so that no page can exhaust the stack. */
const MAX_DEPTH = 200;
const MAX_KEPT_HEIGHT = 40;

/** The tree that a browser with scripts turned off would build. */
export function parseHtml(html: string): Document {
  const document = parse(withXhtmlClosed(html), { treeAdapter: adapter, scriptingEnabled: false });
  limitDepth(document, 0);
  return document;
}

/** In XHTML `<title/>` is an empty element. By HTML's rules it would swallow the rest of the page. The slash of `href=/a/>` is the address's. */
function withXhtmlClosed(html: string): string {
  if (!/^\s*<\?xml|<html[^>]+xmlns=/i.test(html.slice(0, 1000))) return html;
  return html.replace(/<(?!br\b)([a-z][a-z\d]*)((?:\s[^<>]*["'\s]|\s)?)\/>/g, "<$1$2></$1>");
}

function limitDepth(parent: ParentNode, depth: number): void {
  if (depth === MAX_DEPTH) flatten(parent);
  else for (const child of parent.children) if ("children" in child) limitDepth(child, depth + 1);
}

/** Unwraps the tall elements under `parent`, and keeps the short ones whole. */
function flatten(parent: ParentNode): void {
  const nodes: ChildNode[] = [];
  for (const stack = parent.children.toReversed(); stack.length > 0; ) {
    const node = stack.pop() as ChildNode;
    nodes.push(node);
    if ("children" in node) for (const child of node.children.toReversed()) stack.push(child);
  }
  const heights = new Map<ParentNode | ChildNode | null, number>();
  const heightOf = (node: ParentNode | ChildNode | null): number => heights.get(node) ?? 0;
  for (const node of nodes.toReversed()) heights.set(node.parent, Math.max(heightOf(node.parent), heightOf(node) + 1));
  const isTall = (node: ParentNode | ChildNode | null): boolean => node === parent || heightOf(node) > MAX_KEPT_HEIGHT;
  const kept = nodes.filter((node) => !isTall(node) && isTall(node.parent));
  setChildren(parent, kept);
}

export function setChildren(parent: ParentNode, nodes: ChildNode[]): void {
  parent.children = nodes;
  for (const [at, node] of nodes.entries()) {
    node.parent = parent;
    node.prev = nodes[at - 1] ?? null;
    node.next = nodes[at + 1] ?? null;
  }
}

export function children(parent: ParentNode, ...names: string[]): Element[] {
  return parent.children.filter(
    (node): node is Element => isTag(node) && (names.length === 0 || names.includes(node.name)),
  );
}

/** In document order. With no names, every element. */
export function descendants(parent: ParentNode, ...names: string[]): Element[] {
  const found: Element[] = [];
  const visit = (node: ChildNode): void => {
    if (!isTag(node)) return;
    if (names.length === 0 || names.includes(node.name)) found.push(node);
    for (const child of node.children) visit(child);
  };
  for (const child of parent.children) visit(child);
  return found;
}

export function withClass(parent: ParentNode, ...names: string[]): Element[] {
  return descendants(parent).filter(({ attribs }) => attribs.class?.split(/\s+/).some((name) => names.includes(name)));
}

/** The nearest first. */
export function ancestors(node: ChildNode): Element[] {
  const found: Element[] = [];
  for (let outer = node.parent; outer && isTag(outer); outer = outer.parent) found.push(outer);
  return found;
}

export function textOf(node: AnyNode | undefined): string {
  if (!node) return "";
  if (isText(node)) return node.data;
  return "children" in node ? node.children.map(textOf).join("") : "";
}

export function nameSet(names: string): ReadonlySet<string> {
  return new Set(names.split(/\s+/));
}
