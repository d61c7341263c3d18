// What a model is shown of a document that has been opened, be it a task's file or a download.

import type { ToolResult } from "../../../core/contract/tool.js";
import { clipped } from "../../../core/text/shorten.js";
import { overviewOf } from "../../../documents/archives/listing.js";
import { headingsOf, listHeadings, previewOf } from "../../../documents/outline.js";
import { PAGE_HEADING, pageNumbers } from "../../../documents/page-ranges.js";
import { counted } from "../../../documents/table.js";
import { pagesOf, paginate, type View } from "../paging/paging.js";
import type { ReadContext, Reading } from "./media-readers.js";
import type { OpenDocument } from "./pdf-file.js";

/** An archive with more text than this starts with a preview of each member. */
export const OVERVIEW_CHARS = 5800;
const START_CHARS = 400;

/** Models fill in fields that they do not need, so a blank one counts as left out. */
export function tidyView({ page, pages, find }: View): View {
  return {
    page: Math.max(Math.floor(page || 1), 1),
    pages: pages?.trim() || undefined,
    find: find?.trim() || undefined,
  };
}

export async function partFor(reading: OpenDocument, view: View, context: ReadContext): Promise<Reading> {
  if (reading.pdf) return reading.pdf.partFor(view, context);
  if (!view.pages) return reading;
  const starts = reading.contents ? [] : [...reading.markdown.matchAll(PAGE_HEADING)];
  if (starts.length === 0)
    return { ...reading, note: "Only a PDF, slides or a TIFF has pages. Use page or find here." };
  const chosen = new Set(pageNumbers(view.pages, Number(starts.at(-1)?.[1]), "it"));
  const parts = starts.map(({ index, 1: number }, at) =>
    chosen.has(Number(number)) ? reading.markdown.slice(index, starts[at + 1]?.index) : "",
  );
  return { ...reading, markdown: parts.join("").trimEnd() };
}

export function present(reading: Reading, view: View, maxChars: number): ToolResult {
  const { markdown, partial, unread, contents, images } = reading;
  const note = reading.note ? `[${clipped(reading.note, maxChars / 3)}]\n` : "";
  const room = maxChars - note.length;
  const isLongArchive = contents?.title && markdown.length > Math.min(OVERVIEW_CHARS, room) && room !== Infinity;
  const front = isLongArchive ? overviewOf(contents, Math.min(OVERVIEW_CHARS, room) - 200) : undefined;
  const text = note + paginate(markdown, { ...view, maxChars: room, partial, unread, front, archive: contents?.name });
  return images?.length && (view.page ?? 1) === 1 ? { text, images } : { text };
}

export async function outlineOf(reading: OpenDocument, maxChars: number, context: ReadContext): Promise<string> {
  const { markdown, pdf, contents } = reading;
  if (pdf) return pdf.outline(maxChars, context);
  if (contents?.title) return overviewOf(contents, maxChars);
  const slides = contents ? [] : [...markdown.matchAll(/^##? Slide (\d+).*(?:\n+(?![#\n]).*)?/gm)];
  if (slides.length > 0) {
    const title = `${counted(slides.length, "slide")}. Titles, each after the number to give as pages:`;
    const headings = slides.map(([text, page]) => {
      const [heading = "", start = ""] = text.split(/\n+/);
      return { level: 1, page: Number(page), title: heading.split(/: (.*)/)[1] ?? start };
    });
    return `${title}\n${listHeadings(headings, maxChars - title.length)}`;
  }
  const pages = pagesOf(markdown, context.maxChars);
  const size = `Its text fills ${counted(pages.length || 1, "page")} of read_file.`;
  const room = maxChars - size.length - 80;
  if (/^## (Sheet: |Table \d)|^\d+ rows? (below|and|of)/m.test(markdown.slice(0, 5000))) {
    const placeOf = (offset: number): string => `, at page=${pages.findIndex(({ end }) => offset < end) + 1 || 1}`;
    return `${size}\n${previewOf(markdown, room, placeOf)}`;
  }
  const start = previewOf(markdown, Math.min(START_CHARS, room));
  const headings = headingsOf(pages.map(({ start, end }) => markdown.slice(start, end)));
  const list = listHeadings(headings, room - start.length);
  return `${size} It starts:\n${start}${headings.length > 0 ? `\n\nHeadings, each after the number to give as page:\n${list}` : ""}`;
}
