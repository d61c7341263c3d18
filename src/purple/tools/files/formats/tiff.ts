import { createCanvas, ImageData } from "@napi-rs/canvas";
import UTIF, { type IFD } from "utif2";
import { GaiaError } from "../../../../core/contract/errors.js";
import { checkPixels } from "../limits.js";
import { asBuffer, type Source } from "../source.js";
import { counted } from "../table.js";
import { notRead } from "./not-read.js";

export interface TiffPage {
  /** A PNG file under the TIFF's name. */
  source: Source;
  pages: number;
}

const TAG = {
  kind: "t254",
  width: "t256",
  height: "t257",
  bits: "t258",
  compression: "t259",
  xDensity: "t282",
  yDensity: "t283",
  samples: "t339",
};
/** None, the fax codes, LZW, JPEG, deflate and PackBits. utif2 leaves any other picture black. */
const COMPRESSIONS = new Set([1, 2, 3, 4, 5, 6, 7, 8, 32773, 32946]);

export async function tiffPage({ bytes, name }: Source, page: number): Promise<TiffPage> {
  const buffer = asBuffer(bytes);
  if (buffer[2] === 43 || buffer[3] === 43) throw notRead({ bytes, name }, "a BigTIFF image");
  // A directory of kind 1 is a thumbnail of another.
  const pages = UTIF.decode(buffer).filter(
    (directory, index) => tag(directory, "width") && (index === 0 || tag(directory, "kind") !== 1),
  );
  if (pages.length === 0) throw new Error("it holds no picture");
  const directory = pages[page - 1];
  if (!directory) throw new GaiaError(`${name} has ${counted(pages.length, "page")}, so it has no page ${page}.`);
  const [width, height] = [tag(directory, "width"), tag(directory, "height")];
  checkPixels(name, width, height);
  if (
    !COMPRESSIONS.has(tag(directory, "compression") || 1) ||
    tag(directory, "samples") > 1 ||
    tag(directory, "bits") > 16
  ) {
    throw notRead({ bytes, name }, "a TIFF of measurements or with a rare compression");
  }
  UTIF.decodeImage(buffer, directory);
  const picture = createCanvas(width, height);
  picture
    .getContext("2d")
    .putImageData(new ImageData(new Uint8ClampedArray(UTIF.toRGBA8(directory).buffer), width, height), 0, 0);
  // A fax's pixels can be twice as tall as they are wide.
  const stretch = Math.round(tag(directory, "xDensity") / tag(directory, "yDensity")) === 2 ? 2 : 1;
  const canvas = stretch === 1 ? picture : createCanvas(width, height * stretch);
  if (canvas !== picture) canvas.getContext("2d").drawImage(picture, 0, 0, canvas.width, canvas.height);
  return { source: { name, bytes: await canvas.encode("png") }, pages: pages.length };
}

/** A tag's first value, or 0. A fraction comes as a pair. */
function tag(directory: IFD, name: keyof typeof TAG): number {
  const values: unknown = directory[TAG[name]];
  const value: unknown = Array.isArray(values) || values instanceof Uint8Array ? values[0] : undefined;
  return (Array.isArray(value) ? value[0] / value[1] : Number(value)) || 0;
}
