import { sum } from "es-toolkit";
import type { Span } from "./gold.js";

const PASSAGE_MARGIN = 100;

/** The length to which the longest texts must be cut so that all fit in `room`. Infinity when they fit whole. */
export function sharedLimit(sizes: readonly number[], room: number): number {
  if (sum(sizes) <= room) return Infinity;
  let left = room;
  for (const [at, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - at));
    if (size > share) return share;
    left -= size;
  }
  return Infinity;
}

/** The start of a text and the passage around `keep`, followed by `notice`. */
export function shorten(text: string, maxChars: number, notice: string, keep?: Span): string {
  if (text.length <= maxChars) return text;
  const [start, end] = keep ?? [0, 0];
  const passage = end > maxChars && text.slice(Math.max(0, start - PASSAGE_MARGIN), end + PASSAGE_MARGIN);
  return `${text.slice(0, maxChars)}${passage ? `\n[…]\n${passage}` : ""}\n[${notice}]`.toWellFormed();
}
