import { splitWhere } from "./geometry.js";

const MAX_RANGES = 10;

/** Stands after the text of a page that also shows something else. */
export function pictureMark(page: number): string {
  return `[This page has a picture or drawing. To see it, use read_file with page=${page} and look="your question".]`;
}

/** Stands after the text of a page whose fonts do not say which characters some of their glyphs are. */
export function unnamedMark(page: number): string {
  return `[\ufffd stands for characters that the file does not name. To see them, use read_file with page=${page} and look.]`;
}

/** Such as "pages 1, 4 to 9". */
export function pageList(pages: number[]): string {
  const ranges = splitWhere(pages, (page, last) => page !== last + 1).map((range) =>
    range.length > 1 ? `${range[0]} to ${range.at(-1)}` : range[0],
  );
  const more = ranges.length > MAX_RANGES ? " and more" : "";
  return `${pages.length > 1 ? "pages" : "page"} ${ranges.slice(0, MAX_RANGES).join(", ")}${more}`;
}
