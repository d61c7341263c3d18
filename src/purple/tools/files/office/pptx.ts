import type { Archive } from "../archives/archive.js";
import { counted, markdownTable } from "../table.js";
import { children, descendants, type Element, first, textOf } from "../xml.js";
import { partXml, type Relation, relationsOf, targetOf, targetOfType } from "./package.js";

interface Slide {
  archive: Archive;
  relations: Relation[];
}

/** Slides in the order shown, which is that of the presentation's list and not that of the parts' names. */
export async function pptxToMarkdown(archive: Archive, part: string): Promise<string> {
  const relations = await relationsOf(archive, part);
  const ids = children(first(await partXml(archive, part), "sldIdLst"));
  const slides = [`A presentation of ${counted(ids.length, "slide")}.`];
  for (const [index, { attribs }] of ids.entries()) {
    slides.push(await slideMarkdown(archive, targetOf(relations, attribs) ?? "", index + 1));
  }
  return slides.join("\n\n");
}

async function slideMarkdown(archive: Archive, part: string, number: number): Promise<string> {
  if (!archive.sizes.has(part)) throw new Error(`it lacks slide ${number}`);
  const xml = await partXml(archive, part);
  const slide = { archive, relations: await relationsOf(archive, part) };
  const hidden = /^[0f]/.test(first(xml, "sld")?.attribs.show ?? "") ? " (hidden)" : "";
  const shapes = shapesOf(first(xml, "spTree")).sort((a, b) => Number(isTitle(b)) - Number(isTitle(a)));
  const texts = await Promise.all(shapes.map((shape) => shapeMarkdown(shape, slide)));
  const title = shapes[0] && isTitle(shapes[0]) ? texts.shift()?.replace(/\s+/g, " ") : "";
  const notesPage = await partXml(archive, targetOfType(slide.relations, "notesSlide"));
  const notes = descendants(notesPage, "sp").filter((shape) => placeholder(shape) !== "sldNum");
  const said = notes
    .flatMap((shape) => descendants(shape, "p").map((line) => lineText(line, slide)))
    .join("\n")
    .trim();
  const heading = `## Slide ${number}${hidden}${title ? `: ${title}` : ""}`;
  return [heading, ...texts, said && `Notes: ${said}`].filter(Boolean).join("\n\n");
}

function shapesOf(group: Element | undefined): Element[] {
  return children(group).flatMap((child) => {
    if (child.name === "grpSp") return shapesOf(child);
    if (child.name === "AlternateContent") return shapesOf(children(child)[0]);
    return ["sp", "pic", "graphicFrame"].includes(child.name) ? [child] : [];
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
  const related = (name: string, key?: string): string | undefined =>
    targetOf(slide.relations, first(shape, name)?.attribs, key);
  if (shape.name === "pic") {
    const alt = first(shape, "cNvPr")?.attribs.descr?.replace(/\s+/g, " ") ?? "";
    return `![${alt}](${slide.archive.name}/${related("blip", "embed") ?? ""})`;
  }
  if (first(shape, "tbl")) {
    const cellText = (cell: Element): string =>
      descendants(cell, "p")
        .map((line) => lineText(line, slide))
        .join("\n");
    return markdownTable(descendants(shape, "tr").map((row) => children(row, "tc").map(cellText)));
  }
  if (related("chart")) return chartMarkdown(await partXml(slide.archive, related("chart")));
  const smartArt = related("relIds", "dm");
  const lines = descendants(smartArt ? await partXml(slide.archive, smartArt) : shape, "p");
  return listed(lines, Boolean(smartArt) || placeholder(shape) === "body", slide);
}

function listed(lines: Element[], bulleted: boolean, slide: Slide): string {
  const numbers: number[] = [];
  const items = lines.flatMap((line) => {
    const text = lineText(line, slide);
    if (text === "") return [];
    const level = Math.min(Math.abs(Number(first(line, "pPr")?.attribs.lvl)) || 0, 8);
    const numbering = first(line, "buAutoNum");
    numbers.length = level + 1;
    numbers[level] = numbering ? (numbers[level] || Number(numbering.attribs.startAt ?? 1) - 1) + 1 : 0;
    const bullet = first(line, "buChar") || (bulleted && !first(line, "buNone")) ? "- " : "";
    return ["  ".repeat(level) + (numbering ? `${numbers[level]}. ` : bullet) + text];
  });
  return items.join("\n");
}

function lineText(line: Element, slide: Slide): string {
  const runs = children(line).map((run) => {
    if (run.name === "br") return " ";
    const text = descendants(run, "t").map(textOf).join("");
    const url = targetOf(slide.relations, first(run, "hlinkClick")?.attribs);
    const raised = Number.parseInt(first(run, "rPr")?.attribs.baseline ?? "", 10);
    if (text && raised) return raised > 0 ? `<sup>${text}</sup>` : `<sub>${text}</sub>`;
    return text && url?.includes(":") ? `[${text}](${url})` : text;
  });
  return runs.join("").trim();
}

/** The numbers that a chart was last drawn from: a row for each point of each series. */
export function chartMarkdown(chart: Element): string {
  const points = (series: Element, ...names: string[]): Map<string | undefined, string> =>
    new Map(
      descendants(children(series, ...names)[0], "pt")
        .reverse()
        .map((point) => [point.attribs.idx, textOf(point).trim()]),
    );
  const rows = descendants(chart, "ser").flatMap((series) => {
    const name = textOf(first(children(series, "tx")[0], "v"));
    const labels = points(series, "cat", "xVal");
    return [...points(series, "val", "yVal")].reverse().map(([index, value]) => [name, labels.get(index) ?? "", value]);
  });
  const title = descendants(children(first(chart, "chart"), "title")[0], "t")
    .map(textOf)
    .join("");
  return `Chart${title ? `: ${title}` : ""}\n\n${markdownTable([["Series", "Category", "Value"], ...rows])}`;
}
