export type Matrix = [number, number, number, number, number, number];
export type Point = [x: number, y: number];

export interface Span {
  left: number;
  right: number;
}

/** In the page's own coordinates, where y grows upward. */
export interface Box extends Span {
  bottom: number;
  top: number;
}

export interface Placed extends Span {
  /** It grows down the page. */
  baseline: number;
  size: number;
}

export function transformed(x: number, y: number, matrix: Matrix): Point {
  return [x * matrix[0] + y * matrix[2] + matrix[4], x * matrix[1] + y * matrix[3] + matrix[5]];
}

/** A point as seen by text that runs at `angle`: how far along the line, and how far down the lines. */
export function turned(x: number, y: number, angle: number): Point {
  if (angle === 0) return [x, -y];
  return [x * Math.cos(angle) + y * Math.sin(angle), x * Math.sin(angle) - y * Math.cos(angle)];
}

export function turnedBox({ left, bottom, right, top }: Box, angle: number): Box {
  return boxAround([turned(left, bottom, angle), turned(right, top, angle)]);
}

export function boxAround(points: Point[]): Box {
  const box = { left: Infinity, bottom: Infinity, right: -Infinity, top: -Infinity };
  for (const [x, y] of points) {
    box.left = Math.min(box.left, x);
    box.right = Math.max(box.right, x);
    box.bottom = Math.min(box.bottom, y);
    box.top = Math.max(box.top, y);
  }
  return box;
}

export function spanOf(parts: Span[]): Span {
  return {
    left: parts.reduce((least, { left }) => Math.min(least, left), Infinity),
    right: parts.reduce((most, { right }) => Math.max(most, right), -Infinity),
  };
}

export function widthOf({ left, right }: Span): number {
  return right - left;
}

export function heightOf({ top, bottom }: Box): number {
  return top - bottom;
}

export function thickness(box: Box): number {
  return Math.min(widthOf(box), heightOf(box));
}

/** Negative where there is a gap between them. */
export function overlap(one: Span, other: Span): number {
  return Math.min(one.right, other.right) - Math.max(one.left, other.left);
}

/** In ems. */
export function gapBetween(left: Placed, right: Placed): number {
  return (right.left - left.right) / Math.max(left.size, right.size);
}

/** From baseline to baseline, in ems. */
export function spacingOf(above: Placed, below: Placed): number {
  return (below.baseline - above.baseline) / Math.min(above.size, below.size);
}

export function isLevel(one: Placed, other: Placed): boolean {
  const [small, large] = [Math.min(one.size, other.size), Math.max(one.size, other.size)];
  // A drop cap or a watermark must not gather several lines into one.
  return Math.abs(one.baseline - other.baseline) <= Math.min(large * 0.5, small * 0.8);
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;
}
