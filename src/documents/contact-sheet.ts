import { createRequire } from "node:module";
import { type Canvas, createCanvas, type Image as Decoded, GlobalFonts, ImageData, loadImage } from "@napi-rs/canvas";
import type { Image } from "../core/contract/tool.js";
import { detect } from "./detect.js";
import { type Size, scaled } from "./media/region.js";
import type { Source } from "./source.js";

/** With the pages that there was time to draw. */
type ContactSheet = { image: Image; pages: number[] };

/** Gives a page, with at least `side` pixels on its longer side where it can choose. */
type DrawPage = (page: number, side: number) => Promise<Canvas | Decoded>;

const GAP = 4;
// The machine may have no font.
const FONT = createRequire(import.meta.url).resolve("pdfjs-dist/standard_fonts/LiberationSans-Bold.ttf");
GlobalFonts.registerFromPath(FONT, "Numbers");

/** Pages of a PDF or a TIFF side by side, each under its number, in one picture at most `side` pixels long. */
export async function contactSheet(
  source: Source,
  pages: number[],
  side: number,
  seconds: number,
): Promise<ContactSheet> {
  if ((await detect(source)).format !== "pdf") {
    const { tiffPage } = await import("./formats/tiff.js");
    return compose(pages, side, seconds, async (page) => loadImage((await tiffPage(source, page)).source.bytes));
  }
  using pdf = await (await import("./pdf/plain.js")).openPdfium(source);
  return await compose(pages, side, seconds, async (number, longest) => {
    const page = pdf.getPage(number - 1);
    const { originalWidth, originalHeight } = page.getOriginalSize();
    const { data, width, height } = await page.render({ scale: longest / Math.max(originalWidth, originalHeight) });
    const canvas = createCanvas(width, height);
    canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(data), width, height), 0, 0);
    return canvas;
  });
}

async function compose(pages: number[], side: number, seconds: number, draw: DrawPage): Promise<ContactSheet> {
  const deadline = performance.now() + seconds * 1000;
  const { columns, cell, unit } = gridFor(pages.length, await draw(pages[0] ?? 1, 200), side);
  const room = { width: cell.width - GAP, height: cell.height - unit * 6 };
  const sheet = createCanvas(columns * cell.width, Math.ceil(pages.length / columns) * cell.height);
  const pen = sheet.getContext("2d");
  Object.assign(pen, { fillStyle: "#333", font: `${unit * 6}px Numbers`, imageSmoothingQuality: "high" });
  pen.fillRect(0, 0, sheet.width, sheet.height);
  pen.fillStyle = "#ff0";
  const drawn: number[] = [];
  for (const [at, page] of pages.entries()) {
    const [left, top] = [(at % columns) * cell.width, Math.floor(at / columns) * cell.height];
    pen.fillText(String(page), left + unit, top + unit * 5.3);
    // A damaged page stays dark.
    const picture = await draw(page, Math.max(room.width, room.height) * 1.5).catch(() => undefined);
    if (picture) {
      const { width, height } = scaled(picture, Math.min(room.width / picture.width, room.height / picture.height));
      pen.drawImage(picture, left, top + unit * 6, width, height);
    }
    drawn.push(page);
    if (performance.now() > deadline) break;
  }
  return { image: { mediaType: "image/jpeg", bytes: await sheet.encode("jpeg", 88) }, pages: drawn };
}

/** The number of columns that leaves pages of this shape largest. `unit` is a quarter of a digit's height. */
function gridFor(count: number, page: Size, side: number): { columns: number; cell: Size; unit: number } {
  const shape = (page.height / page.width) * 1.1;
  const widths = Array.from({ length: count }, (_, at) =>
    Math.min(side / (at + 1), side / Math.ceil(count / (at + 1)) / shape),
  );
  const width = Math.max(...widths);
  const cell = { width: Math.max(Math.floor(width), 1), height: Math.max(Math.floor(width * shape), 1) };
  return { columns: widths.indexOf(width) + 1, cell, unit: Math.min(Math.max(cell.height / 66, 3), 6) };
}
