import pLimit from "p-limit";
import { messageOf } from "../../../core/contract/errors.js";
import { limits } from "../../../documents/limits.js";
import { type Heading, headingsOf, listHeadings } from "../../../documents/outline.js";
import { pageList, pageNumbers, pageRanges } from "../../../documents/page-ranges.js";
import { joinPages, MAX_LAID_OUT_PAGES, type PdfPage, scanMark } from "../../../documents/pdf/marks.js";
import type { PdfInfo } from "../../../documents/pdf/pdf.js";
import type { PlainPage } from "../../../documents/pdf/plain.js";
import type { Source } from "../../../documents/source.js";
import { counted } from "../../../documents/table.js";
import { bestTexts } from "../paging/find.js";
import type { View } from "../paging/paging.js";
import { askChunkr } from "./chunkr.js";
import { canDescribe, type Draw, NO_VISION, show } from "./media/sight.js";
import { jobSeconds, type ReadContext, type Reading } from "./media-readers.js";

/** A search of a long PDF lays out and shows this many pages, and names the others. */
const MAX_FOUND_PAGES = 6;
/** Headings are looked for this far, which takes a few seconds. */
const MAX_OUTLINED_PAGES = 700;

/** A file that has been opened. A PDF is read on demand, through `partFor`. */
export interface OpenDocument extends Reading {
  pdf?: PdfFile;
}

/** `isHosted` says that the markdown is Chunkr's, which has all of the file and no page numbers. */
type ScanReading = Reading & { isHosted?: true };

/** A model with vision gets a scan this short as images. In a PDF that is mostly text, only so many pictures are read. */
const FEW_PAGES = 4;
const COPY_PROMPT =
  "Copy all the text of this page exactly, with tables in markdown. Describe any picture in a sentence.";

/** A PDF whose pages are parsed when they are first needed, and then kept. */
export class PdfFile {
  readonly #laidOut = new Map<number, PdfPage>();
  readonly #plain = new Map<number, PlainPage>();
  readonly #scans: Scans;

  constructor(
    readonly source: Source,
    readonly info: PdfInfo,
  ) {
    this.#scans = new Scans(source, info.attachments);
  }

  numbers(pages?: string): number[] {
    return pageNumbers(pages || "all", this.info.count, this.source.name);
  }

  async partFor(view: View, context: ReadContext): Promise<Reading> {
    const { pages, page = 1, find } = view;
    const numbers = this.numbers(pages);
    if (find && numbers.length > MAX_LAID_OUT_PAGES && context.maxChars !== Infinity)
      return this.#search(numbers, { pages, find }, context);
    let read = await this.layOut(numbers, find ? Infinity : (page + 0.2) * context.maxChars, context);
    // How scans are read depends on how many there are, so all must be known.
    if (isMostlyScans(read)) read = await this.layOut(numbers, Infinity, context);
    const reading = await this.#scans.read(read, view, isMostlyScans(read), context);
    return { ...reading, partial: read.length < numbers.length };
  }

