// Looking at the pages of a PDF or a TIFF.
import { GaiaError } from "../../../../core/contract/errors.js";
import { limits } from "../../../../documents/limits.js";
import { pageList, pageNumbers, pageRanges } from "../../../../documents/page-ranges.js";
import { pictureMark, scanMark, unnamedMark } from "../../../../documents/pdf/marks.js";
import type { Source } from "../../../../documents/source.js";
import { jobSeconds, type ReadContext, type Reading } from "../media-readers.js";
import type { PdfFile } from "../pdf-file.js";
import { captionOf, type Draw, type Focus, readImage, show, visionPrompt } from "./sight.js";

/** Undefined where the page's own text is the best that there is. */
export async function lookAtPdf(pdf: PdfFile, focus: Focus, context: ReadContext): Promise<Reading | undefined> {
  const { source } = pdf;
  const { look, region } = focus;
  const numbers = pdf.numbers(focus.pages);
  if (!region && !context.hasVision && !context.vision) {
    // OCR is worse than a page's own text, so it is only for what that text lacks.
    const marks = [scanMark, pictureMark, unnamedMark];
    const marked = (await pdf.layOut(numbers, Infinity, context))
      .filter(({ number, markdown }) => marks.some((mark) => markdown.includes(mark(number))))
      .map(({ number }) => number);
    if (marked.length === 0) return undefined;
    const found = `By the file's drawing commands, a picture, chart or other drawing is on PDF ${pageList(marked)}.`;
    if (numbers.length > 1) return { markdown: `Nothing here can see. ${found} Look at one page to read it by OCR.` };
  }
  if (numbers.length > 1) return showSheet(source, numbers, focus, context);
  const [page = 1] = numbers;
  const draw: Draw = async (side) => {
    const picture = await context.runJob("pdfPage", source, page, side, context.settings.imageSide, region);
    const markdown = captionOf(`PDF page ${page} of ${source.name}, as an image of`, picture, region, context);
    return { markdown, images: [picture.image] };
  };
  return show(draw, visionPrompt("a page of a document", look, context), context);
}

export async function readTiff(source: Source, focus: Focus, context: ReadContext): Promise<Reading> {
  const first = await context.runJob("tiffPage", source, 1);
  const numbers = pageNumbers(focus.pages ?? "1", first.pages, source.name);
  if (numbers.length > 1 && (context.hasVision || context.vision)) return showSheet(source, numbers, focus, context);
  const [page = 1] = numbers;
  const picture = page === 1 ? first : await context.runJob("tiffPage", source, page);
  const reading = await readImage(picture.source, focus, context);
  if (first.pages === 1) return reading;
  const next = page < first.pages ? ` For the next, use read_file with page=${page + 1}.` : "";
  const markdown = `${reading.markdown}\n[This is page ${page} of ${first.pages}.${next}]`;
  return { ...reading, markdown, unread: "the other pages" };
}

function showSheet(source: Source, numbers: number[], { look, region }: Focus, context: ReadContext): Promise<Reading> {
  if (region) throw new GaiaError("A region is part of one page. Give one page, or leave region out.");
  const draw: Draw = async (side) => {
    const wanted = numbers.slice(0, limits.contactSheetPages);
    const { image, pages } = await context.runJob("contactSheet", source, wanted, side, jobSeconds(context));
    const rest = numbers.slice(pages.length);
    const more = rest.length > 0 ? ` Not shown: for the rest, use pages="${pageRanges(rest)}".` : "";
    const about = `A contact sheet of ${pageList(pages)} of ${source.name}, each under its number. For detail, look at one page.`;
    return { markdown: about + more, images: [image] };
  };
  const question = visionPrompt("a contact sheet of a document's pages, each under its number", look, context);
  return show(draw, question, context);
}
