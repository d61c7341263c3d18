import { type ChildNode, type Element, isTag } from "domhandler";
import { numeral } from "../formatting/numerals.js";
import { columnName } from "../sheets/addresses.js";
import { children } from "./dom.js";
import type { StyleOf } from "./styles.js";
import { block, HARD_SPACE, unindented } from "./text.js";

const TYPE_OF_STYLE: Record<string, string> = {
  decimal: "1",
  "decimal-leading-zero": "01",
  "lower-greek": "α",
  "lower-alpha": "a",
  "lower-latin": "a",
  "upper-alpha": "A",
  "upper-latin": "A",
  "lower-roman": "i",
  "upper-roman": "I",
};
const GREEK_LETTERS = "αβγδεζηθικλμνξοπρστυφχψω";
/** A number that the item writes itself, as laws do: `(a)`, `4.`, `2.1`. */
const OWN_MARK = /^\**(\(?(\d+|[a-z]|[ivx]+)[.)]|\d+(\.\d+)+)\**\s/i;

/** A list with its numbers or letters as a browser shows them. An empty item still takes its number. */
export function listMarkdown(list: Element, render: (node: ChildNode) => string, styleOf: StyleOf): string {
  const step = "reversed" in list.attribs ? -1 : 1;
  let next = integer(list.attribs.start) ?? (step < 0 ? children(list, "li").length : 1);
  const items = list.children.flatMap((item) => {
    const text = unindented(render(item)).replace(/\n\n(?!\|)/g, "\n");
    if (!isTag(item) || item.name !== "li") return text ? [text.replace(/^/gm, HARD_SPACE.repeat(2))] : [];
    const number = integer(item.attribs.value) ?? next;
    next = number + step;
    const type = typeOf(item, styleOf) ?? typeOf(list, styleOf) ?? (list.name === "ol" ? "1" : undefined);
    const isUnmarked = [item, list].some((element) => styleOf(element)["list-style"]?.includes("none"));
    // Other lists without marks are mostly numbered by a counter in the style sheet.
    const mark = type && !(isUnmarked && OWN_MARK.test(text)) ? `${label(number, type)}. ` : "- ";
    return text ? [mark + text.replaceAll("\n", `\n${HARD_SPACE.repeat(mark.length)}`)] : [];
  });
  return block(items.join("\n"));
}

function integer(text: string | undefined): number | undefined {
  const value = Number.parseInt(text ?? "", 10);
  return Number.isNaN(value) ? undefined : value;
}

function typeOf(element: Element, styleOf: StyleOf): string | undefined {
  const words = styleOf(element)["list-style"]?.split(" ") ?? [];
  const styled = Object.entries(TYPE_OF_STYLE).find(([style]) => words.includes(style))?.[1];
  return styled ?? /^[1aAiI]$/.exec(element.attribs.type ?? "")?.[0];
}

/** After z, HTML counts on as a sheet's columns do: aa, ab. */
function label(number: number, type: string): string {
  if (number < 1 || number > 3999) return String(number);
  if (type === "α") return GREEK_LETTERS[number - 1] ?? String(number);
  if (type === "A") return columnName(number - 1);
  if (type === "a") return columnName(number - 1).toLowerCase();
  return numeral(number, { i: "lowerRoman", I: "upperRoman", "01": "decimalZero" }[type]);
}
