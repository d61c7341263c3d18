import { createRequire } from "node:module";
import { dirname } from "node:path";
import type { Canvas } from "@napi-rs/canvas";
import { getDocument, type PDFDocumentProxy, type PDFPageProxy } from "pdfjs-dist/legacy/build/pdf.mjs";
import { clip, type Picture, type Region, scaled } from "../media/region.js";
import type { Heading } from "../outline.js";
import { checkPage } from "../page-ranges.js";
import { asBuffer, encrypted, type Parsed, type Source } from "../source.js";
import { readContent } from "./content.js";
import { layOut } from "./layout.js";
import { joinPages, MAX_LAID_OUT_PAGES, type PdfPage, pageHeading, scanMark, unnamedMark } from "./marks.js";
import { annotationNotes, attachmentNote, isScan, pictureNote } from "./notes.js";

export interface PdfInfo {
  count: number;
  /** The note on the files that it holds, if any. */
  attachments: string;
}

type Pdf = PDFDocumentProxy & AsyncDisposable;

const library = dirname(createRequire(import.meta.url).resolve("pdfjs-dist/package.json")).replaceAll("\\", "/");

const CONTROLS = /[^\P{Cc}\n]/gu;
const MAX_BOOKMARKS = 2000;

/** Beyond this, a scan falls apart into squares. */
const MAX_ZOOM = 12;

async function openPdf({ bytes, name }: Source, withImages: boolean): Promise<Pdf> {
  const loading = getDocument({
    data: new Uint8Array(bytes),
    standardFontDataUrl: `${library}/standard_fonts/`,
    cMapUrl: `${library}/cmaps/`,
    wasmUrl: `${library}/wasm/`,
    isEvalSupported: false,
    maxImageSize: withImages ? -1 : 0,
    verbosity: 0,
  });
  const pdf = await loading.promise.catch(async (error: unknown) => {
    await loading.destroy();
    throw error instanceof Error && error.name === "PasswordException" ? encrypted(name) : error;
  });
  return Object.assign(pdf, { [Symbol.asyncDispose]: () => pdf.destroy() });
}

let kept: { bytes: Uint8Array; pdf: Pdf } | undefined;

/** Keeps the last file open, with its fonts, for the next job. Only for a process that runs one job at a time. */
async function keptPdf(source: Source): Promise<Pdf> {
  if (kept && asBuffer(kept.bytes).equals(source.bytes)) return kept.pdf;
  const [old, pdf] = [kept?.pdf, await openPdf(source, false)];
  kept = { bytes: source.bytes, pdf };
  await old?.destroy();
  return pdf;
}

export async function pdfInfo(source: Source): Promise<PdfInfo> {
  const pdf = await keptPdf(source);
  return { count: pdf.numPages, attachments: await attachmentNote(pdf) };
}

export async function pdfBookmarks(source: Source): Promise<Heading[]> {
  const pdf = await keptPdf(source);
  type Bookmark = Awaited<ReturnType<PDFDocumentProxy["getOutline"]>>[number];
  const flat = (items: Bookmark[], level: number): { item: Bookmark; level: number }[] =>
    items.flatMap((item) => [{ item, level }, ...flat(item.items, level + 1)]);
  const all = flat((await pdf.getOutline().catch(() => null)) ?? [], 1);
  const wanted = all.length > MAX_BOOKMARKS ? all.filter(({ level }) => level <= 2).slice(0, MAX_BOOKMARKS) : all;
  const placed = wanted.map(async ({ item: { title, dest }, level }): Promise<Heading[]> => {
    const [target] = (typeof dest === "string" ? await pdf.getDestination(dest) : dest) ?? [];
    return [{ level, title, page: (typeof target === "number" ? target : await pdf.getPageIndex(target)) + 1 }];
  });
  // A bookmark may lead to a web page, or nowhere.
  return (await Promise.all(placed.map((heading) => heading.catch(() => [])))).flat();
}

