// What a page's ruled lines say of its text.
import { partition } from "es-toolkit";
import { type Box, overlap, type Span, spanOf, turnedBox, widthOf } from "./geometry.js";
import type { Line } from "./lines.js";

/** In the coordinates of the text, so each one's top is less than its bottom. */
export interface Rules {
  horizontal: Box[];
  vertical: Box[];
}

export function rulesAt(angle: number, ruled: Box[]): Rules {
  const rules = ruled
    .map((rule) => turnedBox(rule, angle))
    .map((box) => ({ ...box, top: box.bottom, bottom: box.top }));
  const [horizontal, vertical] = partition(rules, (rule) => widthOf(rule) > rule.bottom - rule.top);
  return { horizontal, vertical };
}

export function rulesAcross({ baseline, size }: Line, { vertical }: Rules): Box[] {
  const middle = baseline - size * 0.3;
  return vertical.filter(({ top, bottom }) => top < middle && bottom > middle && bottom - top > size * 0.8);
}

/** A table's inner vertical rule, and how far the horizontal rules that pass through its ends reach. */
export interface GridRule {
  x: number;
  reach: Span;
}

export function gridRulesAcross(line: Line, rules: Rules): GridRule[] {
  return rulesAcross(line, rules).flatMap(({ left: x, top, bottom }) => {
    const near = rules.horizontal.filter((rule) => rule.top > top - 2 && rule.top < bottom + 2);
    const sides = [x - 4, x + 4].map((beside) => near.filter(({ left, right }) => left < beside && right > beside));
    // A rule between two columns of a page may run from its header's rule to its footer's.
    const least = bottom - top > 300 ? 3 : 2;
    return sides.every((side) => side.length >= least) ? { x, reach: spanOf(sides.flat()) } : [];
  });
}

/** A line of one cell inside a ruled table: vertical rules stand on both sides of it, and others beside them. */
export function isInGrid(line: Line, rules: Rules): boolean {
  const across = rulesAcross(line, rules).map(({ left }) => Math.round(left / 4));
  return (
    new Set(across).size > 2 && Math.min(...across) <= line.left / 4 + 1 && Math.max(...across) >= line.right / 4 - 1
  );
}

export function sharesRule(one: Line, other: Line, rules: Rules): boolean {
  const x = rulesAcross(other, rules).reduce((least, { left }) => Math.min(least, left), Infinity);
  const pieces = rules.vertical.filter(({ left }) => Math.abs(left - x) < 2).sort((a, b) => a.top - b.top);
  return (
    pieces.reduce((y, { top, bottom }) => (top < y + 4 ? Math.max(y, bottom) : y), one.baseline) >= other.baseline - 1
  );
}

export function hasRuleBetween(above: Line, line: Line, { horizontal }: Rules): boolean {
  const span = spanOf([above, line]);
  return horizontal.some((rule) => {
    if (rule.top < above.baseline || rule.top > line.baseline - line.size * 0.4 || overlap(rule, span) <= 0)
      return false;
    const isUnderline = above.runs.some((run) => rule.left > run.left - 1 && rule.right < run.right + 1);
    const isCellAbove = line.runs.some((run) => overlap(rule, run) > 0);
    return !isUnderline && isCellAbove;
  });
}
