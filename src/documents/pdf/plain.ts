// PDFium reads and draws pages several times as fast as pdf.js, but its text has no tables, links or notes.
import { type PDFiumDocument, PDFiumLibrary } from "@hyzyla/pdfium";
import type { Source } from "../source.js";
import { pageHeading } from "./marks.js";

export interface PlainPage {
  number: number;
  text: string;
  /** It has comments or form fields, or next to no text, so the plain text does not stand for it. */
  isIncomplete: boolean;
}

/** What the library's page holds and its types hide. The version is pinned for this. */
interface RawPage {
  pageIdx: number;
  module: Record<`_FPDF${string}`, (...args: number[]) => number>;
}

const MIN_TEXT_CHARS = 40;
const LINK_ANNOTATION = 2;

let library: Promise<PDFiumLibrary> | undefined;

export async function openPdfium({ bytes }: Source): Promise<PDFiumDocument & Disposable> {
  library ??= PDFiumLibrary.init();
  const pdf = await (await library).loadDocument(bytes);
  return Object.assign(pdf, { [Symbol.dispose]: () => pdf.destroy() });
}

/** It stops after the page that brings the time past `seconds`. What PDFium cannot read is left to pdf.js. */
export async function plainPages(source: Source, numbers: number[], seconds = Infinity): Promise<PlainPage[]> {
  const deadline = performance.now() + seconds * 1000;
  try {
    using pdf = await openPdfium(source);
    const pages: PlainPage[] = [];
    for (const number of numbers) {
      pages.push(plainPage(pdf, number));
      if (performance.now() > deadline) break;
    }
    return pages;
  } catch {
    return numbers.map((number) => ({ number, text: "", isIncomplete: true }));
  }
}

/** For a long PDF within an archive, which is laid out only when it is read by its own path. */
export async function plainMarkdown(source: Source, numbers: number[]): Promise<string> {
  const pages = await plainPages(source, numbers);
  const note = "[Plain text only. For tables, notes and scans, read this file by its path, with pages.]";
  return [note, ...pages.map(({ number, text }) => `${pageHeading(number, numbers.length)}\n\n${text}`)].join("\n\n");
}

function plainPage(pdf: PDFiumDocument, number: number): PlainPage {
  const page = pdf.getPage(number - 1);
  const { module, pageIdx } = page as unknown as RawPage;
  if (!pageIdx) return { number, text: "", isIncomplete: true };
  const call = (name: string, ...args: number[]): number => module[`_FPDF${name}`]?.(...args) ?? 0;
  // A hyphen at the end of a line comes as a control character.
  const text = page
    .getText()
    .replace(/[^\P{Cc}\n\t]|\ufffe/gu, "")
    .trim();
  const kinds = Array.from({ length: call("Page_GetAnnotCount", pageIdx) }, (_, at) => {
    const annotation = call("Page_GetAnnot", pageIdx, at);
    const kind = call("Annot_GetSubtype", annotation);
    call("Page_CloseAnnot", annotation);
    return kind;
  });
  call("_ClosePage", pageIdx);
  return { number, text, isIncomplete: text.length < MIN_TEXT_CHARS || kinds.some((kind) => kind !== LINK_ANNOTATION) };
}
