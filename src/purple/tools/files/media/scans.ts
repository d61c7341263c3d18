import pLimit from "p-limit";
import { messageOf } from "../../../../core/contract/errors.js";
import type { ToolContext } from "../../../../core/contract/tool.js";
import { limits } from "../../../../documents/limits.js";
import { pageList } from "../../../../documents/pdf/marks.js";
import { type Parsed, type Source, scanMark } from "../../../../documents/source.js";
import { askChunkr } from "../chunkr.js";
import type { MediaReaders, Reading } from "../media-readers.js";
import {
  canDescribe,
  type DrawPicture,
  describeInText,
  type Focus,
  type ImageRequest,
  NO_VISION,
  show,
  showPicture,
  visionPrompt,
} from "./sight.js";

/** A model with vision gets a scan this short as images. In a PDF that is mostly text, only so many pictures are read. */
const FEW_PAGES = 4;
/** The rest is for starting the process and finishing the page at hand, before the parse would be killed. */
const SHARE_OF_TIME_LIMIT = 0.75;
const COPY_PROMPT =
  "Copy all the text of this page exactly, with tables in markdown. Describe any picture in a sentence.";

function pageImage(
  readers: MediaReaders,
  source: Source,
  page: number,
  question: string,
  signal: AbortSignal,
): ImageRequest {
  return { question, draw: async (side) => [(await readers.pool("pdfPage", [source, page, side], signal)).image] };
}

export async function lookAtPage(
  readers: MediaReaders,
  source: Source,
  page: number,
  { look, region }: Focus,
  context: ToolContext,
): Promise<Reading> {
  const area = { pageSide: readers.settings.imageSide, region };
  const draw: DrawPicture = (side) => readers.pool("pdfPage", [source, page, side, area], context.signal);
  const shown = await showPicture(readers, draw, visionPrompt("a page of a document", look, context), region, context);
  return { ...shown, markdown: `PDF page ${page} of ${source.name}, as an image of ${shown.markdown}` };
}

/** A PDF's text, with its scanned pages filled in where something can read them. */
export async function readPdf(
  readers: MediaReaders,
  source: Source,
  enough: number,
  context: ToolContext,
): Promise<Reading> {
  const seconds = readers.processes.seconds * SHARE_OF_TIME_LIMIT;
  const start = await readers.pool("pdf", [source, enough, seconds], context.signal);
  if (!start.scans?.pages.length) return start;
  // How a scanned page is read depends on how many there are, so all must be known.
  const whole = start.partial ? await readers.pool("pdf", [source, Infinity, seconds], context.signal) : start;
  const reading = await readScans(readers, source, whole, context);
  // Only Chunkr's text has none of our headings, and it has read every page.
  if (!reading.markdown.includes(`## PDF page 1 of ${whole.scans?.of}`)) return reading;
  const left = whole.scans?.pages.filter((page) => reading.images || reading.markdown.includes(scanMark(page))) ?? [];
  const scans = left.length > 0 && `the scanned PDF ${pageList(left)} (see one with page and look)`;
  return { ...reading, unread: [scans, whole.unread].filter(Boolean).join(", and ") || undefined };
}

async function readScans(
  readers: MediaReaders,
  source: Source,
  { markdown, scans }: Parsed,
  context: ToolContext,
): Promise<Reading> {
  if (!scans?.pages.length) return { markdown };
  const { pages, of } = scans;
  const isScan = pages.length * 2 > of;
  const imageOf = (page: number): ImageRequest => pageImage(readers, source, page, COPY_PROMPT, context.signal);
  const filled = (texts: string[]): string =>
    texts.reduce((text, words, at) => text.replace(scanMark(pages[at] ?? 0), () => words), markdown);

  if (readers.hasVision && (!isScan || pages.length <= FEW_PAGES)) {
    if (markdown.length > context.maxChars / 2) return { markdown };
    const shown = await Promise.all(pages.slice(0, FEW_PAGES).map((page) => show(readers, imageOf(page), context)));
    return {
      markdown: filled(shown.map((_, at) => `[A scan: see image ${at + 1}.]`)),
      images: shown.flatMap(({ images = [] }) => images),
    };
  }
  const explain = (error: unknown): string => {
    context.signal.throwIfAborted();
    return `[${messageOf(error)}]`;
  };
  let note = "";
  if (isScan && readers.settings.chunkr && (!readers.vision || pages.length > limits.scannedPages)) {
    try {
      return { markdown: await askChunkr(readers, source, context) };
    } catch (error) {
      note = `${explain(error)}\n\n`;
    }
  }
  if (!canDescribe(readers))
    return {
      markdown: readers.hasVision
        ? note + markdown
        : `${note}[${NO_VISION}, so scanned pages cannot be read.]\n\n${markdown}`,
    };
  const read = (page: number): Promise<string> =>
    describeInText(readers, imageOf(page), context).catch((error: unknown) => `${explain(error)}\n${scanMark(page)}`);
  return {
    markdown: note + filled(await pLimit(3).map(pages.slice(0, isScan ? limits.scannedPages : FEW_PAGES), read)),
  };
}
