import { sum, sumBy } from "es-toolkit";
import { OPS } from "pdfjs-dist/legacy/build/pdf.mjs";
import { pairs } from "../sequences.js";
import { type Box, boxAround, heightOf, type Matrix, type Point, thickness, transformed, widthOf } from "./geometry.js";

/** What a page shows besides text. */
export interface Artwork {
  /** Straight lines along the page's edges, as tables are ruled. */
  rules: Box[];
  /** Filled or rounded rectangles: the shading of cells, or the bars of a chart. */
  boxes: Box[];
  /** Curved or slanted shapes. */
  shapes: Box[];
  pictures: Box[];
}

const MAX_RULE_WIDTH = 3;
/** About a square of 9 mm. Less is a bullet or an icon. */
const MIN_PICTURE_AREA = 600;
/** Of an outline's length. Less only rounds the corners of a box. */
const MIN_SLANTED_SHARE = 0.2;
/** pdf.js's codes for the steps of a path, and how many numbers follow each. */
const [MOVE, LINE, CLOSE] = [0, 1, 4];
const STEP_LENGTHS = [2, 2, 6, 4, 0];

const lengthOf = (sides: Box[]): number => sumBy(sides, (side) => Math.hypot(widthOf(side), heightOf(side)));

export function addPath(artwork: Artwork, paint: number, path: Float32Array, matrix: Matrix, fill: string): void {
  if (paint === OPS.endPath) return;
  const isStroked = paint !== OPS.fill && paint !== OPS.eoFill;
  const isFilled = paint !== OPS.stroke && paint !== OPS.closeStroke && fill !== "#ffffff";
  for (const points of outlinesOf(path, matrix)) {
    const box = boxAround(points);
    const sides = pairs(points).map(boxAround);
    const slanted = sides.filter((side) => thickness(side) > 1);
    if (thickness(box) <= MAX_RULE_WIDTH) {
      if (Math.max(widthOf(box), heightOf(box)) > MAX_RULE_WIDTH) artwork.rules.push(box);
    } else if (slanted.length > 0 && !isRounded(points, slanted, sides)) artwork.shapes.push(box);
    else {
      if (isFilled || (isStroked && slanted.length > 0)) artwork.boxes.push(box);
      if (isStroked && slanted.length === 0) for (const side of sides) artwork.rules.push(side);
    }
  }
}

function isRounded(points: Point[], slanted: Box[], sides: Box[]): boolean {
  const ends = boxAround([...points.slice(0, 1), ...points.slice(-1)]);
  return lengthOf([ends]) < 1 && lengthOf(slanted) < lengthOf(sides) * MIN_SLANTED_SHARE;
}

/** A curve counts as straight lines through its control points. */
function outlinesOf(path: Float32Array, matrix: Matrix): Point[][] {
  const outlines: Point[][] = [];
  for (let at = 0; at < path.length; at++) {
    const step = path[at] ?? LINE;
    if (step === MOVE) outlines.push([]);
    const points = outlines.at(-1);
    if (step === CLOSE && points?.[0]) points.push(points[0]);
    for (const end = at + (STEP_LENGTHS[step] ?? 0); at < end; at += 2)
      points?.push(transformed(path[at + 1] ?? 0, path[at + 2] ?? 0, matrix));
  }
  return outlines;
}

export function hasPicture({ pictures }: Artwork): boolean {
  const areas = pictures.map((box) => widthOf(box) * heightOf(box)).filter((area) => area > 25);
  return sum(areas) >= MIN_PICTURE_AREA;
}
