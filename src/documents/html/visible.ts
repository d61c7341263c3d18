import { type ChildNode, Element, isTag, type ParentNode } from "domhandler";
import { children, descendants, nameSet, setChildren, textOf } from "./dom.js";
import type { StyleOf } from "./styles.js";

const NEVER_SHOWN = nameSet("script style template title meta link base datalist rp noembed desc defs");
const INLINE = nameSet("span font b i em strong small sup sub s u a abbr data");
/** Copies and controls that a linked style sheet hides, or that say nothing in print. */
const NOISE_CLASSES = /(^|\s)(sortkey|katex-html|mw-editsection|mw-cite-backlink|headerlink)(\s|$)/;
/** A longer hidden text is the rest of a paragraph behind "read more". */
const MAX_PADDING_CHARS = 80;

/** Leaves in the tree what a reader can see or unfold, with shadow roots in place of their hosts' children. */
export function keepVisible(parent: ParentNode, styleOf: StyleOf): void {
  const shown = (withShadowRoot(parent) ?? parent.children).filter((node) => !isTag(node) || !isUnseen(node, styleOf));
  if (shown.length !== parent.children.length || shown.some((node) => node.parent !== parent)) {
    setChildren(parent, shown);
  }
  for (const node of shown) if (isTag(node)) keepVisible(node, styleOf);
}

function isUnseen(element: Element, styleOf: StyleOf): boolean {
  const { name, attribs, parent } = element;
  if (name === "title" && parent && isTag(parent) && parent.namespace?.endsWith("svg")) return false;
  if (NEVER_SHOWN.has(name) || NOISE_CLASSES.test(attribs.class ?? "")) return true;
  // A hidden block is usually a tab or a folded section. A hidden span is a sort key, padding or a formula's copy.
  if (!(INLINE.has(name) || isBesideValue(element)) || (name === "a" && attribs.href)) return false;
  const style = styleOf(element);
  const isHidden =
    "hidden" in attribs ||
    style.display === "none" ||
    style.visibility === "hidden" ||
    (style.color === "transparent" && !style["background-clip"] && !style["-webkit-background-clip"]) ||
    Number.parseFloat(style.opacity ?? "") === 0 ||
    (Number.parseFloat(style["font-size"] ?? "") === 0 && children(element).length === 0);
  if (!isHidden) return false;
  if (descendants(element, "a").some((link) => link.attribs.href)) return false;
  return textOf(element).trim().length <= MAX_PADDING_CHARS || descendants(element, "math").length > 0;
}

/** A block with a number in a cell that has other text. Hidden, it is a sort key. */
function isBesideValue(element: Element): boolean {
  const { parent } = element;
  if (element.name !== "div" || !parent || !isTag(parent) || parent.name !== "td") return false;
  const text = children(element).length === 0 ? textOf(element).trim() : "";
  return /\d/.test(text) && text !== textOf(parent).trim();
}

/** What a host of a declarative shadow root shows: the root, with the host's children in its slots. */
function withShadowRoot(host: ParentNode): ChildNode[] | undefined {
  const template = children(host, "template").find(({ attribs }) => attribs.shadowrootmode ?? attribs.shadowroot);
  const content = template?.children[0];
  if (!content || !("children" in content)) return undefined;
  const root = new Element("div", {});
  setChildren(root, content.children);
  const unplaced = new Set(host.children.filter((node) => node !== template));
  for (const slot of descendants(root, "slot")) {
    const slotOf = (node: ChildNode): string => (isTag(node) && node.attribs.slot) || "";
    const assigned = [...unplaced].filter((node) => slotOf(node) === (slot.attribs.name ?? ""));
    for (const node of assigned) unplaced.delete(node);
    if (assigned.some((node) => isTag(node) || textOf(node).trim())) setChildren(slot, assigned);
  }
  return root.children;
}
