import { type Canvas, createCanvas, ImageData } from "@napi-rs/canvas";
import UTIF, { type IFD } from "utif2";
import { GaiaError } from "../../core/contract/errors.js";
import { checkPixels } from "../limits.js";
import { asBuffer, notRead, type Source } from "../source.js";
import { counted } from "../table.js";

const TAG = {
  kind: "t254",
  width: "t256",
  height: "t257",
  bits: "t258",
  compression: "t259",
  colours: "t262",
  orientation: "t274",
  channels: "t277",
  xDensity: "t282",
  yDensity: "t283",
  sampleFormat: "t339",
};
/** None, the fax codes, LZW, JPEG, deflate and PackBits. utif2 leaves any other picture black. */
const COMPRESSIONS = new Set([1, 2, 3, 4, 5, 6, 7, 8, 32773, 32946]);
const JPEG = 7;
const [GRAY, RGB, CMYK] = [1, 2, 5];
const QUARTER_TURNS: Record<number, number> = { 6: 1, 3: 2, 8: 3 };

/** Gives a PNG file under the TIFF's name. */
export async function tiffPage({ bytes, name }: Source, page: number): Promise<{ source: Source; pages: number }> {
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
  const isMeasured = tag(directory, "sampleFormat") > 1 || tag(directory, "bits") > 16;
  if (isMeasured || !COMPRESSIONS.has(tag(directory, "compression") || 1))
    throw notRead({ bytes, name }, "a TIFF of measurements or with a rare compression");
  const picture = createCanvas(width, height);
  picture.getContext("2d").putImageData(new ImageData(pixelsOf(buffer, directory), width, height), 0, 0);
  return { source: { name, bytes: await upright(picture, directory).encode("png") }, pages: pages.length };
}

/** Red, green, blue and alpha. */
function pixelsOf(buffer: Buffer, directory: IFD): Uint8ClampedArray {
  // utif2 decodes every JPEG to RGB, and then reads it as the tags say.
  if (tag(directory, "compression") === JPEG && [GRAY, CMYK].includes(tag(directory, "colours"))) {
    Object.assign(directory, { [TAG.colours]: [RGB], [TAG.bits]: [8, 8, 8], [TAG.channels]: [3] });
  }
  UTIF.decodeImage(buffer, directory);
  if (tag(directory, "colours") !== CMYK) return new Uint8ClampedArray(UTIF.toRGBA8(directory).buffer);
  // Its own conversion of CMYK works only in a browser.
  const [{ data, width, height }, channels] = [directory, tag(directory, "channels")];
  return new Uint8ClampedArray(width * height * 4).map((_, at) => {
    const pixel = (at >> 2) * channels;
    return at % 4 === 3 ? 255 : ((255 - (data[pixel + (at % 4)] ?? 0)) * (255 - (data[pixel + 3] ?? 0))) / 255;
  });
}

function upright(picture: Canvas, directory: IFD): Canvas {
  // A fax's pixels can be twice as tall as they are wide.
  const stretch = Math.round(tag(directory, "xDensity") / tag(directory, "yDensity")) === 2 ? 2 : 1;
  const turns = QUARTER_TURNS[tag(directory, "orientation")] ?? 0;
  if (stretch === 1 && turns === 0) return picture;
  const [width, height] = [picture.width, picture.height * stretch];
  const canvas = turns % 2 ? createCanvas(height, width) : createCanvas(width, height);
  const pen = canvas.getContext("2d");
  pen.translate(canvas.width / 2, canvas.height / 2);
  pen.rotate((turns * Math.PI) / 2);
  pen.drawImage(picture, -width / 2, -height / 2, width, height);
  return canvas;
}

/** A tag's first value, or 0. A fraction comes as a pair. */
function tag(directory: IFD, name: keyof typeof TAG): number {
  const values: unknown = directory[TAG[name]];
  const value: unknown = Array.isArray(values) || values instanceof Uint8Array ? values[0] : undefined;
  return (Array.isArray(value) ? value[0] / value[1] : Number(value)) || 0;
}
