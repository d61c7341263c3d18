import { DomUtils } from "htmlparser2";
import { descendants, type Element, isElement, type Root, textOf } from "../markup.js";

const neverShown = new Set(["script", "style", "template", "svg", "title", "select", "datalist", "canvas", "rp"]);
const furnitureRoles = /^(navigation|banner|search|menu|menubar|dialog|alertdialog)$/;
const furnitureClasses =
  /(^|\s)(mw-editsection|mw-jump-link|mw-cite-backlink|mw-portlet-lang|navbox|vector-page-toolbar|vector-dropdown|toc|skip-link|headerlink|cookie-(banner|notice|consent))(\s|$)/;

/** Removes what is not the page's content. Footers stay, since they hold dates and authors. */
export function removeClutter(root: Root): void {
  removeAll(root, (element) => neverShown.has(element.name));
  const whole = textLength(root);
  // Some sites hide all of their content until a script runs, or leave a <nav> open around it.
  removeAll(root, (element) => isFurniture(element) && !holdsContent(element, whole));
}

function isFurniture(element: Element): boolean {
  const { name, attribs } = element;
  if (name === "nav" || name === "dialog" || name === "noscript") return true;
  if (name === "header") return isSiteHeader(element);
  if (name === "button") return !("aria-expanded" in attribs) && !attribs.class?.includes("accordion");
  if (furnitureRoles.test(attribs.role ?? "") || furnitureClasses.test(attribs.class ?? "")) return true;
  // A hidden block is usually a tab or a folded section. A hidden span is a sort key or a copy of a formula.
  return name === "span" && ("hidden" in attribs || /display:\s*none/i.test(attribs.style ?? ""));
}

/** An article's own header holds its title, author and date. */
function isSiteHeader(header: Element): boolean {
  for (let outer = header.parent; outer && isElement(outer); outer = outer.parent) {
    if (["main", "article", "section"].includes(outer.name)) return false;
  }
  return descendants(header, "h1", "h2", "time", "p").length === 0 && descendants(header, "a").length > 0;
}

function holdsContent(element: Element, whole: number): boolean {
  if (descendants(element, "main", "article").length > 0) return true;
  const linked = descendants(element, "a").reduce((sum, link) => sum + textLength(link), 0);
  return textLength(element) - linked > whole * 0.8;
}

function textLength(root: Element | Root): number {
  const texts = DomUtils.filter((node) => node.type === "text", root.children);
  return texts.reduce((sum, node) => sum + textOf(node).trim().length, 0);
}

function removeAll(root: Root, unwanted: (element: Element) => boolean): void {
  const parents: (Element | Root)[] = [root];
  for (let parent = parents.pop(); parent; parent = parents.pop()) {
    parent.children = parent.children.filter((node) => !isElement(node) || !unwanted(node));
    for (const node of parent.children) if (isElement(node)) parents.push(node);
  }
}
