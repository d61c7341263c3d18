import pLimit from "p-limit";
import { messageOf } from "../../../../core/contract/errors.js";
import type { ToolContext } from "../../../../core/contract/tool.js";
import { askChunkr } from "../chunkr.js";
import { limits } from "../limits.js";
import {
  blind,
  canPutInWords,
  type DrawPicture,
  describing,
  type Focus,
  putInWords,
  type Sight,
  show,
  showPicture,
} from "../media/sight.js";
import type { MediaReaders, Reading } from "../media-readers.js";
import { type Parsed, type Source, scanMark } from "../source.js";

/** A model with vision gets a scan this short as images. In a PDF that is mostly text, only so many pictures are read. */
const fewPages = 4;
const copyText = "Copy all the text of this page exactly, with tables in markdown. Describe any picture in a sentence.";

function pageSight(senses: MediaReaders, source: Source, page: number, question: string, signal: AbortSignal): Sight {
  return { question, draw: async (side) => [(await senses.pool("pdfPage", [source, page, side], signal)).image] };
}

export async function lookAtPage(
  senses: MediaReaders,
  source: Source,
  page: number,
  { look, region }: Focus,
  context: ToolContext,
): Promise<Reading> {
  const area = { pageSide: senses.settings.imageSide, region };
  const draw: DrawPicture = (side) => senses.pool("pdfPage", [source, page, side, area], context.signal);
  const shown = await showPicture(senses, draw, describing("a page of a document", look, context), region, context);
  return { ...shown, markdown: `PDF page ${page} of ${source.name}, as an image of ${shown.markdown}` };
}

/** Fills in the pages of a PDF that are only pictures. */
export async function readScans(
  senses: MediaReaders,
  source: Source,
  { markdown, scans }: Parsed,
  context: ToolContext,
): Promise<Reading> {
  if (!scans?.pages.length) return { markdown };
  const { pages, of } = scans;
  const isScan = pages.length * 2 > of;
  const sightOf = (page: number): Sight => pageSight(senses, source, page, copyText, context.signal);
  const filled = (texts: string[]): string =>
    texts.reduce((text, words, at) => text.replace(scanMark(pages[at] ?? 0), () => words), markdown);

  if (senses.sees && (!isScan || pages.length <= fewPages)) {
    if (markdown.length > context.maxChars / 2) return { markdown };
    const shown = await Promise.all(pages.slice(0, fewPages).map((page) => show(senses, sightOf(page), context)));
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
  if (isScan && senses.settings.chunkr && (!senses.vision || pages.length > limits.scannedPages)) {
    try {
      return { markdown: await askChunkr(senses, source, context) };
    } catch (error) {
      note = `${explain(error)}\n\n`;
    }
  }
  if (!canPutInWords(senses))
    return {
      markdown: senses.sees ? note + markdown : `${note}[${blind}, so scanned pages cannot be read.]\n\n${markdown}`,
    };
  const read = (page: number): Promise<string> =>
    putInWords(senses, sightOf(page), context).catch((error: unknown) => `${explain(error)}\n${scanMark(page)}`);
  return {
    markdown: note + filled(await pLimit(3).map(pages.slice(0, isScan ? limits.scannedPages : fewPages), read)),
  };
}
