import { OPS } from "pdfjs-dist/legacy/build/pdf.mjs";
import { type Box, boxAround, type Matrix, type Point, pairs, transformed, widthOf } from "./geometry.js";

/** What a page shows besides text. */
export interface Artwork {
  /** Straight lines along the page's edges, as tables are ruled. */
  rules: Box[];
  /** Filled rectangles: the shading of cells, or the bars of a chart. */
  boxes: Box[];
  /** Curved or slanted shapes. */
  shapes: Box[];
  pictures: Box[];
}

const MAX_RULE_WIDTH = 3;
/** About a square of 9 mm. Less is a bullet or an icon. */
const MIN_PICTURE_AREA = 600;
const MIN_DRAWING_SIDE = 40;
/** pdf.js's codes for the steps of a path, and how many numbers follow each. */
const [MOVE, LINE, CLOSE] = [0, 1, 4];
const STEP_LENGTHS = [2, 2, 6, 4, 0];

export function emptyArtwork(): Artwork {
  return { rules: [], boxes: [], shapes: [], pictures: [] };
}

const heightOf = ({ top, bottom }: Box): number => top - bottom;
const thickness = (box: Box): number => Math.min(widthOf(box), heightOf(box));

export function addPath(artwork: Artwork, paint: number, path: Float32Array, matrix: Matrix): void {
  if (paint === OPS.endPath) return;
  const isStroked = paint !== OPS.fill && paint !== OPS.eoFill;
  const isFilled = paint !== OPS.stroke && paint !== OPS.closeStroke;
  for (const points of outlinesOf(path, matrix)) {
    const box = boxAround(points);
    const sides = pairs(points).map(boxAround);
    if (thickness(box) <= MAX_RULE_WIDTH) {
      if (Math.max(widthOf(box), heightOf(box)) > MAX_RULE_WIDTH) artwork.rules.push(box);
    } else if (sides.some((side) => thickness(side) > 1)) artwork.shapes.push(box);
    else {
      if (isFilled) artwork.boxes.push(box);
      if (isStroked) for (const side of sides) artwork.rules.push(side);
    }
  }
}

/** A curve counts as a straight line to its end. */
function outlinesOf(path: Float32Array, matrix: Matrix): Point[][] {
  const outlines: Point[][] = [];
  for (let at = 0; at < path.length; at++) {
    const step = path[at] ?? LINE;
    at += STEP_LENGTHS[step] ?? 0;
    if (step === MOVE) outlines.push([]);
    const points = outlines.at(-1);
    const end = step === CLOSE ? points?.[0] : transformed(path[at - 1] ?? 0, path[at] ?? 0, matrix);
    if (end) points?.push(end);
  }
  return outlines;
}

export function hasPicture({ pictures }: Artwork): boolean {
  const areas = pictures.map((box) => widthOf(box) * heightOf(box)).filter((area) => area > 25);
  return areas.reduce((sum, area) => sum + area, 0) >= MIN_PICTURE_AREA;
}

/** A chart, map or diagram. `holdsText` tells a shaded cell or a rounded frame from a bar or a slice. */
export function hasDrawing({ shapes, boxes }: Artwork, holdsText: (box: Box) => boolean): boolean {
  const large = shapes.filter((box) => thickness(box) >= MIN_DRAWING_SIDE);
  if (shapes.length >= 12 || large.length >= 3 || large.some((box) => !holdsText(box))) return true;
  const bars = boxes.slice(0, 500).filter((box) => !holdsText(box));
  return areBars(bars, ({ bottom }) => bottom, heightOf) || areBars(bars, ({ left }) => left, widthOf);
}

/** Bars stand on one axis and differ in length. */
function areBars(boxes: Box[], axisOf: (box: Box) => number, lengthOf: (box: Box) => number): boolean {
  const lengths = new Map<number, Set<number>>();
  for (const box of boxes) {
    const axis = Math.round(axisOf(box));
    lengths.set(axis, (lengths.get(axis) ?? new Set<number>()).add(Math.round(lengthOf(box) / 2)));
  }
  return [...lengths.values()].some(({ size }) => size >= 3);
}
