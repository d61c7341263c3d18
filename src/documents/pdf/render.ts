import type { Canvas } from "@napi-rs/canvas";
import type { PDFPageProxy } from "pdfjs-dist/legacy/build/pdf.mjs";
import { clip, type Picture, type Region, scaled } from "../media/region.js";
import { checkPage } from "../page-ranges.js";
import type { Source } from "../source.js";
import { openPdf } from "./pdf.js";

/** Beyond this, a scan falls apart into squares. */
const MAX_ZOOM = 12;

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
