import { GaiaError } from "../../core/contract/errors.js";
import type { Image } from "../../core/contract/tool.js";

export interface Size {
  width: number;
  height: number;
}

/** A rectangle in the original's pixels, counted from its top left corner. */
export interface Region extends Size {
  x: number;
  y: number;
}

/** Its own size is the original's. */
export interface Picture extends Size {
  image: Image;
  shown: Size;
}

/** Vision models read small print better when it is enlarged, though that adds no detail. */
const ENLARGE_TO_PIXELS = 1024;
const MAX_ENLARGEMENT = 8;

/** Reads `x0,y0,x1,y1`, with any brackets and spaces, and the corners in any order. */
export function parseRegion(text: string): Region {
  const parts = text.split(/[\s,;()[\]]+/).filter(Boolean);
  const [x0 = NaN, y0 = NaN, x1 = NaN, y1 = NaN] = parts.map((part) => Number(part.replace(/px$/, "")));
  const corners = [x0, y0, x1, y1];
  const isFractions = corners.every((value) => value >= 0 && value <= 1) && !corners.every(Number.isInteger);
  if (parts.length !== 4 || !corners.every(Number.isFinite) || isFractions) {
    throw new GaiaError('Write region as "x0,y0,x1,y1", in pixels from the top left corner, such as "0,0,400,300".');
  }
  const [x, y] = [Math.floor(Math.min(x0, x1)), Math.floor(Math.min(y0, y1))];
  const region = { x, y, width: Math.ceil(Math.max(x0, x1)) - x, height: Math.ceil(Math.max(y0, y1)) - y };
  if (region.width > 0 && region.height > 0) return region;
  throw new GaiaError('That region is empty. Give two opposite corners, as "x0,y0,x1,y1".');
}

/** The part of a region that lies on the picture. Without a region, the whole picture. */
export function clip(region: Region | undefined, size: Size): Region {
  if (!region) return { x: 0, y: 0, width: size.width, height: size.height };
  const [x, y] = [Math.max(region.x, 0), Math.max(region.y, 0)];
  const width = Math.min(region.x + region.width, size.width) - x;
  const height = Math.min(region.y + region.height, size.height) - y;
  if (width > 0 && height > 0) return { x, y, width, height };
  throw new GaiaError(`The region ${regionText(region)} lies outside the picture, which has ${pixels(size)}.`);
}

export function enlargement({ width, height }: Size): number {
  return Math.max(1, Math.min(ENLARGE_TO_PIXELS / Math.max(width, height), MAX_ENLARGEMENT));
}

export function scaled({ width, height }: Size, scale: number): Size {
  return { width: Math.max(Math.round(width * scale), 1), height: Math.max(Math.round(height * scale), 1) };
}

export function pixels({ width, height }: Size): string {
  return `${width}×${height} pixels`;
}

function regionText({ x, y, width, height }: Region): string {
  return `${x},${y},${x + width},${y + height}`;
}

/** Tells the model which part of the original it sees, so that it can work out the next region. */
export function framing({ shown, ...original }: Picture, region: Region | undefined, isSeen: boolean): string {
  if (region)
    return `This is its region ${regionText(clip(region, original))}${isSeen ? `, shown at ${pixels(shown)}` : ""}.`;
  if (!isSeen || shown.width >= original.width) return "";
  return `It is shown at ${pixels(shown)}. To see detail, use read_file with region="x0,y0,x1,y1", in the original's pixels.`;
}
