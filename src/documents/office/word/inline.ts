import { joinSpans, type Look, pictureMarkdown, type Span } from "../../formatting/spans.js";
import { byName } from "../../sequences.js";
import { attribute, child, children, type Element, textOf } from "../../xml.js";
import { chartMarkdown } from "../chart.js";
import { equationText } from "../equations.js";
import { type Part, paragraphTexts, plainText } from "../package.js";
import type { Numbering } from "./numbering.js";
import { inheritedLook, isOn, runLook, type StyleChain, symbolText, valueAt } from "./styles.js";

/** What is needed to write the text of one part of a document: its body, its footnotes or a header. */
export interface WordContext {
  part: Part;
  styles: StyleChain;
  numbering: Numbering;
  /** The run properties that the current paragraph's styles give. */
  inherited: (Element | undefined)[];
  /** Text in this colour is not marked. */
  usualColour: string | undefined;
  /** The mark for a reference to a footnote, an endnote or a comment, whose text comes after the body. */
  refer(reference: Element): string;
  blocks(parent: Element, context: WordContext): string;
  /** The fields that are open, innermost last. One may span paragraphs. */
  fields: { code: string; inResult: boolean }[];
}

/** A paragraph's text, with tracked changes accepted. `base` applies to all of it. */
export function paragraphText(paragraph: Element, context: WordContext, base: Look = {}): string {
  return joinSpans(spansOf(paragraph, { ...context, inherited: inheritedLook(paragraph, context.styles) }, base))
    .replace(/[ \t]{2,}|\t/g, " ")
    .replace(/ ?\n[ \n]*/g, "\n")
    .trim();
}

/** What a paragraph holds. Any other element only wraps these. */
const INLINES = byName<(element: Element, context: WordContext, base: Look) => Span[]>({
  "pPr del moveFrom": () => [],
  r: runSpans,
  hyperlink: (link, context, base) => {
    const [url, anchor] = [context.part.target(link)?.path, attribute(link, "anchor")];
    return spansOf(link, context, { ...base, link: url && anchor ? `${url}#${anchor}` : url });
  },
  fldSimple: (field, context, base) => spansOf(field, context, { ...base, link: linkOf(attribute(field, "instr")) }),
  "oMath oMathPara": (equation) => [{ text: equationText(equation), look: {} }],
  sdt: (control, context, base) => {
    const box = checkboxOf(control);
    return box ? [{ text: box, look: {} }] : spansOf(child(control, "sdtContent"), context, base);
  },
  AlternateContent: (choices, context, base) => spansOf(children(choices)[0], context, base),
});

function spansOf(parent: Element | undefined, context: WordContext, base: Look): Span[] {
  return children(parent).flatMap((element) => (INLINES.get(element.name) ?? spansOf)(element, context, base));
}

/** A content control's state outranks the glyph that it shows, which may be from any font. */
function checkboxOf(control: Element): string | undefined {
  const box = child(control, "sdtPr", "checkbox");
  const shown = plainText(control).trim();
  return box && [...shown].length <= 1 ? tick(isOn(child(box, "checked"))) : undefined;
}

function tick(checked: boolean): string {
  return checked ? "☒" : "☐";
}

function linkOf(fieldCode: string | undefined): string | undefined {
  return /^\s*HYPERLINK\s+"?([a-z][\w+.-]*:[^"\s]+)/i.exec(fieldCode ?? "")?.[1];
}

function runSpans(run: Element, context: WordContext, base: Look): Span[] {
  const properties = child(run, "rPr");
  const own = properties || context.inherited.length > 0 ? runLook(properties, context.styles, context.inherited) : {};
  const link = base.link ?? context.fields.map(({ code }) => linkOf(code)).find(Boolean);
  const colour = link || own.colour === context.usualColour ? undefined : own.colour;
  const look = { ...own, ...base, link, colour };
  const font = attribute(child(properties, "rFonts"), "ascii");
  return children(run).flatMap((element): Span[] => {
    if (element.name === "fldChar" || element.name === "instrText")
      return [{ text: followField(element, context), look: {} }];
    if (context.fields.some(({ inResult }) => !inResult)) return [];
    if (element.name === "t") return [{ text: symbolText(textOf(element), font), look }];
    if (element.name === "ruby") return spansOf(child(element, "rubyBase"), context, base);
    return element.name === "rPr" ? [] : [{ text: objectText(element, context), look: { link } }];
  });
}

