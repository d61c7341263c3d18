import { DomUtils, parseDocument } from "htmlparser2";
import { children, descendants, type Element, first, isElement, type Node, textOf } from "../markup.js";
import { removeClutter } from "./clutter.js";
import { tableMarkdown } from "./table.js";

interface Scope {
  baseUrl: string | undefined;
  depth: number;
}

const blocks = new Set(
  `address article aside body center details dd div dl dt fieldset figcaption figure footer form header main nav p
  section summary caption tr td th li legend`.split(/\s+/),
);
/** Deeper than this, an element gives only its text, so that no page can exhaust the stack. */
const deepest = 400;
/** Stands for a space that must outlive the collapsing of white space: an indent, or one in code. */
const hardSpace = "\uFDD0";

/** A page as markdown, without navigation and scripts, with its title, absolute links, superscripts and tables. */
export function htmlToMarkdown(html: string, baseUrl?: string): string {
  const root = parseDocument(html, { recognizeSelfClosing: true });
  const title = textOf(
    descendants(root, "title").find(({ parent }) => !parent || !isElement(parent) || parent.name !== "svg"),
  );
  const base = absolute(first(root, "base")?.attribs.href ?? "", baseUrl) ?? baseUrl;
  removeClutter(root);
  const body = tidy(renderAll(root.children, { baseUrl: base, depth: 0 })).replaceAll(hardSpace, " ");
  const heading = `# ${oneLine(title)}`;
  return title.trim() && body.split("\n", 1)[0] !== heading ? `${heading}\n\n${body}`.trim() : body;
}

function tidy(text: string): string {
  return text
    .replace(/ {2,}/g, " ")
    .replace(/ ?\n ?/g, "\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

function renderAll(nodes: Node[], scope: Scope): string {
  const inner = { ...scope, depth: scope.depth + 1 };
  return nodes.map((node) => render(node, inner)).join("");
}

function render(node: Node, scope: Scope): string {
  if (!isElement(node))
    return node.type === "text" ? node.data.replace(/\s+/g, " ").replace(/[\u00ad\u200b]/g, "") : "";
  if (scope.depth > deepest) return oneLine(flatText(node));
  const content = (element: Element = node): string => renderAll(element.children, scope);
  if (/^h[1-6]$/.test(node.name)) return block(wrap(oneLine(content()), `${"#".repeat(Number(node.name[1]))} `, ""));
  switch (node.name) {
    case "br":
      return "\n";
    case "hr":
      return block("---");
    case "b":
    case "strong":
      return wrap(content(), "**");
    case "i":
    case "em":
      return wrap(content(), "*");
    case "s":
    case "del":
    case "strike":
      return wrap(content(), "~~");
    case "code":
      return wrap(content(), "`");
    case "sup":
      return /^\s*\[/.test(textOf(node)) ? oneLine(textOf(node)) : wrap(content(), "<sup>", "</sup>");
    case "sub":
      return wrap(content(), "<sub>", "</sub>");
    case "a":
      return link(content(), absolute(node.attribs.href, scope.baseUrl));
    case "img":
      return image(node, scope);
    case "iframe":
    case "video":
    case "audio":
      return embedded(node, scope);
    case "math":
      return ` $${oneLine(node.attribs.alttext ?? textOf(first(node, "annotation") ?? node))}$ `;
    case "pre":
      return block(
        `\`\`\`\n${preformatted(node)
          .replace(/^\n|\s+$/g, "")
          .replaceAll(" ", hardSpace)}\n\`\`\``,
      );
    case "blockquote":
      return block(tidy(content()).replace(/^/gm, "> "));
    case "ul":
    case "ol":
      return list(node, scope);
    case "table":
      return block(tableMarkdown(node, (cell) => tidy(content(cell))) ?? content());
    default:
      return blocks.has(node.name) ? block(content()) : content();
  }
}

function flatText(element: Element): string {
  return DomUtils.filter((node) => node.type === "text", element)
    .map(textOf)
    .join(" ");
}

function block(text: string): string {
  return `\n\n${text}\n\n`;
}

/** The marks go inside the white space, and never around nothing or around several paragraphs. */
function wrap(text: string, open: string, close: string = open): string {
  const core = text.trim();
  return core === "" || core.includes("\n\n") ? text : text.replace(core, () => open + core + close);
}

/** Only addresses that a reader can follow: no script, data or place in the same page. */
function absolute(href: string | undefined, baseUrl: string | undefined): string | undefined {
  const given = href?.trim();
  if (!given || given.startsWith("#")) return undefined;
  if (!URL.canParse(given, baseUrl)) return /^[a-z][\w+.-]*:/i.test(given) ? undefined : given;
  const url = new URL(given, baseUrl);
  return /^(https?|ftp|mailto):$/.test(url.protocol) ? url.href : undefined;
}

function link(text: string, url: string | undefined): string {
  if (url === undefined || text.trim().startsWith("![")) return text;
  if (/^#+ /.test(text.trim()) || text.trim().includes("\n")) return `${text.trimEnd()} (${url})\n\n`;
  return text.trim() === url ? text : wrap(text, "[", `](${url})`);
}

/** An icon or a formula is worth its label, such as a flag's country, but not its address. */
function image({ attribs }: Element, scope: Scope): string {
  const alt = oneLine(attribs.alt ?? "");
  const url = absolute(attribs["data-src"] ?? attribs.src, scope.baseUrl);
  const isFormula = attribs.class?.includes("math");
  if (url === undefined || isFormula || Number.parseInt(attribs.width ?? "", 10) <= 40) return alt && ` ${alt} `;
  return `![${alt}](${url})`;
}

function embedded(element: Element, scope: Scope): string {
  const url = absolute(element.attribs.src ?? first(element, "source")?.attribs.src, scope.baseUrl);
  const isTracker = /^[01](px)?$/.test(element.attribs.width ?? "");
  return url && !isTracker ? block(`[${oneLine(element.attribs.title ?? element.name)}](${url})`) : "";
}

function preformatted(node: Node): string {
  if (!isElement(node)) return textOf(node);
  return node.name === "br" ? "\n" : node.children.map(preformatted).join("");
}

function list(element: Element, scope: Scope): string {
  let number = Number.parseInt(element.attribs.start ?? "", 10) || 1;
  const items = element.children.flatMap((item) => {
    const text = tidy(render(item, { ...scope, depth: scope.depth + 1 })).replace(/\n\n(?!\|)/g, "\n");
    if (text === "") return [];
    if (!isElement(item) || item.name !== "li") return [text.replace(/^/gm, hardSpace.repeat(2))];
    number = Number.parseInt(item.attribs.value ?? "", 10) || number;
    const mark = element.name === "ol" ? `${number++}. ` : "- ";
    return [mark + text.replaceAll("\n", `\n${hardSpace.repeat(mark.length)}`)];
  });
  return children(element).length === 0 ? textOf(element) : block(items.join("\n"));
}
