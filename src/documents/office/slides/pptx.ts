import { compact, memoize } from "es-toolkit";
import { fillName } from "../../formatting/colours.js";
import { dominantColour, pictureMarkdown } from "../../formatting/spans.js";
import { counted, markdownTable } from "../../table.js";
import { child, children, descendants, type Element, first, textOf } from "../../xml.js";
import { chartMarkdown } from "../chart.js";
import {
  memberPath,
  openPart,
  type Part,
  partXml,
  relatedParts,
  relationsOf,
  targetOf,
  targetOfType,
} from "../package.js";
import { colourReader } from "./colours.js";
import { linesText, listText, runColour, type Slide } from "./text.js";

type Authors = Map<string | undefined, string | undefined>;

const NOT_SHOWN =
  "Positions, bold, italics, borders, the fills of shapes and shapes without text are not shown; Python can read them.";

/** Slides in the order shown, which is that of the presentation's list and not that of the parts' names. */
export async function pptxToMarkdown(main: Part): Promise<string> {
  const slides = await openSlides(main);
  const usualColour = dominantColour(
    slides.flatMap(({ xml, colourOf }) =>
      descendants(xml, "r").map((run) => ({ colour: runColour(run, colourOf), length: textOf(run).length })),
    ),
  );
  const people = [...(await relatedParts(main, "commentAuthors")), ...(await relatedParts(main, "authors"))];
  const entries = people.flatMap(({ xml }) => descendants(xml, "cmAuthor", "author"));
  const authors: Authors = new Map(entries.map(({ attribs }) => [attribs.id, attribs.name]));
  const colourNote = usualColour ? ` Most of the text is ${usualColour}.` : "";
  const texts = [`A presentation of ${counted(slides.length, "slide")}.${colourNote} ${NOT_SHOWN}`];
  for (const [index, slide] of slides.entries())
    texts.push(await slideMarkdown({ ...slide, usualColour }, index + 1, authors));
  return texts.join("\n\n");
}

async function openSlides(main: Part): Promise<Slide[]> {
  const { archive } = main;
  const coloursOf = memoize(async (masterPath: string) => colourReader(await openPart(archive, masterPath)));
  const slides: Slide[] = [];
  for (const entry of children(first(main.xml, "sldIdLst"))) {
    const path = targetOf(main, entry) ?? "";
    if (!archive.sizes.has(path)) throw new Error(`it lacks slide ${slides.length + 1}`);
    const slide = await openPart(archive, path);
    const layout = targetOfType(slide.relations, "slideLayout") ?? "";
    const masterPath = targetOfType(await relationsOf(archive, layout), "slideMaster") ?? "";
    slides.push({ ...slide, colourOf: await coloursOf(masterPath) });
  }
  return slides;
}

async function slideMarkdown(slide: Slide, number: number, authors: Authors): Promise<string> {
  const hidden = /^[0f]/.test(first(slide.xml, "sld")?.attribs.show ?? "") ? " (hidden)" : "";
  const shapes = shapesOf(first(slide.xml, "spTree")).sort((a, b) => Number(isTitle(b)) - Number(isTitle(a)));
  const texts = await Promise.all(shapes.map((shape) => shapeMarkdown(shape, slide)));
  const title = shapes[0] && isTitle(shapes[0]) ? texts.shift()?.replace(/\s+/g, " ") : "";
  const heading = `## Slide ${number}${hidden}${title ? `: ${title}` : ""}`;
  return [heading, ...texts, await notesOf(slide), ...(await commentsOf(slide, authors))].filter(Boolean).join("\n\n");
}

async function notesOf(slide: Slide): Promise<string> {
  const [page] = await relatedParts(slide, "notesSlide");
  const shapes = descendants(page?.xml, "sp").filter((shape) => placeholder(shape) !== "sldNum");
  const lines = shapes.map((shape) => linesText(shape, { ...slide, ...page }));
  const notes = lines.join("\n").trim();
  return notes && `Notes: ${notes}`;
}

/** An older comment holds plain text. A newer one holds paragraphs and replies. */
async function commentsOf(slide: Slide, authors: Authors): Promise<string[]> {
  const comments = (await relatedParts(slide, "comments")).flatMap(({ xml }) => descendants(xml, "cm", "reply"));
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

async function shapeMarkdown(shape: Element, slide: Slide): Promise<string> {
  const related = (name: string, key?: string): string | undefined => targetOf(slide, first(shape, name), key);
  if (first(shape, "tbl")) return tableMarkdown(shape, slide);
  if (related("chart")) return chartMarkdown(await partXml(slide.archive, related("chart")));
  const smartArt = related("relIds", "dm");
  const lines = descendants(smartArt ? await partXml(slide.archive, smartArt) : shape, "p");
  const text = listText(lines, Boolean(smartArt) || placeholder(shape) === "body", slide);
  const isPicture = shape.name !== "sp" || child(shape, "spPr", "blipFill");
  const picture = isPicture && (related("blip", "embed") ?? related("blip", "link"));
  const file = related("oleObj") ?? related("videoFile", "link") ?? related("audioFile", "link");
  return compact([
    text,
    picture && pictureMarkdown(first(shape, "cNvPr")?.attribs.descr, memberPath(slide, picture)),
    file && `[embedded file: ${memberPath(slide, file)}]`,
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
      fills.set(name, [...(fills.get(name) ?? []), place]);
    }
  }
  const notes = [...fills].map(([name, places]) => `Filled ${name}: ${places.join("; ")}`);
  return `${markdownTable(rows.map((cells) => cells.map((cell) => linesText(cell, slide))))}\n\n${notes.join("\n")}`.trimEnd();
}
