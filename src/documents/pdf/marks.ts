// What is said of a PDF's pages. It loads no PDF library, so the process that asks for pages can use it.
import { pageList } from "../page-ranges.js";
import type { Parsed } from "../source.js";

export interface PdfPage {
  number: number;
  /** With its heading. */
  markdown: string;
  /** A scan has only a picture. */
  kind: "text" | "scan" | "damaged";
}

/** Up to this many pages take about a second to lay out. A longer PDF is searched in its plain text first. */
export const MAX_LAID_OUT_PAGES = 30;

const STYLE_NOTE = "[Fonts, colours, underlines and strike-through are not shown; look shows a page as printed.]";

export function pageHeading(page: number, count: number, label?: string): string {
  return `## PDF page ${page} of ${count}${label && label !== String(page) ? ` (numbered ${label})` : ""}`;
}

/** `attachments` is the note on the files that the PDF holds. */
export function joinPages(pages: PdfPage[], attachments: string): Parsed {
  const damaged = pages.filter(({ kind }) => kind === "damaged").map(({ number }) => number);
  const parts = [pages.some(({ kind }) => kind !== "scan") && STYLE_NOTE, attachments];
  return {
    markdown: [...parts, ...pages.map(({ markdown }) => markdown.trimEnd())].filter(Boolean).join("\n\n"),
    unread: damaged.length > 0 ? `the damaged PDF ${pageList(damaged)}` : undefined,
  };
}

/** Stands for a scanned page, until something has read it. */
export function scanMark(page: number): string {
  return `[No text on this page, only a picture. To see it, use read_file with page=${page} and look="your question".]`;
}

/** Stands after the text of a page that also shows something else. */
export function pictureMark(page: number): string {
  return `[This page has a picture or drawing. To see it, use read_file with page=${page} and look="your question".]`;
}

/** Stands after the text of a page whose fonts do not say which characters some of their glyphs are. */
export function unnamedMark(page: number): string {
  return `[\ufffd stands for characters that the file does not name. To see them, use read_file with page=${page} and look.]`;
}
