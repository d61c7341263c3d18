// Looking at the pages of a PDF or a TIFF.
import { GaiaError } from "../../../../core/contract/errors.js";
import type { Image, ToolContext } from "../../../../core/contract/tool.js";
import { limits } from "../../../../documents/limits.js";
import { pageList, pageNumbers, pageRanges } from "../../../../documents/page-ranges.js";
import { pictureMark, scanMark, unnamedMark } from "../../../../documents/pdf/marks.js";
import type { Source } from "../../../../documents/source.js";
import { jobSeconds, type MediaReaders, type Reading } from "../media-readers.js";
import type { PdfFile } from "../pdf-file.js";
import { type DrawPicture, type Focus, readImage, show, showPicture, visionPrompt } from "./sight.js";

/** Undefined where the page's own text is the best that there is. */
export async function lookAtPdf(
  pdf: PdfFile,
  pages: string,
  focus: Focus,
  context: ToolContext,
): Promise<Reading | undefined> {
  const { readers, source } = pdf;
  const { look, region } = focus;
  const numbers = pdf.numbers(pages);
  if (!region && !readers.hasVision && !readers.vision) {
    // OCR is worse than a page's own text, so it is only for what that text lacks.
    const marked = (await pdf.layOut(numbers, Infinity, context))
      .filter(({ number, markdown }) =>
        [scanMark, pictureMark, unnamedMark].some((mark) => markdown.includes(mark(number))),
      )
      .map(({ number }) => number);
    if (marked.length === 0) return undefined;
    const found = `By the file's drawing commands, a picture, chart or other drawing is on PDF ${pageList(marked)}.`;
    if (numbers.length > 1) return { markdown: `Nothing here can see. ${found} Look at one page to read it by OCR.` };
  }
  if (numbers.length > 1) return lookAtSheet(readers, source, "pdf", numbers, focus, context);
  const [page = 1] = numbers;
  const area = { pageSide: readers.settings.imageSide, region };
  const draw: DrawPicture = (side) => readers.pool("pdfPage", [source, page, side, area], context.signal);
  const shown = await showPicture(readers, draw, visionPrompt("a page of a document", look, context), region, context);
  return { ...shown, markdown: `PDF page ${page} of ${source.name}, as an image of ${shown.markdown}` };
}

export async function readTiff(
  readers: MediaReaders,
  source: Source,
  pages: string,
  focus: Focus,
  context: ToolContext,
): Promise<Reading> {
  const first = await readers.pool("tiffPage", [source, 1], context.signal);
  const numbers = pageNumbers(pages, first.pages, source.name);
  if (numbers.length > 1 && (readers.hasVision || readers.vision))
    return lookAtSheet(readers, source, "tiff", numbers, focus, context);
  const [page = 1] = numbers;
  const picture = page === 1 ? first : await readers.pool("tiffPage", [source, page], context.signal);
  const reading = await readImage(readers, picture.source, focus, context);
  if (first.pages === 1) return reading;
  const next = page < first.pages ? ` For the next, use read_file with page=${page + 1}.` : "";
  return {
    ...reading,
    markdown: `${reading.markdown}\n[This is page ${page} of ${first.pages}.${next}]`,
    unread: "the other pages",
  };
}

async function lookAtSheet(
  readers: MediaReaders,
  source: Source,
  format: "pdf" | "tiff",
  numbers: number[],
  { look, region }: Focus,
  context: ToolContext,
): Promise<Reading> {
  if (region) throw new GaiaError("A region is part of one page. Give one page, or leave region out.");
  let drawn: number[] = [];
  const draw = async (side: number): Promise<Image[]> => {
    const pages = numbers.slice(0, limits.contactSheetPages);
    const sheet = await readers.pool(
      "contactSheet",
      [source, format, pages, side, jobSeconds(readers)],
      context.signal,
    );
    drawn = sheet.pages;
    return [sheet.image];
  };
  const question = visionPrompt("a contact sheet of a document's pages, each under its number", look, context);
  const { markdown, images } = await show(readers, { draw, question }, context);
  const rest = numbers.slice(drawn.length);
  const more = rest.length > 0 ? ` Not shown: for the rest, use pages="${pageRanges(rest)}".` : "";
  const about = `A contact sheet of ${pageList(drawn)} of ${source.name}, each under its number. For detail, look at one page.`;
  return { markdown: `${about}${more}\n${markdown}`.trimEnd(), images };
}
