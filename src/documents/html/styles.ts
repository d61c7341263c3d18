import convert from "color-convert";
import { compile } from "css-select";
import type { Element } from "domhandler";
import { memoize, once } from "es-toolkit";
import { fillName } from "../formatting/colours.js";
import { listAt } from "../sequences.js";
import { textOf } from "./dom.js";

/** CSS properties by name, in lower case. */
export type Style = Readonly<Record<string, string | undefined>>;
export type StyleOf = (element: Element) => Style;

interface Rule {
  /** Specificity first, then the order in the sheet. */
  rank: number;
  style: Style;
  /** Compiles the selector, which few rules ever need. */
  matcher(): (element: Element) => boolean;
}

/** The properties that change what a text says. */
const MEANINGFUL =
  /(?:^|[;\s])(display|visibility|background(-color)?|color|white-space|text-decoration(-line)?|list-style(-type)?|font-(size|style)|opacity|vertical-align)\s*:/i;
/** Bounds the work for each element. */
const MAX_RULES_PER_NAME = 200;
const NO_STYLE: Style = {};

/** Styles from `style` attributes and the page's own `<style>` elements. Linked sheets are not fetched. */
export function pageStyles(sheets: Element[]): StyleOf {
  const rules = indexRules(sheets);
  const styleOf = memoize((element: Element) => cascade(element, rules));
  return (element) => (rules.size === 0 && !element.attribs.style ? NO_STYLE : styleOf(element));
}

function cascade(element: Element, rules: Map<string, Rule[]>): Style {
  const { class: classes, id, style } = element.attribs;
  const keys = [element.name, `#${id}`, ...(classes?.split(/\s+/).map((name) => `.${name}`) ?? [])];
  const matching = keys.flatMap((key) => rules.get(key)?.filter((rule) => rule.matcher()(element)) ?? []);
  const styles = matching.sort((a, b) => a.rank - b.rank).map((rule) => rule.style);
  return Object.assign({}, ...styles, declarations(style));
}

/** Rules by the last name in their selector. Those for a state or a screen size say nothing of the page at rest. */
function indexRules(sheets: Element[]): Map<string, Rule[]> {
  const rules = new Map<string, Rule[]>();
  const css = sheets.filter(({ attribs }) => !/print|width/.test(attribs.media ?? "")).map(textOf);
  for (const [order, [selectors, body]] of topLevelRules(css.join("\n")).entries()) {
    if (!MEANINGFUL.test(body)) continue;
    const style = declarations(body);
    for (const selector of selectors.split(",").map((text) => text.trim())) {
      if (!/^[.#]?[a-z_][\w-]*(?:(?:[.#]|(?:\s*>\s*|\s+)[.#]?)[a-z_][\w-]*){0,8}$/i.test(selector)) continue;
      const key = /[.#]?(?<![\w-])[\w-]+$/.exec(selector)?.[0] ?? "";
      const specificity = (selector.split("#").length * 10 + selector.split(".").length) * 1e6;
      const matcher = once(() => compile<Element["children"][number], Element>(selector));
      const sameKey = listAt(rules, key);
      if (sameKey.length < MAX_RULES_PER_NAME) sameKey.push({ rank: specificity + order, style, matcher });
    }
  }
  return rules;
}

function topLevelRules(css: string): [selectors: string, body: string][] {
  const rules: [string, string][] = [];
  const pieces = css.replace(/\/\*.*?(?:\*\/|$)|<!--|-->/gs, "").split(/([{}])/);
  let depth = 0;
  for (const [at, piece] of pieces.entries()) {
    if (piece === "}") depth = Math.max(depth - 1, 0);
    if (piece !== "{" || depth++ > 0 || pieces[at + 2] !== "}") continue;
    rules.push([pieces[at - 1]?.split(";").at(-1) ?? "", pieces[at + 1] ?? ""]);
  }
  return rules;
}

export function declarations(css: string | undefined): Style {
  if (!css) return NO_STYLE;
  const style: Record<string, string> = {};
  for (const declaration of css.toLowerCase().split(";")) {
    const [given = "", ...value] = declaration.split(":");
    const name = given.trim().replace(/^(background)-color$|^(text-decoration)-line$|^(list-style)-type$/, "$1$2$3");
    if (name && value.length > 0) style[name] = value.join(":").replace("!important", "").trim();
  }
  return style;
}

const COLOUR_FUNCTION = /(rgb|hsl)a?\(\s*([\d.]+)(?:deg)?[\s,]+([\d.]+)%?[\s,]+([\d.]+)%?(?:[\s,/]+([\d.]+))?/;
const COLOUR_WORD =
  /\b[a-z]*(red|green|blue|yellow|orange|pink|purple|violet|brown|gr[ae]y|black|gold|goldenrod|silver|cyan|magenta|salmon|coral|khaki|turquoise|orchid)\b|\b(lime|aqua|aquamarine|teal|navy|maroon|olive|fuchsia|beige|tan|wheat|ivory|lavender|plum|thistle|crimson|tomato|peru|chocolate|bisque|moccasin|mistyrose|peachpuff|lemonchiffon|honeydew|azure|cornsilk|gainsboro|indigo|sienna|chartreuse|firebrick|burlywood)\b/;

/** A CSS colour as `yellow #FAEB86`, or by its CSS name. Nothing for white or transparent. */
export function colourName(css: string | undefined): string | undefined {
  if (!css) return undefined;
  const value = css.toLowerCase().replace(/(url|var)\([^)]*\)?/g, "");
  const [, model, ...numbers] = COLOUR_FUNCTION.exec(value) ?? [];
  const [first = 0, second = 0, third = 0, alpha] = numbers.map(Number);
  if (alpha === 0) return undefined;
  if (model === "hsl") return fillName(convert.hsl.hex(first % 360, second, third));
  if (model === "rgb")
    return fillName(convert.rgb.hex(Math.min(first, 255), Math.min(second, 255), Math.min(third, 255)));
  const hex = /(?:#|^)([\da-f]{6}|[\da-f]{3})\b/.exec(value)?.[1];
  if (hex) return fillName(hex.length === 3 ? hex.replace(/./g, "$&$&") : hex);
  return COLOUR_WORD.exec(value)?.[0];
}
