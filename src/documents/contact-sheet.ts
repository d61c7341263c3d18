import { type Canvas, createCanvas, type Image as Decoded, ImageData, loadImage, Path2D } from "@napi-rs/canvas";
import type { Image } from "../core/contract/tool.js";
import { detect } from "./detect.js";
import { type Size, scaled } from "./media/region.js";
import type { Source } from "./source.js";

export interface ContactSheet {
  image: Image;
  /** The pages that there was time to draw. */
  pages: number[];
}

/** Gives a page, with at least `side` pixels on its longer side where it can choose. */
type DrawPage = (page: number, side: number) => Promise<Canvas | Decoded>;

const GAP = 4;
/** Strokes on a square of 2 by 4, since the machine may have no font. */
const DIGITS = [
  "M0 0H2V4H0Z",
  "M.3 .7L1 0V4",
  "M0 0H2V2H0V4H2",
  "M0 0H2V4H0M.5 2H2",
  "M0 0V2.5H2M2 0V4",
  "M2 0H0V2H2V4H0",
  "M2 0H0V4H2V2H0",
  "M0 0H2L.7 4",
  "M0 0H2V4H0ZM0 2H2",
  "M2 2H0V0H2V4H0",
];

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
  Object.assign(pen, { fillStyle: "#333", strokeStyle: "#ff0", lineWidth: 0.55, lineCap: "round", lineJoin: "round" });
  pen.imageSmoothingQuality = "high";
  pen.fillRect(0, 0, sheet.width, sheet.height);
  const drawn: number[] = [];
  for (const [at, page] of pages.entries()) {
    const [left, top] = [(at % columns) * cell.width, Math.floor(at / columns) * cell.height];
    for (const [place, digit] of [...String(page)].entries()) {
      pen.setTransform(unit, 0, 0, unit, left + unit * (1 + place * 3.2), top + unit * 1.3);
      pen.stroke(new Path2D(DIGITS[Number(digit)]));
    }
    pen.resetTransform();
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
