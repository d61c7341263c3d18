import { DomUtils, parseDocument } from "htmlparser2";

export type Root = ReturnType<typeof parseDocument>;
export type Node = Root["children"][number];
export type Element = ReturnType<typeof DomUtils.findAll>[number];

export function isElement(node: Node | Root): node is Element {
  return "attribs" in node;
}

export function textOf(node: Node | Root | undefined): string {
  return node ? DomUtils.textContent(node) : "";
}

/** Elements lose their namespace prefixes, which each writer chooses freely. Attributes keep theirs. */
export function parseXml(text: string): Root {
  const root = parseDocument(text, { xmlMode: true });
  for (const element of DomUtils.findAll(() => true, root.children)) element.name = element.name.replace(/^.*:/, "");
  return root;
}

export function children(parent: Element | Root | undefined, ...names: string[]): Element[] {
  return (parent?.children ?? []).filter(isElement).filter(({ name }) => names.length === 0 || names.includes(name));
}

export function descendants(parent: Element | Root | undefined, ...names: string[]): Element[] {
  return DomUtils.findAll(({ name }) => names.includes(name), parent?.children ?? []);
}

export function first(parent: Element | Root | undefined, name: string): Element | undefined {
  // Unlike findOne, find does not recurse, so a page of thousands of unclosed tags cannot exhaust the stack.
  const isNamed = (node: Node): boolean => isElement(node) && node.name === name;
  return DomUtils.find(isNamed, parent?.children ?? [], true, 1).find(isElement);
}