/** Keeps track of the open fields, and gives the state of one that is a form's checkbox or drop-down list. */
function followField(element: Element, { fields }: WordContext): string {
  const field = fields.at(-1);
  const step = attribute(element, "fldCharType");
  if (step === "begin") fields.push({ code: "", inResult: false });
  else if (step === "end") fields.pop();
  else if (field && step === "separate") field.inResult = true;
  else if (field) field.code += textOf(element);
  const [box, list] = [child(element, "ffData", "checkBox"), child(element, "ffData", "ddList")];
  if (box) return tick(isOn(child(box, "checked") ?? child(box, "default")));
  const chosen = Number(valueAt(list, "result") ?? valueAt(list, "default") ?? 0);
  return attribute(children(list, "listEntry")[chosen], "val") ?? "";
}

/** What a run holds besides text. */
const OBJECTS = byName<(element: Element, context: WordContext) => string>({
  "tab ptab": () => "\t",
  "br cr": () => "\n",
  noBreakHyphen: () => "-",
  sym: (sym) =>
    symbolText(String.fromCharCode(Number.parseInt(attribute(sym, "char") ?? "", 16) || 32), attribute(sym, "font")),
  "footnoteReference endnoteReference commentReference": (reference, { refer }) => refer(reference),
  AlternateContent: (choices, context) =>
    children(choices).reduce((text, choice) => text || objectText(choice, context), ""),
  txbxContent: (box, context) => `\n${context.blocks(box, { ...context, fields: [] })}\n`,
  "inline anchor": drawingText,
  "blip imagedata": (element, { part }) => {
    const picture = part.target(element, "embed") ?? part.target(element, "link") ?? part.target(element);
    return picture?.path ? pictureMarkdown(attribute(element, "title"), picture.address) : "";
  },
  OLEObject: (object, { part }) =>
    `[embedded ${object.attribs.ProgID ?? "object"}: ${part.target(object)?.address ?? ""}]`,
  "chart relIds": (element, { part }) => `\n${embeddedText(part.target(element) ?? part.target(element, "dm"))}\n`,
  control: (control, { part }) =>
    `[form control ${attribute(control, "name") ?? ""}, whose state is not shown: ${part.target(control)?.address ?? ""}]`,
  textpath: ({ attribs }) => attribs.string ?? "",
});

function objectText(element: Element, context: WordContext): string {
  return (OBJECTS.get(element.name) ?? childrenText)(element, context);
}

/** Of a chart, a diagram or an inserted document. */
export function embeddedText(part: Part | undefined): string {
  if (part?.type === "chart" || part?.type === "chartEx") return chartMarkdown(part.xml());
  if (part?.type === "aFChunk") return `[An inserted document stands here. Read it at ${part.address}]`;
  const lines = part?.type === "diagramData" ? paragraphTexts(part.xml()) : [];
  return lines.flatMap((line) => (line ? `- ${line}` : [])).join("\n");
}

function childrenText(element: Element, context: WordContext): string {
  return children(element)
    .map((inner) => objectText(inner, context))
    .join("");
}

function drawingText(drawing: Element, context: WordContext): string {
  const description = child(drawing, "docPr")?.attribs.descr?.replace(/\s+/g, " ").trim();
  const text = childrenText(drawing, context);
  if (text === "") return `[drawing, not shown${description ? `: ${description}` : ""}]`;
  return description && text.startsWith("![]") ? `![${description}${text.slice(2)}` : text;
}
