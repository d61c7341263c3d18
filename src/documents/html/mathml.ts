import type { Element } from "domhandler";
import { singleSpaced } from "../../core/text/shorten.js";
import { byName } from "../sequences.js";
import { children, descendants, textOf } from "./dom.js";

/** MathML as TeX: the page's own where it has one, else written from the elements. */
export function mathText(math: Element): string {
  const given = descendants(math, "annotation").find(({ attribs }) => !/mtef|json/i.test(attribs.encoding ?? ""));
  return singleSpaced(math.attribs.alttext || textOf(given).trim() || tex(math));
}

/** Each takes the TeX of an element's children. `base` is the first of them, in braces if it has several parts. */
const LAYOUTS = byName<(parts: string[], base: string, element: Element) => string>({
  "msup mover": ([, raised = ""], base) => `${base}^{${raised}}`,
  "msub munder": ([, lowered = ""], base) => `${base}_{${lowered}}`,
  "msubsup munderover": ([, lowered = "", raised = ""], base) => `${base}_{${lowered}}^{${raised}}`,
  mmultiscripts: (parts, base, element) => {
    const split = children(element).findIndex((part) => part.name.endsWith("mprescripts"));
    if (split < 0) return base + scripts(parts.slice(1));
    return `{}${scripts(parts.slice(split + 1))}${base}${scripts(parts.slice(1, split))}`;
  },
  mfrac: ([above = "", below = ""], _, { attribs }) =>
    `\\${Number.parseFloat(attribs.linethickness ?? "") === 0 ? "binom" : "frac"}{${above}}{${below}}`,
  msqrt: (parts) => `\\sqrt{${parts.join("")}}`,
  mroot: ([radicand = "", degree = ""]) => `\\sqrt[${degree}]{${radicand}}`,
  mfenced: (parts, _, { attribs: { open = "(", close = ")", separators } }) =>
    open + parts.join(separators?.trim()[0] ?? ",") + close,
  menclose: (parts, _, { attribs }) => `\\enclose{${attribs.notation ?? "longdiv"}}{${parts.join("")}}`,
  mtable: (rows) => `\\begin{matrix}${rows.join(" \\\\ ")}\\end{matrix}`,
  "mtr mlabeledtr": (cells) => cells.join(" & "),
  apply: ([operator, ...operands], _, element) => `${operator || children(element)[0]?.name}(${operands.join(", ")})`,
});

function tex(element: Element): string {
  const name = element.name.replace(/^\w+:/, "");
  if (/^(annotation(-xml)?|mphantom|none)$/.test(name)) return "";
  if (name === "mspace") return " ";
  if (/^m[ino]$/.test(name)) return singleSpaced(textOf(element)).replace(/[\u2061-\u2064]/g, " ");
  const inner = children(element);
  const parts = inner.map(tex);
  const base = inner[0] && children(inner[0]).length > 1 ? `{${parts[0]}}` : (parts[0] ?? "");
  return LAYOUTS.get(name)?.(parts, base, element) ?? (inner.length > 0 ? parts.reduce(joined, "") : textOf(element));
}

/** They alternate: lowered, raised. */
function scripts(parts: string[]): string {
  return parts.map((part, at) => part && `${at % 2 ? "^" : "_"}{${part}}`).join("");
}

/** Two numbers side by side are not one. */
function joined(left: string, right: string): string {
  return /^\d/.test(right) && /\d/.test(left.slice(-1)) ? `${left} ${right}` : left + right;
}
