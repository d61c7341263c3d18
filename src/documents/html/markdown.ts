import { type ChildNode, type Element, isTag, isText } from "domhandler";
import { singleSpaced } from "../../core/text/shorten.js";
import { byName } from "../sequences.js";
import { ancestors, descendants, nameSet, parseHtml, textOf } from "./dom.js";
import { formRequest, inputText, selectText } from "./forms.js";
import { absolute, embedded, image, isFormula, link, scriptedTarget, svgText } from "./links.js";
import { listMarkdown } from "./lists.js";
import { mathText } from "./mathml.js";
import { colourName, declarations, type Style, type StyleOf } from "./styles.js";
import { tableMarkdown } from "./table.js";
import { block, HARD_SPACE, INDENT, tidy, unindented, wrap } from "./text.js";
import { keepVisible } from "./visible.js";

export interface RenderContext {
  baseUrl: string | undefined;
  /** A link to it leads nowhere new. */
  pageUrl: string | undefined;
  styleOf: StyleOf;
  /** Nodes that are written elsewhere. */
  skipped?: ReadonlySet<ChildNode>;
  /** The inherited value of CSS's `white-space`. */
  whiteSpace?: string;
}

const BLOCKS = nameSet(`address article aside body center details dialog dd div dl dt fieldset figcaption figure footer
  form header hgroup main nav p section summary caption tr td th li legend`);
/** Elements that only change how part of a word or number looks. */
const FORMATTING = nameSet("b strong i em u s del ins mark font sup sub small big code wbr br");
const CLICKABLE = nameSet("button div span li td");
const MARKS = byName<[open: string, close?: string]>({
  "b strong": ["**"],
  "i em": ["*"],
  "s del strike": ["~~"],
  code: ["`"],
  q: ["“", "”"],
  rt: ["(", ")"],
  u: ["<u>", "</u>"],
  ins: ["<ins>", "</ins>"],
  mark: ["<mark>", "</mark>"],
  sub: ["<sub>", "</sub>"],
  sup: ["<sup>", "</sup>"],
});
/** The end of one text and the start of the next, with a NUL between them. */
const TWO_VALUES = /\d\0[\p{L}\d]|\p{L}\0\d|\p{Ll}\0\p{Lu}|\d%?\0[-+−$€£]?\d/u;
const MAX_INDENTED_LINE_CHARS = 200;

export function toMarkdown(nodes: ChildNode[], scope: RenderContext): string {
  return tidy(renderAll(nodes, scope)).replace(/[\uFDD0\uFDD1]/g, " ");
}

function renderAll(nodes: ChildNode[], scope: RenderContext, separator = ""): string {
  const parts: string[] = [];
  let previous: ChildNode | undefined;
  for (const node of nodes) {
    const text = render(node, scope);
    if (text === "") continue;
    if (previous) parts.push(wouldGlue(previous, parts.at(-1) ?? "", node, text) ? " " : separator);
    parts.push(text);
    previous = node;
  }
  return parts.join("");
}

/** Two elements that meet at a digit or a capital are two values, which a linked style sheet sets apart. */
function wouldGlue(left: ChildNode, leftText: string, right: ChildNode, rightText: string): boolean {
  if (!isTag(left) || !isTag(right) || !TWO_VALUES.test(`${leftText.slice(-2)}\0${rightText.slice(0, 2)}`))
    return false;
  // Word processors split a number into spans of different language or font.
  const isRun = ({ name, attribs }: Element): boolean =>
    FORMATTING.has(name) || "lang" in attribs || /font-family|mso-|letter-spacing/.test(attribs.style ?? "");
  return !isRun(left) && !isRun(right);
}

function render(node: ChildNode, outer: RenderContext): string {
  if (outer.skipped?.has(node)) return isTag(node) && BLOCKS.has(node.name) ? "\n\n" : " ";
  if (isText(node)) return textMarkdown(node.data, outer.whiteSpace);
  if (!isTag(node)) return "";
  const style = outer.styleOf(node);
  const scope = style["white-space"] ? { ...outer, whiteSpace: style["white-space"] } : outer;
  const write = WRITERS.get(node.name);
  if (write) return write(node, scope);
  const content = renderAll(node.children, scope, /flex|grid|table-row/.test(style.display ?? "") ? " " : "");
  return laidOut(node, style, marked(node, style, withDate(node, content), scope));
}

