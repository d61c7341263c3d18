import { type Heading, headingsOf, listHeadings } from "../../../documents/outline.js";
import { pageList, pageNumbers } from "../../../documents/page-ranges.js";
import { joinPages, MAX_LAID_OUT_PAGES, type PdfPage } from "../../../documents/pdf/marks.js";
import type { PdfInfo } from "../../../documents/pdf/pdf.js";
import type { PlainPage } from "../../../documents/pdf/plain.js";
import type { Source } from "../../../documents/source.js";
import { counted } from "../../../documents/table.js";
import { bestTexts } from "../paging/find.js";
import type { View } from "../paging/paging.js";
import { Scans } from "./media/scans.js";
import { jobSeconds, type ReadContext, type Reading } from "./media-readers.js";

/** A search of a long PDF lays out and shows this many pages, and names the others. */
const MAX_FOUND_PAGES = 6;
/** Headings are looked for this far, which takes a few seconds. */
const MAX_OUTLINED_PAGES = 700;

/** A file that has been opened. A PDF is read on demand, through `partFor`. */
export interface OpenDocument extends Reading {
  pdf?: PdfFile;
}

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

  /** As much as this view needs. */
  async partFor({ pages, page = 1, find }: View, context: ReadContext): Promise<Reading> {
    const numbers = this.numbers(pages);
    const purpose = { isChosen: Boolean(pages), isSearch: Boolean(find) };
    if (find && numbers.length > MAX_LAID_OUT_PAGES && context.maxChars !== Infinity)
      return this.#search(numbers, find, purpose.isChosen, context);
    let read = await this.layOut(numbers, find ? Infinity : (page + 0.2) * context.maxChars, context);
    // How scans are read depends on how many there are, so all must be known.
    if (isMostlyScans(read)) read = await this.layOut(numbers, Infinity, context);
    const reading = await this.#scans.read(read, { ...purpose, isScan: isMostlyScans(read) }, context);
    return { ...reading, partial: read.length < numbers.length };
  }

  /** A long file's is plain. */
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

  async #search(numbers: number[], phrase: string, isChosen: boolean, context: ReadContext): Promise<Reading> {
    const plain = await this.#plainText(numbers, context);
    const incomplete = plain.filter(({ isIncomplete }) => isIncomplete).map(({ number }) => number);
    const special = await this.layOut(incomplete, Infinity, context);
    const isScan = isMostlyScans(special, numbers.length);
    const { unread, ...whole } = await this.#scans.read(special, { isChosen, isSearch: true, isScan }, context);
    if (whole.isHosted) return whole;
    const texts = new Map(special.map((page) => [page.number, this.#scans.filled(page).markdown]));
    const searched = plain.map(({ number, text }) => texts.get(number)?.replace(/^## .*/, "") ?? text);
    const ranked = bestTexts(searched, phrase).map((at) => numbers[at] as number);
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
