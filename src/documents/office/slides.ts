import { compact, memoize } from "es-toolkit";
import { fillName, textColourName, tinted } from "../formatting/colours.js";
import { numeral } from "../formatting/numerals.js";
import { dominantColour, joinSpans, pictureMarkdown, type Span } from "../formatting/spans.js";
import { listAt } from "../sequences.js";
import { counted, markdownTable } from "../table.js";
import { child, children, descendants, type Element, first, textOf } from "../xml.js";
import { chartMarkdown } from "./chart.js";
import { equationText } from "./equations.js";
import { type Part, plainText } from "./package.js";

type Authors = Map<string | undefined, string | undefined>;

const NOT_SHOWN =
  "Positions, bold, italics, borders, the fills of shapes and shapes without text are not shown; Python can read them.";

/** The hex digits of the colour within an element such as `solidFill`. */
type ColourReader = (holder: Element | undefined) => string | undefined;

interface Slide {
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

/** Slides in the order shown, which is that of the presentation's list and not that of the parts' names. */
export function pptxToMarkdown(main: Part): string {
  const coloursOf = memoize(colourReader, { getCacheKey: (master) => master?.path });
  const slides = children(first(main.xml(), "sldIdLst")).map((entry, index): Slide => {
    const part = main.target(entry);
    if (!part?.exists) throw new Error(`it lacks slide ${index + 1}`);
    return { part, colourOf: coloursOf(part.related("slideLayout")[0]?.related("slideMaster")[0]) };
  });
  const usualColour = dominantColour(
    slides.flatMap(({ part, colourOf }) =>
      descendants(part.xml(), "r").map((run) => ({ colour: runColour(run, colourOf), length: textOf(run).length })),
    ),
  );
  const people = [...main.related("commentAuthors"), ...main.related("authors")];
  const entries = people.flatMap((list) => descendants(list.xml(), "cmAuthor", "author"));
  const authors: Authors = new Map(entries.map(({ attribs }) => [attribs.id, attribs.name]));
  const colourNote = usualColour ? ` Most of the text is ${usualColour}.` : "";
  const texts = slides.map((slide, index) => slideMarkdown({ ...slide, usualColour }, index + 1, authors));
  return [`A presentation of ${counted(slides.length, "slide")}.${colourNote} ${NOT_SHOWN}`, ...texts].join("\n\n");
}

function slideMarkdown(slide: Slide, number: number, authors: Authors): string {
  const xml = slide.part.xml();
  const hidden = /^[0f]/.test(first(xml, "sld")?.attribs.show ?? "") ? " (hidden)" : "";
  const shapes = shapesOf(first(xml, "spTree")).sort((a, b) => Number(isTitle(b)) - Number(isTitle(a)));
  const texts = shapes.map((shape) => shapeMarkdown(shape, slide));
  const title = shapes[0] && isTitle(shapes[0]) ? texts.shift()?.replace(/\s+/g, " ") : "";
  const heading = `## Slide ${number}${hidden}${title ? `: ${title}` : ""}`;
  return compact([heading, ...texts, notesOf(slide), ...commentsOf(slide, authors)]).join("\n\n");
}

function notesOf(slide: Slide): string {
  const [part] = slide.part.related("notesSlide");
  if (!part) return "";
  const shapes = descendants(part.xml(), "sp").filter((shape) => placeholder(shape) !== "sldNum");
  const lines = shapes.map((shape) => linesText(shape, { ...slide, part }));
  const notes = lines.join("\n").trim();
  return notes && `Notes: ${notes}`;
}

/** An older comment holds plain text. A newer one holds paragraphs and replies. */
function commentsOf(slide: Slide, authors: Authors): string[] {
  const comments = slide.part.related("comments").flatMap((list) => descendants(list.xml(), "cm", "reply"));
  return comments.map((comment) => {
    const author = authors.get(comment.attribs.authorId);
    const text = textOf(child(comment, "text")).trim() || linesText(child(comment, "txBody"), slide);
    return `${comment.name === "reply" ? "Reply" : "Comment"}${author ? ` by ${author}` : ""}: ${text}`;
  });
}

function shapesOf(group: Element | undefined): Element[] {
  return children(group).flatMap((shape) => {
    if (shape.name === "grpSp") return shapesOf(shape);
    if (shape.name === "AlternateContent") return shapesOf(children(shape)[0]);
    return ["sp", "pic", "graphicFrame"].includes(shape.name) ? [shape] : [];
  });
}

/** The role that the layout gives a shape; undefined for a free one. */
function placeholder(shape: Element): string | undefined {
  const attribs = first(shape, "ph")?.attribs;
  return attribs && (attribs.type ?? "body");
}

function isTitle(shape: Element): boolean {
  return /^(title|ctrTitle)$/.test(placeholder(shape) ?? "");
}

function shapeMarkdown(shape: Element, slide: Slide): string {
  const related = (name: string, key?: string): Part | undefined => slide.part.target(first(shape, name), key);
  if (first(shape, "tbl")) return tableMarkdown(shape, slide);
  const [chart, smartArt] = [related("chart"), related("relIds", "dm")];
  if (chart) return chartMarkdown(chart.xml());
  const lines = descendants(smartArt?.xml() ?? shape, "p");
  const text = listText(lines, Boolean(smartArt) || placeholder(shape) === "body", slide);
  const isPicture = shape.name !== "sp" || child(shape, "spPr", "blipFill");
  const picture = isPicture && (related("blip", "embed") ?? related("blip", "link"))?.address;
  const file = (related("oleObj") ?? related("videoFile", "link") ?? related("audioFile", "link"))?.address;
  return compact([
    text,
    picture && pictureMarkdown(first(shape, "cNvPr")?.attribs.descr, picture),
    file && `[embedded file: ${file}]`,
  ]).join("\n");
}

/** Templates fill every cell, so fills are listed below the table. */
function tableMarkdown(table: Element, slide: Slide): string {
  const rows = descendants(table, "tr").map((row) => children(row, "tc"));
  const fills = new Map<string, string[]>();
  for (const [index, cells] of rows.entries()) {
    const names = cells.map((cell) => fillName(slide.colourOf(child(cell, "tcPr", "solidFill"))));
    for (const name of new Set(names.filter((name) => name !== undefined))) {
      const columns = names.flatMap((other, column) => (other === name ? column + 1 : []));
      const place = `row ${index + 1}${columns.length < cells.length ? ` column ${columns.join(", ")}` : ""}`;
      listAt(fills, name).push(place);
    }
  }
  const notes = [...fills].map(([name, places]) => `Filled ${name}: ${places.join("; ")}`);
  return `${markdownTable(rows.map((cells) => cells.map((cell) => linesText(cell, slide))))}\n\n${notes.join("\n")}`.trimEnd();
}

/** A master's colour map gives roles, such as `tx1`, to the theme's colours. */
function colourReader(master: Part | undefined): ColourReader {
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

function linesText(parent: Element | undefined, slide: Slide): string {
  const lines = descendants(parent, "p").map((line) => lineText(line, slide));
  return lines.join("\n").trim();
}

/** `bulleted` says whether the lines have bullets unless they say otherwise. */
function listText(lines: Element[], bulleted: boolean, slide: Slide): string {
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

function runColour(run: Element, colourOf: ColourReader): string | undefined {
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
