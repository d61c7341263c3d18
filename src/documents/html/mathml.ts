import { type Element, isTag } from "domhandler";
import { singleSpaced } from "../../core/text/shorten.js";
import { children, descendants, textOf } from "./dom.js";

/** MathML as TeX: the page's own where it has one, else written from the elements. */
export function mathText(math: Element): string {
  const given = descendants(math, "annotation").find(({ attribs }) => !/mtef|json/i.test(attribs.encoding ?? ""));
  return singleSpaced(math.attribs.alttext || textOf(given).trim() || tex(math));
}

function tex(element: Element): string {
  const { attribs } = element;
  const name = element.name.replace(/^\w+:/, "");
  if (/^(annotation(-xml)?|mphantom|none)$/.test(name)) return "";
  if (name === "mspace") return " ";
  if (/^m[ino]$/.test(name)) return singleSpaced(textOf(element)).replace(/[\u2061-\u2064]/g, " ");
  const inner = children(element);
  const parts = inner.map(tex);
  const [first = "", second = "", third = ""] = parts;
  const base = inner[0] && children(inner[0]).length > 1 ? `{${first}}` : first;
  switch (name) {
    case "msup":
    case "mover":
      return `${base}^{${second}}`;
    case "msub":
    case "munder":
      return `${base}_{${second}}`;
    case "msubsup":
    case "munderover":
      return `${base}_{${second}}^{${third}}`;
    case "mmultiscripts": {
      const split = inner.findIndex((part) => part.name.endsWith("mprescripts"));
      if (split < 0) return base + scripts(parts.slice(1));
      return `{}${scripts(parts.slice(split + 1))}${base}${scripts(parts.slice(1, split))}`;
    }
    case "mfrac":
      return `\\${Number.parseFloat(attribs.linethickness ?? "") === 0 ? "binom" : "frac"}{${first}}{${second}}`;
    case "msqrt":
      return `\\sqrt{${parts.join("")}}`;
    case "mroot":
      return `\\sqrt[${second}]{${first}}`;
    case "mfenced":
      return (attribs.open ?? "(") + parts.join(attribs.separators?.trim()[0] ?? ",") + (attribs.close ?? ")");
    case "menclose":
      return `\\enclose{${attribs.notation ?? "longdiv"}}{${parts.join("")}}`;
    case "mtable":
      return `\\begin{matrix}${parts.join(" \\\\ ")}\\end{matrix}`;
    case "mtr":
    case "mlabeledtr":
      return parts.join(" & ");
    case "apply":
      return `${first || inner[0]?.name}(${parts.slice(1).join(", ")})`;
    default:
      return element.children.some(isTag) ? parts.reduce(joined, "") : textOf(element);
  }
}

/** They alternate: lowered, raised. */
function scripts(parts: string[]): string {
  return parts.map((part, at) => part && `${at % 2 ? "^" : "_"}{${part}}`).join("");
}

/** Two numbers side by side are not one. */
function joined(left: string, right: string): string {
  return /^\d/.test(right) && /\d/.test(left.slice(-1)) ? `${left} ${right}` : left + right;
}
