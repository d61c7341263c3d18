import { GaiaError } from "../core/contract/errors.js";
import { counted } from "./table.js";

/** The pages that a text such as `3, 71-72` or `90-` names, in order. A range ends with the document at the latest. */
export function pageNumbers(given: string, count: number, name: string): number[] {
  const parts = given
    .toLowerCase()
    .slice(0, 2000)
    .replace(/\bto\b|[–—:]|\.\./g, "-")
    .replace(/[\s"'[\]]|pages?|slides?|end|last/g, "")
    .replace("all", "1-")
    .split(/[,;]|and/)
    .filter(Boolean);
  const chosen = new Set<number>();
  for (const part of parts.length > 0 ? parts : [""]) {
    const [, from, dash, to] = /^(\d+)(?:(-)(\d*))?$/.exec(part) ?? [];
    const [first, last] = [Number(from), dash ? Number(to || Infinity) : Number(from)];
    if (!(first >= 1 && last >= first))
      throw new GaiaError('Write pages as "7", "71-72" or "3,10-12", counted from 1.');
    checkPage(first, count, name);
    for (let page = first; page <= Math.min(last, count); page++) chosen.add(page);
  }
  return [...chosen].sort((a, b) => a - b);
}

export function checkPage(page: number, count: number, name: string): void {
  if (page > count) throw new GaiaError(`There is no page ${page}: ${name} has ${counted(count, "page")}.`);
}

/** Such as `1,4-9`, which `pageNumbers` reads. */
export function pageRanges(pages: number[], maxRanges = 40): string {
  const starts = pages.filter((page, at) => pages[at - 1] !== page - 1);
  const ends = pages.filter((page, at) => pages[at + 1] !== page + 1);
  const ranges = starts.map((start, at) => (start === ends[at] ? start : `${start}-${ends[at]}`));
  return ranges.slice(0, maxRanges).join(",") + (ranges.length > maxRanges ? ` and more, up to ${pages.at(-1)}` : "");
}

/** Such as "pages 1,4-9". */
export function pageList(pages: number[], maxRanges?: number): string {
  return `${pages.length > 1 ? "pages" : "page"} ${pageRanges(pages, maxRanges)}`;
}

/** Starts a PDF's page or a slide in a document's markdown. */
export const PAGE_HEADING = /^##? (?:PDF page|Slide) (\d+)/gm;
