import { type ChildNode, type Element, isTag } from "domhandler";
import { numeral } from "../formatting/numerals.js";
import { byName } from "../sequences.js";
import { columnName } from "../sheets/addresses.js";
import { children } from "./dom.js";
import type { StyleOf } from "./styles.js";
import { block, HARD_SPACE, unindented } from "./text.js";

type Label = (number: number) => string;

/** By the `list-style`, or by the `type` attribute. After z, HTML counts on as a sheet's columns do: aa, ab. */
const LABELS = byName<Label>({
  "decimal type=1": String,
  "decimal-leading-zero": (number) => numeral(number, "decimalZero"),
  "lower-greek": (number) => "αβγδεζηθικλμνξοπρστυφχψω"[number - 1] ?? String(number),
  "lower-alpha lower-latin type=a": (number) => columnName(number - 1).toLowerCase(),
  "upper-alpha upper-latin type=A": (number) => columnName(number - 1),
  "lower-roman type=i": (number) => numeral(number, "lowerRoman"),
  "upper-roman type=I": (number) => numeral(number, "upperRoman"),
});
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
    const label = labelOf(item, styleOf) ?? labelOf(list, styleOf) ?? (list.name === "ol" ? String : undefined);
    const isUnmarked = [item, list].some((element) => styleOf(element)["list-style"]?.includes("none"));
    // Other lists without marks are mostly numbered by a counter in the style sheet.
    const isNumbered = label && !(isUnmarked && OWN_MARK.test(text));
    const mark = isNumbered ? `${number >= 1 && number < 4000 ? label(number) : number}. ` : "- ";
    return text ? [mark + text.replaceAll("\n", `\n${HARD_SPACE.repeat(mark.length)}`)] : [];
  });
  return block(items.join("\n"));
}

function integer(text: string | undefined): number | undefined {
  const value = Number.parseInt(text ?? "", 10);
  return Number.isNaN(value) ? undefined : value;
}

function labelOf(element: Element, styleOf: StyleOf): Label | undefined {
  const words = styleOf(element)["list-style"]?.split(" ") ?? [];
  return [...words, `type=${element.attribs.type}`].map((word) => LABELS.get(word)).find(Boolean);
}
