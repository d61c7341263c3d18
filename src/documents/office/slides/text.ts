import { fillName, textColourName, tinted } from "../../formatting/colours.js";
import { numeral } from "../../formatting/numerals.js";
import { joinSpans, type Span } from "../../formatting/spans.js";
import { child, children, descendants, type Element, first } from "../../xml.js";
import { equationText } from "../equations.js";
import { type Part, plainText } from "../package.js";

/** The hex digits of the colour within an element such as `solidFill`. */
type ColourReader = (holder: Element | undefined) => string | undefined;

export interface Slide {
  part: Part;
  colourOf: ColourReader;
  /** Text in this colour is not marked. */
  usualColour?: string;
}

const MAX_LEVEL = 8;
const NUMERALS: Record<string, string> = {
  alphaLc: "lowerLetter",
  alphaUc: "upperLetter",
  romanLc: "lowerRoman",
  romanUc: "upperRoman",
  circleN: "decimalEnclosedCircle",
};

const PRESETS: Record<string, string> = {
  red: "FF0000",
  green: "008000",
  blue: "0000FF",
  yellow: "FFFF00",
  orange: "FFA500",
  purple: "800080",
};

/** A master's colour map gives roles, such as `tx1`, to the theme's colours. */
export function colourReader(master: Part | undefined): ColourReader {
  const roles = first(master?.xml(), "clrMap")?.attribs ?? {};
  const scheme = first(master?.related("theme")[0]?.xml(), "clrScheme");
  return (holder) => {
    const [colour] = children(holder);
    const { val = "", lastClr } = colour?.attribs ?? {};
    const themed = colour?.name === "schemeClr" ? children(child(scheme, roles[val] ?? val))[0]?.attribs : undefined;
    const base = themed?.lastClr ?? themed?.val ?? lastClr ?? PRESETS[val] ?? val;
    if (!/^[0-9a-f]{6}$/i.test(base)) return undefined;
    const share = (name: string): number => Number(child(colour, name)?.attribs.val ?? Number.NaN) / 100_000;
    const tint = share("lumOff") || share("lumMod") - 1;
    return tint ? tinted(base, tint) : base;
  };
}

export function linesText(parent: Element | undefined, slide: Slide): string {
  const lines = descendants(parent, "p").map((line) => lineText(line, slide));
  return lines.join("\n").trim();
}

/** `bulleted` says whether the lines have bullets unless they say otherwise. */
export function listText(lines: Element[], bulleted: boolean, slide: Slide): string {
  const numbers: number[] = [];
  const items = lines.flatMap((line) => {
    const text = lineText(line, slide);
    if (text === "") return [];
    const level = Math.min(Math.abs(Number(first(line, "pPr")?.attribs.lvl)) || 0, MAX_LEVEL);
    const numbering = first(line, "buAutoNum")?.attribs;
    numbers.length = level + 1;
    const number = numbering ? (numbers[level] || Number(numbering.startAt ?? 1) - 1) + 1 : 0;
    numbers[level] = number;
    const bullet = first(line, "buChar") || (bulleted && !first(line, "buNone")) ? "- " : "";
    return ["  ".repeat(level) + (numbering ? `${numberLabel(number, numbering.type)} ` : bullet) + text];
  });
  return items.join("\n");
}

/** `scheme` is such as `alphaLcParenR`. */
function numberLabel(number: number, scheme = ""): string {
  const text = numeral(number, NUMERALS[scheme.slice(0, 7)]);
  if (scheme.endsWith("ParenBoth")) return `(${text})`;
  return text + (scheme.endsWith("ParenR") ? ")" : scheme.endsWith("Plain") ? "" : ".");
}

export function runColour(run: Element, colourOf: ColourReader): string | undefined {
  const name = textColourName(colourOf(child(run, "rPr", "solidFill")));
  // On slides, white is as plain a colour for text as black.
  return name?.startsWith("white") ? undefined : name;
}

function lineText(line: Element, slide: Slide): string {
  return joinSpans(children(line).map((run) => spanOf(run, slide))).trim();
}

function spanOf(run: Element, slide: Slide): Span {
  if (run.name === "br") return { text: " ", look: {} };
  const equation = first(run, "oMathPara") ?? first(run, "oMath");
  if (equation) return { text: equationText(equation), look: {} };
  const properties = child(run, "rPr");
  const { baseline = "", strike = "noStrike" } = properties?.attribs ?? {};
  const url = slide.part.target(child(properties, "hlinkClick"))?.path;
  const raised = Number.parseInt(baseline, 10);
  const colour = runColour(run, slide.colourOf);
  return {
    text: plainText(run),
    look: {
      link: url?.includes(":") ? url : undefined,
      script: raised ? (raised > 0 ? "sup" : "sub") : undefined,
      strike: strike !== "noStrike",
      colour: url || colour === slide.usualColour ? undefined : colour,
      highlight: fillName(slide.colourOf(child(properties, "highlight"))),
    },
  };
}
