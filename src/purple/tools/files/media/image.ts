import { createCanvas, loadImage } from "@napi-rs/canvas";
import { GaiaError } from "../../../../core/contract/errors.js";
import type { Image } from "../../../../core/contract/tool.js";
import { limits, megabyte } from "../limits.js";
import { asBuffer, type Source } from "../source.js";

export interface Picture {
  image: Image;
  /** Of the original, in pixels. */
  width: number;
  height: number;
}

/** Under 5 MB once it is in base64, the strictest limit among the usual endpoints. */
const mostBytes = 3.5 * megabyte;

/**
 * An upright PNG or JPEG, which every endpoint takes, on white and at most `side` pixels long. A small image grows by
 * up to `zoom` times, for OCR.
 */
export async function fitImage({ bytes, name }: Source, side: number, zoom: number): Promise<Picture> {
  const buffer = asBuffer(bytes);
  const isPng = buffer.toString("latin1", 1, 4) === "PNG";
  if (isPng) checkPixels(name, buffer.readUInt32BE(16), buffer.readUInt32BE(20));
  // The decoder would quietly leave the missing part blank.
  const ending = isPng ? "IEND" : buffer[0] === 0xff ? "\xff\xd9" : "";
  if (buffer.lastIndexOf(ending, undefined, "latin1") < 0) throw new Error("its end is missing");
  const original = await loadImage(buffer);
  const { width, height } = original;
  checkPixels(name, width, height);
  const scale = Math.min(side / Math.max(width, height), zoom);
  const canvas = createCanvas(Math.max(Math.round(width * scale), 1), Math.max(Math.round(height * scale), 1));
  const pen = canvas.getContext("2d");
  pen.fillStyle = "white";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.imageSmoothingQuality = "high";
  pen.drawImage(original, 0, 0, canvas.width, canvas.height);
  const png = buffer[0] === 0xff ? undefined : await canvas.encode("png");
  if (png && png.length <= mostBytes) return { image: { mediaType: "image/png", bytes: png }, width, height };
  let jpeg = await canvas.encode("jpeg", 90);
  for (let quality = 70; jpeg.length > mostBytes && quality > 0; quality -= 20)
    jpeg = await canvas.encode("jpeg", quality);
  return { image: { mediaType: "image/jpeg", bytes: jpeg }, width, height };
}

function checkPixels(name: string, width: number, height: number): void {
  if (width * height <= limits.imagePixels) return;
  throw new GaiaError(`${name} has ${width}×${height} pixels, over the limit of ${limits.imagePixels / 1e6} million.`);
}
