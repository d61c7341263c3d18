import { WHITE } from "../../formatting/colours.js";
import { splitWhere } from "../../sequences.js";
import { markdownTable } from "../../table.js";
import { child, children, type Element } from "../../xml.js";
import { equationText } from "../equations.js";
import { embeddedText, paragraphText, type WordContext } from "./inline.js";
import { headingLevel, isOn, shading, valueAt } from "./styles.js";

interface Block {
  text: string;
  list?: string;
}

type Writer = (element: Element) => string;

/** A longer text that spans columns is a note, and is given once. */
const MAX_REPEATED_CHARS = 60;
const MAX_COLUMNS = 100;

/** The paragraphs and tables of a body, a note or a text box. */
export function blocksMarkdown(parent: Element | undefined, context: WordContext): string {
  return joinedBlocks(parent, context, "\n\n", (table) => tableMarkdown(table, context));
}

/** Content controls and tracked insertions may wrap paragraphs, rows and cells. */
function unwrapped(parent: Element | undefined, ...names: string[]): Element[] {
  return children(parent).flatMap((element) => {
    if (names.includes(element.name)) return [element];
    if (element.name === "AlternateContent") return unwrapped(children(element)[0], ...names);
    return /^(sdt|sdtContent|customXml|ins|moveTo)$/.test(element.name) ? unwrapped(element, ...names) : [];
  });
}

/** The items of a list have no `gap` between them. */
function joinedBlocks(parent: Element | undefined, context: WordContext, gap: string, writeTable: Writer): string {
  const blocks = unwrapped(parent, "p", "tbl", "altChunk", "oMathPara", "oMath").map((element): Block => {
    if (element.name === "p") return paragraphBlock(element, context);
    if (element.name === "tbl") return { text: writeTable(element) };
    return { text: element.name === "altChunk" ? embeddedText(context.part.target(element)) : equationText(element) };
  });
  const filled = blocks.filter(({ text }) => text !== "");
  const groups = splitWhere(filled, ({ list }, last) => !list || list !== last.list);
  return groups.map((group) => group.map(({ text }) => text).join("\n")).join(gap);
}

function paragraphBlock(paragraph: Element, context: WordContext): Block {
  const properties = child(paragraph, "pPr");
  const chain = context.styles(valueAt(properties, "pStyle"));
  const heading = headingLevel(chain);
  const isRemoved = children(child(properties, "rPr"), "del", "moveFrom").length > 0;
  const body = paragraphText(paragraph, context, heading ? { bold: false } : {});
  // An empty item still takes its number, but a deleted one or a bare section break does not.
  const item =
    body === "" && (isRemoved || child(properties, "sectPr")) ? undefined : context.numbering(properties, chain);
  if (body === "" && (!item || item.label.startsWith("-"))) return { text: "" };
  const fill = shading(child(properties, "shd"));
  const text = [item?.label, body, fill && `[${fill} background]`].filter(Boolean).join(" ");
  if (heading) return { text: text && `${"#".repeat(heading)} ${text.replaceAll("\n", " ")}` };
  return item ? { text: "  ".repeat(item.level) + text, list: item.list } : { text };
}

/** Markdown has no table within a table, so an inner one is named in its cell and follows the outer one. */
function tableMarkdown(table: Element, context: WordContext, label = ""): string {
  const rows = unwrapped(table, "tr").filter((row) => !child(row, "trPr", "del"));
  if (rows.every((row) => unwrapped(row, "tc").length < 2)) {
    const cells = rows.flatMap((row) => unwrapped(row, "tc"));
    const texts = cells.map((cell) => cellText(cell, context, (own) => blocksMarkdown(cell, own)));
    return texts.filter(Boolean).join(label ? "\n" : "\n\n");
  }
  const inner: string[] = [];
  const writeInner = (element: Element): string => {
    const name = `${label}${inner.length + 1}`;
    inner.push(`Inner table ${name}:\n\n${tableMarkdown(element, context, `${name}.`)}`);
    return `[inner table ${name}, below]`;
  };
  const writeCell: Writer = (cell) => cellText(cell, context, (own) => joinedBlocks(cell, own, "\n", writeInner));
  const grid: string[][] = [];
  for (const row of rows) grid.push(rowCells(row, grid.at(-1) ?? [], writeCell));
  const filled = grid.some((row) => row.some(Boolean));
  return [filled ? markdownTable(grid).replace(/\| {2}(?=\|)/g, "| ") : "", ...inner].join("\n\n");
}

function cellText(cell: Element, context: WordContext, write: (context: WordContext) => string): string {
  const fill = shading(child(cell, "tcPr", "shd"));
  // White on a fill is only how that cell is made legible.
  return fill
    ? `${write({ ...context, usualColour: context.usualColour ?? WHITE })} [${fill}]`.trimStart()
    : write(context);
}

/** A merged cell is repeated in each place that it covers. */
function rowCells(row: Element, above: string[], write: Writer): string[] {
  const count = (value: string | undefined): number =>
    Math.min(Math.max(Number.parseInt(value ?? "", 10) || 0, 0), MAX_COLUMNS);
  const texts: string[] = Array(count(valueAt(row, "trPr", "gridBefore"))).fill("");
  const cells = unwrapped(row, "tc");
  for (const cell of cells) {
    const continues = (merge: string): boolean =>
      isOn(child(cell, "tcPr", merge)) && valueAt(cell, "tcPr", merge) !== "restart";
    const covering = continues("vMerge") ? above[texts.length] : continues("hMerge") ? texts.at(-1) : undefined;
    const own = write(cell);
    const text = covering || own;
    const repeated = text.length > MAX_REPEATED_CHARS || cells.length === 1 ? "" : text;
    texts.push(text, ...Array(Math.max(count(valueAt(cell, "tcPr", "gridSpan")) - 1, 0)).fill(repeated));
  }
  return texts;
}