function textMarkdown(data: string, whiteSpace = ""): string {
  const text = data.replace(/[\u00ad\u200b\ufeff\uFDD0\uFDD1]/g, "");
  if (/^(pre|break-spaces)/.test(whiteSpace)) {
    return text.replace(/[^\S\n]/g, whiteSpace === "pre-line" ? " " : INDENT);
  }
  return text.replace(/\s{2,}|[^\S ]/g, (run) => {
    const width = run.replace(/[\u2003\u3000]/g, "\u00a0\u00a0").replace(/[ \t\r\n\f]/g, "").length;
    return width > 1 ? INDENT.repeat(width) : " ";
  });
}

/** For the elements whose content is not simply their children's. */
const WRITERS = byName<(element: Element, scope: RenderContext) => string>({
  br: () => "\n",
  hr: () => block("---"),
  // Even a spacer sets two numbers apart.
  "img amp-img": (img, scope) => (repeatsLazyImage(img, scope) ? "" : image(img, scope.baseUrl) || " "),
  svg: (svg, { baseUrl }) => svgText(svg, baseUrl),
  canvas: ({ children }, scope) =>
    block(`[A canvas drawing is left out. A screenshot in the browser shows it.] ${renderAll(children, scope)}`),
  iframe: (frame, scope) =>
    frame.attribs.srcdoc ? innerDocument(frame.attribs.srcdoc, scope) : embedded(frame, scope.baseUrl),
  noframes: (element, scope) => innerDocument(textOf(element).replace(/<noframes/gi, "<div"), scope),
  "frame amp-iframe amp-video embed video audio": (element, { baseUrl }) => embedded(element, baseUrl),
  object: (object, scope) => embedded(object, scope.baseUrl) || renderAll(object.children, scope),
  input: inputText,
  select: selectText,
  form: (form, scope) =>
    block(`${renderAll(form.children, scope)}\n\n${formRequest(form, scope.baseUrl, scope.pageUrl)}`),
  "math m:math mml:math": (math) => ` $${mathText(math)}$ `,
  pre: codeBlock,
  blockquote: ({ children }, scope) => block(tidy(renderAll(children, scope)).replace(/^(?=.|\n)/gm, "> ")),
  "ul ol menu": (list, scope) => listMarkdown(list, (item) => render(item, scope), scope.styleOf),
  table: (table, scope) => {
    const data = tableMarkdown(table, (cell) => unindented(render(cell, scope)), scope.styleOf);
    return block(data ?? renderAll(table.children, scope));
  },
});

