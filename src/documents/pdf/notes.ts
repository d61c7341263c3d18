// What a PDF holds besides the text of its pages.
import type { PDFDocumentProxy } from "pdfjs-dist/legacy/build/pdf.mjs";
import { hasDrawing, hasPicture } from "./artwork.js";
import { inReadingOrder } from "./bidi.js";
import type { PageContent } from "./content.js";
import { boxAround, type Point } from "./geometry.js";
import { runsOf } from "./lines.js";
import { pictureMark } from "./marks.js";
import { isWithin, type Word } from "./words.js";

interface Annotation {
  subtype: string;
  rect: [number, number, number, number];
  /** Eight numbers for each marked part of a line: its corners. */
  quadPoints?: Float32Array | null;
  url?: string;
  fieldName?: string;
  fieldValue?: unknown;
  contentsObj?: { str: string };
  file?: { filename: string };
}

/** A scan may carry a stamp or a page number as real text. */
const MAX_SCAN_CHARS = 40;
const MAX_LINK_CHARS = 80;
const DRAWN_ANNOTATIONS = ["Ink", "Stamp", "Line", "Square", "Circle", "Polygon", "PolyLine"];
const MARKUP_TITLES = new Map([
  ["Highlight", "Highlighted"],
  ["Underline", "Underlined"],
  ["Squiggly", "Underlined"],
  ["StrikeOut", "Struck out"],
]);

/** The page must be looked at to be read: it is a picture, its letters are drawn as shapes, or its font names no characters. */
export function isScan(text: string, { artwork }: PageContent): boolean {
  const unnamed = text.match(/[^\P{Cc}\n]|[\p{Co}\ufffd]/gu)?.length ?? 0;
  if (unnamed > MAX_SCAN_CHARS && unnamed > text.length / 3) return true;
  const { shapes, boxes, rules } = artwork;
  return (
    text.length < MAX_SCAN_CHARS && (hasPicture(artwork) || (!text && shapes.length + boxes.length + rules.length > 2))
  );
}

export function pictureNote(page: number, { words, artwork, view }: PageContent, annotations: Annotation[]): string {
  const isDrawnOn = annotations.some(({ subtype }) => DRAWN_ANNOTATIONS.includes(subtype));
  return isDrawnOn || hasPicture(artwork) || hasDrawing(artwork, view, words) ? pictureMark(page) : "";
}

export function annotationNotes(annotations: Annotation[], words: Word[]): string {
  const notes = annotations.flatMap((annotation) => {
    const { fieldName, fieldValue, contentsObj, subtype, file } = annotation;
    if (fieldName && fieldValue) return `Form field ${fieldName}: ${fieldValue}`;
    if (file) return attachedFiles([file.filename]);
    return [markupNote(annotation, words), contentsObj?.str && subtype !== "Link" ? `Comment: ${contentsObj.str}` : ""];
  });
  return [...new Set([...linkNotes(annotations, words), ...notes])].filter(Boolean).join("\n");
}

function markupNote({ subtype, rect, quadPoints }: Annotation, words: Word[]): string {
  const title = MARKUP_TITLES.get(subtype);
  if (!title) return "";
  const corners = [...(quadPoints ?? rect)].flatMap((x, at, all): Point[] => (at % 2 ? [] : [[x, all[at + 1] ?? 0]]));
  const boxes = corners.flatMap((_, at) => (at % 4 ? [] : boxAround(corners.slice(at, at + 4))));
  const text = textOf(words.filter((word) => boxes.some((box) => isWithin(word, box))));
  return text && `${title}: "${text}"`;
}

function textOf(words: Word[]): string {
  return runsOf(words)
    .map((run) => inReadingOrder(run.text, false))
    .join(" ");
}

function linkNotes(annotations: Annotation[], words: Word[]): string[] {
  const linked = new Map<string, Set<Word>>();
  for (const { url, rect } of annotations) {
    if (!url) continue;
    const box = boxAround([rect.slice(0, 2), rect.slice(2)] as [number, number][]);
    linked.set(url, new Set([...(linked.get(url) ?? []), ...words.filter((word) => isWithin(word, box))]));
  }
  return [...linked].flatMap(([url, under]) => {
    const text = textOf([...under]);
    if (text.includes(url.replace(/^(https?:\/\/|mailto:)|\/$/g, ""))) return [];
    return `Link: ${text ? `[${text.slice(0, MAX_LINK_CHARS).replace(/[[\]]/g, "")}](${url})` : url}`;
  });
}

export async function attachmentNote(pdf: PDFDocumentProxy): Promise<string> {
  const files: Record<string, { filename: string }> | null = await pdf.getAttachments().catch(() => null);
  const names = Object.values(files ?? {}).map(({ filename }) => filename);
  return names.length > 0 ? attachedFiles(names) : "";
}

function attachedFiles(names: string[]): string {
  return `[Attached to this PDF and not shown: ${names.slice(0, 20).join(", ")}. Python can extract them, if it has a PDF library.]`;
}
