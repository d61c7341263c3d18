import { SaxesParser } from "saxes";

/** Elements lose their namespace prefixes, which each writer chooses freely. Attributes keep theirs. */
export interface Element {
  name: string;
  attribs: Record<string, string>;
  children: Node[];
}

export type Node = Element | string;

/** A nameless root that holds the document, or the pieces of a fragment. */
export function parseXml(text: string): Element {
  const root: Element = { name: "", attribs: {}, children: [] };
  const open = [root];
  const add = (node: Node): void => void open.at(-1)?.children.push(node);
  const parser = new SaxesParser({ fragment: true, position: false, xmlns: false });
  // Office programs open files with small faults, such as control characters, so these are read too.
  parser.on("error", () => {});
  parser.on("text", add);
  parser.on("cdata", add);
  parser.on("opentag", ({ name, attributes }) => {
    const element = { name: name.slice(name.indexOf(":") + 1), attribs: attributes, children: [] };
    add(element);
    open.push(element);
  });
  parser.on("closetag", () => open.pop());
  parser.write(text.replace(/^<\?xml[^>]*>/, "")).close();
  return root;
}

export function isElement(node: Node): node is Element {
  return typeof node !== "string";
}

export function textOf(node: Node | undefined): string {
  return typeof node === "object" ? node.children.map(textOf).join("") : (node ?? "");
}

/** An attribute by its local name, whatever its prefix. */
export function attribute(element: Element | undefined, name: string): string | undefined {
  for (const key in element?.attribs) {
    if (key.endsWith(name) && (key.length === name.length || key.at(-name.length - 1) === ":"))
      return element.attribs[key];
  }
  return undefined;
}

export function children(parent: Element | undefined, ...names: string[]): Element[] {
  return (parent?.children ?? []).filter(
    (node): node is Element => isElement(node) && (names.length === 0 || names.includes(node.name)),
  );
}

/** The element that this path of names leads to, child by child. */
export function child(parent: Element | undefined, ...path: string[]): Element | undefined {
  let found = parent;
  for (const name of path)
    found = found?.children.find((node): node is Element => isElement(node) && node.name === name);
  return found;
}

export function descendants(parent: Element | undefined, ...names: string[]): Element[] {
  const found: Element[] = [];
  const visit = (node: Node): void => {
    if (!isElement(node)) return;
    if (names.includes(node.name)) found.push(node);
    node.children.forEach(visit);
  };
  parent?.children.forEach(visit);
  return found;
}

export function first(parent: Element | undefined, name: string): Element | undefined {
  for (const node of parent?.children ?? []) {
    const found = isElement(node) && (node.name === name ? node : first(node, name));
    if (found) return found;
  }
  return undefined;
}
