import { type Canvas, createCanvas, loadImage } from "@napi-rs/canvas";
import type { Image } from "../../core/contract/tool.js";
import { checkPixels, megabyte } from "../limits.js";
import { asBuffer, type Source } from "../source.js";
import { clip, enlargement, type Picture, type Region, scaled } from "./region.js";

/** Under 5 MB once it is in base64, the strictest limit among the usual endpoints. */
const MAX_IMAGE_BYTES = 3.5 * megabyte;

/**
 * An upright PNG or JPEG, which every endpoint takes, on white and at most `side` pixels long. A small image grows by
 * up to `zoom` times, for OCR.
 */
export async function fitImage({ bytes, name }: Source, side: number, zoom: number, region?: Region): Promise<Picture> {
  const buffer = asBuffer(bytes);
  const isPng = buffer.toString("latin1", 1, 4) === "PNG";
  const isJpeg = buffer[0] === 0xff;
  if (isPng) checkPixels(name, buffer.readUInt32BE(16), buffer.readUInt32BE(20));
  // The decoder would quietly leave the missing part blank.
  const ending = isPng ? "IEND" : isJpeg ? "\xff\xd9" : "";
  if (buffer.lastIndexOf(ending, undefined, "latin1") < 0) throw new Error("its end is missing");
  const decoded = await loadImage(buffer);
  const original = { width: decoded.width, height: decoded.height };
  checkPixels(name, original.width, original.height);
  const part = clip(region, original);
  const maxScale = region ? Math.max(zoom, enlargement(part)) : zoom;
  const shown = scaled(part, Math.min(side / Math.max(part.width, part.height), maxScale));
  const canvas = createCanvas(shown.width, shown.height);
  const pen = canvas.getContext("2d");
  pen.fillStyle = "white";
  pen.fillRect(0, 0, shown.width, shown.height);
  pen.imageSmoothingQuality = "high";
  pen.drawImage(decoded, part.x, part.y, part.width, part.height, 0, 0, shown.width, shown.height);
  return { image: await encode(canvas, isJpeg), ...original, shown };
}

async function encode(canvas: Canvas, wasJpeg: boolean): Promise<Image> {
  const png = wasJpeg ? undefined : await canvas.encode("png");
  if (png && png.length <= MAX_IMAGE_BYTES) return { mediaType: "image/png", bytes: png };
  let jpeg = await canvas.encode("jpeg", 90);
  for (let quality = 70; jpeg.length > MAX_IMAGE_BYTES && quality > 0; quality -= 20)
    jpeg = await canvas.encode("jpeg", quality);
  return { mediaType: "image/jpeg", bytes: jpeg };
}
