import { compact, memoize } from "es-toolkit";
import { fillName } from "../../formatting/colours.js";
import { dominantColour, pictureMarkdown } from "../../formatting/spans.js";
import { listAt } from "../../sequences.js";
import { counted, markdownTable } from "../../table.js";
import { child, children, descendants, type Element, first, textOf } from "../../xml.js";
import { chartMarkdown } from "../chart.js";
import type { Part } from "../package.js";
import { colourReader, linesText, listText, runColour, type Slide } from "./text.js";

type Authors = Map<string | undefined, string | undefined>;

const NOT_SHOWN =
  "Positions, bold, italics, borders, the fills of shapes and shapes without text are not shown; Python can read them.";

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