  async wholeText(context: ReadContext): Promise<string> {
    const numbers = this.numbers();
    const texts =
      numbers.length > MAX_LAID_OUT_PAGES
        ? (await this.#plainText(numbers, context)).map(({ text }) => text)
        : (await this.layOut(numbers, Infinity, context)).map(({ markdown }) => markdown);
    return texts.join("\n\n");
  }

  /** The first of these pages, until they have `enough` characters. */
  async layOut(numbers: number[], enough: number, context: ReadContext): Promise<PdfPage[]> {
    const pages: PdfPage[] = [];
    let wanted = enough;
    for (const [at, number] of numbers.entries()) {
      if (wanted < 0) break;
      if (!this.#laidOut.has(number)) {
        const missing = numbers.slice(at).filter((other) => !this.#laidOut.has(other));
        const read = await context.runJob("pdfPages", this.source, missing, wanted, jobSeconds(context));
        for (const page of read) this.#laidOut.set(page.number, page);
      }
      const page = this.#laidOut.get(number) as PdfPage;
      pages.push(page);
      wanted -= page.markdown.length;
    }
    return pages;
  }

  /** Two processes share the work. */
  async #plainText(numbers: number[], context: ReadContext): Promise<PlainPage[]> {
    const read = async (share: number[]): Promise<void> => {
      const missing = share.filter((number) => !this.#plain.has(number));
      if (missing.length === 0) return;
      const pages = await context.runJob("pdfPlain", this.source, missing, jobSeconds(context));
      for (const page of pages) this.#plain.set(page.number, page);
      return read(missing);
    };
    await Promise.all([0, 1].map((half) => read(numbers.filter((_, at) => at % 2 === half))));
    return numbers.map((number) => this.#plain.get(number) as PlainPage);
  }

  async #search(numbers: number[], view: View & { find: string }, context: ReadContext): Promise<Reading> {
    const plain = await this.#plainText(numbers, context);
    const incomplete = plain.filter(({ isIncomplete }) => isIncomplete).map(({ number }) => number);
    const special = await this.layOut(incomplete, Infinity, context);
    const { unread, ...whole } = await this.#scans.read(special, view, isMostlyScans(special, numbers.length), context);
    if (whole.isHosted) return whole;
    const texts = new Map(special.map((page) => [page.number, this.#scans.filled(page).markdown]));
    const searched = plain.map(({ number, text }) => texts.get(number)?.replace(/^## .*/, "") ?? text);
    const ranked = bestTexts(searched, view.find).map((at) => numbers[at] as number);
    const shown = ranked.slice(0, MAX_FOUND_PAGES).sort((a, b) => a - b);
    const others = ranked.slice(MAX_FOUND_PAGES).sort((a, b) => a - b);
    const pages = (await this.layOut(shown, Infinity, context)).map((page) => this.#scans.filled(page));
    const note = `These are the ${shown.length} pages with most matches. More are on PDF ${pageList(others)}: add pages to search those.`;
    const { markdown } = joinPages(pages, this.info.attachments);
    return { markdown, unread, note: others.length > 0 ? note : undefined };
  }

  async outline(maxChars: number, context: ReadContext): Promise<string> {
    const lines = [`A PDF of ${counted(this.info.count, "page")}.`];
    let headings: Heading[] = await context.runJob("pdfBookmarks", this.source);
    if (headings.length < 3) {
      const pages = await this.#plainText(this.numbers(`1-${MAX_OUTLINED_PAGES}`), context);
      const empty = pages.filter(({ text }) => text === "").map(({ number }) => number);
      if (empty.length > 0)
        lines.push(`No text, so scans, pictures or blank: ${pageList(empty, 12)}. See them with pages and look.`);
      if (pages.length < this.info.count) lines.push(`Headings after page ${pages.length} were not looked for.`);
      headings = headingsOf(pages.map(({ text }) => text));
    }
    if (headings.length > 0) lines.push("Headings, each after the number to give as pages:");
    return [...lines, listHeadings(headings, maxChars - lines.join("\n").length)].join("\n").trim();
  }
}

function isMostlyScans(pages: PdfPage[], total = pages.length): boolean {
  return pages.filter(({ kind }) => kind === "scan").length * 2 > total;
}

/** Reads one PDF's scanned pages by the best means at hand, and pays for each once. */
class Scans {
  readonly #texts = new Map<number, string>();
  #hosted: string | undefined;

  constructor(
    private readonly source: Source,
    private readonly attachments: string,
  ) {}

  filled(page: PdfPage, text = this.#texts.get(page.number)): PdfPage {
    return text ? { ...page, markdown: page.markdown.replace(scanMark(page.number), () => text) } : page;
  }

  async read(pages: PdfPage[], view: View, isScan: boolean, context: ReadContext): Promise<ScanReading> {
    const { hasVision, vision, settings } = context;
    const [isChosen, isSearch] = [Boolean(view.pages), Boolean(view.find)];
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