/** It stops after the page that brings the text past `enough` characters. A long one in an archive is plain text. */
export async function pdfToMarkdown(source: Source, enough: number, nested = false): Promise<Parsed> {
  await using pdf = await openPdf(source, false);
  const numbers = Array.from({ length: pdf.numPages }, (_, at) => at + 1);
  if (nested && enough === Infinity && numbers.length > MAX_LAID_OUT_PAGES)
    return { markdown: await (await import("./plain.js")).plainMarkdown(source, numbers) };
  const pages = await readPages(pdf, numbers, enough, Infinity);
  return { ...joinPages(pages, await attachmentNote(pdf)), partial: pages.length < numbers.length };
}

/** It stops after the page that brings the text past `enough` characters, or the time past `seconds`. */
export async function pdfPages(source: Source, numbers: number[], enough: number, seconds: number): Promise<PdfPage[]> {
  return readPages(await keptPdf(source), numbers, enough, seconds);
}

async function readPages(pdf: Pdf, numbers: number[], enough: number, seconds: number): Promise<PdfPage[]> {
  const deadline = performance.now() + seconds * 1000;
  const labels = await pdf.getPageLabels().catch(() => null);
  const pages: PdfPage[] = [];
  let [length, damaged] = [0, 0];
  for (const number of numbers) {
    const text = await pdf
      .getPage(number)
      .then(pageText)
      .catch((error: unknown) => {
        if (++damaged === pdf.numPages) throw error;
      });
    const heading = pageHeading(number, pdf.numPages, labels?.[number - 1]);
    const markdown = `${heading}\n\n${text ?? "[This page is damaged and could not be read.]"}`;
    const kind = text === undefined ? "damaged" : text.includes(scanMark(number)) ? "scan" : "text";
    pages.push({ number, markdown, kind });
    length += markdown.length;
    if (length > enough || performance.now() > deadline) break;
  }
  return pages;
}

async function pageText(page: PDFPageProxy): Promise<string> {
  const content = await readContent(page);
  const text = layOut(content.words, content.artwork.rules);
  const annotations = await page.getAnnotations();
  const marked = text.replace(CONTROLS, "\ufffd");
  const unnamed = marked.includes("\ufffd") ? unnamedMark(page.pageNumber) : "";
  const parts = isScan(text, content)
    ? [text.replace(CONTROLS, ""), scanMark(page.pageNumber)]
    : [marked, unnamed, pictureNote(page.pageNumber, content, annotations)];
  parts.push(annotationNotes(annotations, content.words));
  page.cleanup();
  return parts.filter(Boolean).join("\n\n");
}

/**
 * Draws a page, or a region of it, at most `side` pixels long. A region is drawn afresh, so small print becomes sharp.
 * A page has no pixels of its own, so a region is counted on the whole page drawn `pageSide` pixels long.
 */
export async function drawPage(
  source: Source,
  number: number,
  side: number,
  pageSide = side,
  region?: Region,
): Promise<Picture> {
  await using pdf = await openPdf(source, true);
  checkPage(number, pdf.numPages, source.name);
  const page = await pdf.getPage(number);
  const points = page.getViewport({ scale: 1 });
  const pixelsPerPoint = pageSide / Math.max(points.width, points.height);
  const original = scaled(points, pixelsPerPoint);
  const part = clip(region, original);
  const zoom = Math.min(side / Math.max(part.width, part.height), MAX_ZOOM);
  const shown = scaled(part, zoom);
  const offsets = { offsetX: -part.x * zoom, offsetY: -part.y * zoom };
  const viewport = page.getViewport({ scale: pixelsPerPoint * zoom, ...offsets });
  // pdf.js must draw on a canvas from its own copy of the canvas library.
  const factory = pdf.canvasFactory as { create(width: number, height: number): { canvas: Canvas } };
  const { canvas } = factory.create(shown.width, shown.height);
  await page.render({ canvas, viewport } as Parameters<PDFPageProxy["render"]>[0]).promise;
  return { image: { mediaType: "image/jpeg", bytes: await canvas.encode("jpeg", 90) }, ...original, shown };
}
