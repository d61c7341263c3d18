import pLimit from "p-limit";
import { messageOf } from "../../../../core/contract/errors.js";
import { limits } from "../../../../documents/limits.js";
import { pageList, pageRanges } from "../../../../documents/page-ranges.js";
import { joinPages, type PdfPage, scanMark } from "../../../../documents/pdf/marks.js";
import type { Source } from "../../../../documents/source.js";
import { askChunkr } from "../chunkr.js";
import type { ReadContext, Reading } from "../media-readers.js";
import { canDescribe, type Draw, NO_VISION, show } from "./sight.js";

interface ScanRequest {
  /** The model named these pages. */
  isChosen: boolean;
  isSearch: boolean;
  /** Most of the pages are scans. */
  isScan: boolean;
}

/** A model with vision gets a scan this short as images. In a PDF that is mostly text, only so many pictures are read. */
const FEW_PAGES = 4;
const COPY_PROMPT =
  "Copy all the text of this page exactly, with tables in markdown. Describe any picture in a sentence.";

/** Reads one PDF's scanned pages by the best means at hand, and pays for each once. */
export class Scans {
  readonly #texts = new Map<number, string>();
  #hosted: string | undefined;

  constructor(
    readonly source: Source,
    readonly attachments: string,
  ) {}

  /** The page with what has been read of its picture. */
  filled(page: PdfPage, text = this.#texts.get(page.number)): PdfPage {
    return text ? { ...page, markdown: page.markdown.replace(scanMark(page.number), () => text) } : page;
  }

  /** `isHosted` says that the markdown is Chunkr's, which has all of the file and no page numbers. */
  async read(pages: PdfPage[], request: ScanRequest, context: ReadContext): Promise<Reading & { isHosted?: true }> {
    const { hasVision, vision, settings } = context;
    const { isChosen, isSearch, isScan } = request;
    const scans = pages.filter(({ kind }) => kind === "scan").map(({ number }) => number);
    const isFew = !isScan || scans.length <= FEW_PAGES;
    if (hasVision && isFew && !isSearch) return this.#asImages(pages, scans, isChosen, context);
    const notes: string[] = [];
    const needsChunkr = !(hasVision && isFew) && (!vision || scans.length > limits.scannedPages);
    if (isScan && !isChosen && settings.chunkr && needsChunkr) {
      try {
        this.#hosted ??= await askChunkr(this.source, context);
        return { markdown: this.#hosted, isHosted: true };
      } catch (error) {
        context.signal.throwIfAborted();
        notes.push(messageOf(error));
      }
    }
    // A model that can see waits for OCR only when it asks to search scans.
    const transcribes = canDescribe(context) && (!hasVision || (isSearch && isScan));
    const wanted = transcribes ? scans.slice(0, isScan || isChosen ? limits.scannedPages : FEW_PAGES) : [];
    notes.push(...new Set((await pLimit(3).map(wanted, (page) => this.#transcribe(page, context))).flat()));
    const left = scans.filter((page) => !this.#texts.has(page));
    if (left.length > 0 && isScan && !isSearch)
      notes.push(`Not read: the scanned PDF ${pageList(left)}. ${adviceOn(left, context)}`);
    const filled = pages.map((page) => this.filled(page));
    return { ...this.#joined(filled, left), note: notes.join(" ") || undefined };
  }

  /** Gives what went wrong, if anything did. */
  async #transcribe(page: number, context: ReadContext): Promise<string[]> {
    try {
      if (!this.#texts.has(page))
        this.#texts.set(page, (await this.#show(page, { ...context, hasVision: false })).markdown);
      return [];
    } catch (error) {
      context.signal.throwIfAborted();
      return [messageOf(error)];
    }
  }

  async #asImages(pages: PdfPage[], scans: number[], isChosen: boolean, context: ReadContext): Promise<Reading> {
    const isShort = this.#joined(pages, scans).markdown.length <= context.maxChars / 2;
    const seen = isChosen || isShort ? scans.slice(0, FEW_PAGES) : [];
    const shown = await Promise.all(seen.map((page) => this.#show(page, context)));
    const marked = pages.map((page) =>
      seen.includes(page.number) ? this.filled(page, `[A scan: see image ${seen.indexOf(page.number) + 1}.]`) : page,
    );
    return { ...this.#joined(marked, scans), images: shown.flatMap(({ images = [] }) => images) };
  }

  #joined(pages: PdfPage[], unreadScans: number[]): Reading {
    const { markdown, unread } = joinPages(pages, this.attachments);
    const scans = unreadScans.length > 0 && `the scanned PDF ${pageList(unreadScans)} (use pages, or pages and look)`;
    return { markdown, unread: [scans, unread].filter(Boolean).join(", and ") || undefined };
  }

  #show(page: number, context: ReadContext): Promise<Reading> {
    const draw: Draw = async (side) => {
      const { image } = await context.runJob("pdfPage", this.source, page, side);
      return { markdown: "", images: [image] };
    };
    return show(draw, COPY_PROMPT, context);
  }
}

function adviceOn(unread: number[], context: ReadContext): string {
  if (context.hasVision)
    return `See ${FEW_PAGES} at a time with pages, or all as one contact sheet with pages and look.`;
  if (!canDescribe(context)) return `${NO_VISION}, so scanned pages cannot be read.`;
  return `Go on with pages="${pageRanges(unread.slice(0, limits.scannedPages))}".`;
}