function marked(element: Element, style: Style, content: string, scope: RenderContext): string {
  const { name } = element;
  if (/^h[1-6]$/.test(name))
    return block(wrap(singleSpaced(unindented(content)), `${"#".repeat(Number(name[1]))} `, ""));
  if (name === "a" || name === "area") return link(element, content, targetOf(element, scope));
  const scripted = CLICKABLE.has(name) && absolute(scriptedTarget(element), scope.baseUrl);
  if (scripted && (name === "button" || content.trim()) && !content.includes("]("))
    return link(element, content, scripted);
  if (name === "sup" && /^\s*\[/.test(textOf(element))) return singleSpaced(textOf(element));
  const marks = MARKS.get(name) ?? MARKS.get(tagLike(element, style));
  if (marks) return wrap(content, ...marks);
  return name === "span" && style.background ? coloured(element, style, content) : content;
}

/** The element that a style stands for. Word processors export all their formatting as styles. */
function tagLike({ name }: Element, style: Style): string {
  const decoration = style["text-decoration"] ?? "";
  if (decoration.includes("line-through")) return "s";
  if (decoration.includes("underline")) return "u";
  if (name !== "span") return "";
  return { super: "sup", sub: "sub" }[style["vertical-align"] ?? ""] ?? (style["font-style"] === "italic" ? "i" : "");
}

function targetOf(element: Element, { baseUrl, pageUrl }: RenderContext): string | undefined {
  const url = absolute(element.attribs.href, baseUrl) ?? absolute(scriptedTarget(element), baseUrl);
  return url?.replace(/#(?![/!]).*/, "") === pageUrl ? undefined : url;
}

/** A blank or nearly blank patch of colour is a legend's key. Text on a bright one is highlighted. */
function coloured({ attribs }: Element, style: Style, content: string): string {
  const colour = colourName(style.background);
  if (!colour) return content;
  if (!/[\p{L}\p{N}]/u.test(content)) return attribs.style || content ? `${content} [fill ${colour}] ` : content;
  return attribs.style && !/gr[ae]y|black|#(F.){3}/.test(colour) ? wrap(content, "", ` [fill ${colour}]`) : content;
}

function laidOut({ name, attribs }: Element, style: Style, content: string): string {
  const { display = "", float } = style;
  const text = attribs.style ? indented(content, declarations(attribs.style)) : content;
  if (BLOCKS.has(name)) return block(text);
  if (!float && /^(block|flex|grid|list-item|table|table-row)$/.test(display)) return text.trim() && `\n${text}\n`;
  const isApart = name === "button" || name === "textarea" || /^(inline-|table-cell)/.test(display);
  // A floated letter is a paragraph's initial.
  return isApart || (/^\d|\d$/.test(text) && standsApart(style, attribs.class)) ? ` ${text} ` : text;
}

/** A margin of up to a quarter of an em is the thin space between a number's thousands. */
function standsApart(style: Style, classes = ""): boolean {
  const gaps = ["margin-left", "margin-right", "padding-left", "padding-right"].map((side) => emsOf(style[side]));
  return (
    gaps.some((ems) => ems > 0.25) || /left|right/.test(style.float ?? "") || /sr-only|visually-?hidden/.test(classes)
  );
}

function emsOf(length = ""): number {
  const [, size = "0", unit = ""] = /^([\d.]+)(r?em|px|pt)$/.exec(length) ?? [];
  return Number(size) / (unit.endsWith("em") ? 1 : 16);
}

/** Verse is often indented by a margin. */
function indented(content: string, style: Style): string {
  const margin = style["padding-left"] ?? style["margin-left"] ?? style["margin-inline-start"] ?? style["text-indent"];
  const ems = emsOf(margin);
  if (!(ems >= 1) || content.split("\n").some((line) => line.length > MAX_INDENTED_LINE_CHARS)) return content;
  return content.replace(/^ *(?=[^\s|#>`-])/gm, INDENT.repeat(Math.min(Math.round(ems * 2), 12)));
}

/** "3 years ago" and "Apr 15" have their full date in an attribute. */
function withDate({ name, attribs }: Element, content: string): string {
  if (!attribs.datetime && !attribs.title && !attribs.itemprop) return content;
  const tooltip =
    /^(span|abbr|a|time)$/.test(name) && /\d.{0,60}\b(19|20)\d\d\b|\b(19|20)\d\d-\d/.test(attribs.title ?? "");
  const isRelative = tooltip && (name !== "a" || /\bago\b/.test(content)) && content.length < 40;
  const isMicrodata = /^date/.test(attribs.itemprop ?? "");
  const date = attribs.datetime ?? (isMicrodata ? attribs.content : isRelative ? attribs.title : undefined);
  const year = /\d{4}/.exec(date ?? "")?.[0];
  if (!date || !year || date.length > 60) return content;
  const day = /\d{4}-\d\d-0?(\d+)/.exec(date)?.[1];
  const isShown = content.includes(year) && (!day || new RegExp(`(?<!\\d)0?${day}(?!\\d)`).test(content));
  return isShown ? content : `${content} (${singleSpaced(date)})`;
}

/** A page that loads an image late often has it again in a `<noscript>` beside it. */
function repeatsLazyImage(element: Element, { baseUrl }: RenderContext): boolean {
  const [outer] = ancestors(element);
  if (outer?.name !== "noscript" || !outer.parent) return false;
  const addressOf = (img: Element): string | undefined => /\]\(.*/.exec(image(img, baseUrl))?.[0];
  const beside = [outer.prev, outer.prev?.prev, outer.next, outer.next?.next];
  return beside.some((node) => node && isTag(node) && node.name === "img" && addressOf(node) === addressOf(element));
}

function innerDocument(html: string, scope: RenderContext): string {
  const document = parseHtml(html);
  keepVisible(document, scope.styleOf);
  return block(renderAll(document.children, scope));
}

function preformatted(node: ChildNode, scope: RenderContext): string {
  if (!isTag(node)) return textOf(node);
  if (node.name === "br") return "\n";
  if (node.name === "math") return `$${mathText(node)}$`;
  if (node.name === "img" && isFormula(node)) return image(node, scope.baseUrl);
  const text = node.children.map((child) => preformatted(child, scope)).join("");
  const script = node.name === "span" ? tagLike(node, scope.styleOf(node)) : node.name;
  if (script === "sup" || script === "sub") return wrap(text, `<${script}>`, `</${script}>`);
  return node.name === "div" && !text.endsWith("\n") ? `${text}\n` : text;
}

/** A code block cannot hold links, and a server's listing of files is one, so they follow it. */
function codeBlock(pre: Element, scope: RenderContext): string {
  const code = preformatted(pre, scope).trimEnd().replaceAll(" ", HARD_SPACE);
  const links = descendants(pre, "a").filter((element) => targetOf(element, scope));
  return block(`\`\`\`\n${code}\n\`\`\`\n${[...new Set(links.map((element) => render(element, scope)))].join(" ")}`);
}
