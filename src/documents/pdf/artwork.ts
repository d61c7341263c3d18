import { partition, sum, sumBy } from "es-toolkit";
import { OPS } from "pdfjs-dist/legacy/build/pdf.mjs";
import { pairs } from "../sequences.js";
import { type Box, boxAround, heightOf, overlap, type Point, spanOf, thickness, widthOf } from "./geometry.js";
import { isWithin, type Word } from "./words.js";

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

const lengthOf = (sides: Box[]): number => sumBy(sides, (side) => Math.hypot(widthOf(side), heightOf(side)));

/** Marks that touch or surround each other, and the box around them. */
interface Group extends Box {
  marks: Box[];
}

/** In points. Less is a bullet, an icon or part of a formula. */
const [MIN_LONG_SIDE, MIN_SHORT_SIDE] = [40, 25];
const MAX_GAP = 4;
/** So many curved or slanted shapes are a drawing wherever they lie. */
const MANY_SHAPES = 12;
/** Text covers more of a table than this. */
const MAX_TEXT_SHARE = 0.04;
/** A longer mark is the page's background or border, and would gather everything into one group. */
const MAX_PAGE_SHARE = 0.85;
/** Bounds the work on a page of many marks. */
const MAX_MARKS = 1000;

export function addPath(artwork: Artwork, paint: number, outlines: Point[][], fill: string): void {
  const isStroked = paint !== OPS.fill && paint !== OPS.eoFill;
  const isFilled = paint !== OPS.stroke && paint !== OPS.closeStroke && fill !== "#ffffff";
  for (const points of outlines) {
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

export function hasPicture({ pictures }: Artwork): boolean {
  const areas = pictures.map((box) => widthOf(box) * heightOf(box)).filter((area) => area > 25);
  return sum(areas) >= MIN_PICTURE_AREA;
}

/** Tells charts, maps and diagrams from the lines and shading that only lay text out. */
export function hasDrawing({ shapes, boxes, rules }: Artwork, page: Box, words: Word[]): boolean {
  const wordsIn = (box: Box): Word[] => words.filter((word) => isWithin(word, box));
  if (shapes.length >= MANY_SHAPES || shapes.some(isLarge)) return true;
  const isWithinPage = (mark: Box): boolean =>
    widthOf(mark) < widthOf(page) * MAX_PAGE_SHARE && heightOf(mark) < heightOf(page) * MAX_PAGE_SHARE;
  const marks = [shapes, boxes, rules].flatMap((kind) => kind.slice(0, MAX_MARKS)).filter(isWithinPage);
  const isDrawing = (group: Group): boolean =>
    shapes.some((shape) => group.marks.includes(shape)) || !laysOutText(group, wordsIn(group));
  if (groupsOf(marks).filter(isLarge).some(isDrawing)) return true;
  const bars = boxes.slice(0, MAX_MARKS / 2).filter((box) => wordsIn(box).length === 0);
  return areBars(bars, ({ bottom }) => bottom, heightOf) || areBars(bars, ({ left }) => left, widthOf);
}

function isLarge(box: Box): boolean {
  return thickness(box) >= MIN_SHORT_SIDE && Math.max(widthOf(box), heightOf(box)) >= MIN_LONG_SIDE;
}

function groupsOf(marks: Box[]): Group[] {
  let groups: Group[] = [];
  for (const mark of marks) {
    const isNear = (group: Group): boolean =>
      overlap(group, mark) > -MAX_GAP && group.top + MAX_GAP > mark.bottom && mark.top + MAX_GAP > group.bottom;
    const [near, others] = partition(groups, isNear);
    groups = [...others, near.reduce(merged, { ...mark, marks: [mark] })];
  }
  return groups;
}

function merged(one: Group, other: Group): Group {
  const [bottom, top] = [Math.min(one.bottom, other.bottom), Math.max(one.top, other.top)];
  return { ...spanOf([one, other]), bottom, top, marks: other.marks.concat(one.marks) };
}

/** A frame or a banner around text, or a table. */
function laysOutText(group: Group, words: Word[]): boolean {
  const isAtEdge = (value: number, ...edges: number[]): boolean =>
    edges.some((edge) => Math.abs(value - edge) < MAX_GAP);
  const isFrame = group.marks.every(
    ({ left, right, bottom, top }) =>
      [left, right].every((x) => isAtEdge(x, group.left, group.right)) &&
      [bottom, top].every((y) => isAtEdge(y, group.bottom, group.top)),
  );
  const covered = words.reduce((area, word) => area + widthOf(word) * word.size, 0);
  return covered > (isFrame ? 0 : widthOf(group) * heightOf(group) * MAX_TEXT_SHARE);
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
