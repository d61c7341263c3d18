import { createRequire } from "node:module";
import { dirname } from "node:path";
import { getDocument, type PDFDocumentProxy, type PDFPageProxy } from "pdfjs-dist/legacy/build/pdf.mjs";
import { encrypted, type Parsed, type Source, scanMark } from "../source.js";
import { readContent } from "./content.js";
import { layOut } from "./layout.js";
import { pageList, unnamedMark } from "./marks.js";
import { annotationNotes, attachmentNote, isScan, pictureNote, STYLE_NOTE } from "./notes.js";

const library = dirname(createRequire(import.meta.url).resolve("pdfjs-dist/package.json")).replaceAll("\\", "/");

const CONTROLS = /[^\P{Cc}\n]/gu;

export async function withPdf<T>(
  { bytes, name }: Source,
  use: (pdf: PDFDocumentProxy) => Promise<T>,
  { withImages = true } = {},
): Promise<T> {
  const loading = getDocument({
    data: new Uint8Array(bytes),
    standardFontDataUrl: `${library}/standard_fonts/`,
    cMapUrl: `${library}/cmaps/`,
    wasmUrl: `${library}/wasm/`,
    isEvalSupported: false,
    maxImageSize: withImages ? -1 : 0,
    verbosity: 0,
  });
  try {
    return await use(await loading.promise);
  } catch (error) {
    throw error instanceof Error && error.name === "PasswordException" ? encrypted(name) : error;
  } finally {
    await loading.destroy();
  }
}

/** It stops after the page that brings the text past `enough` characters, or the time past `seconds`. */
export function pdfToMarkdown(source: Source, enough: number, seconds = Infinity): Promise<Parsed> {
  const deadline = performance.now() + seconds * 1000;
  return withPdf(source, (pdf) => readPages(pdf, enough, deadline), { withImages: false });
}

async function readPages(pdf: PDFDocumentProxy, enough: number, deadline: number): Promise<Parsed> {
  const labels = await pdf.getPageLabels().catch(() => null);
  const scans = { pages: [] as number[], of: pdf.numPages };
  const damaged: number[] = [];
  let markdown = await attachmentNote(pdf);
  let read = 0;
  while (read < pdf.numPages && (read === 0 || (markdown.length <= enough && performance.now() < deadline))) {
    const number = ++read;
    const label = labels?.[number - 1];
    const printed = label && label !== String(number) ? ` (numbered ${label})` : "";
    const text = await pdf
      .getPage(number)
      .then(pageText)
      .catch((error: unknown) => {
        if (damaged.push(number) === pdf.numPages) throw error;
        return "[This page is damaged and could not be read.]";
      });
    if (text.includes(scanMark(number))) scans.pages.push(number);
    markdown += `## PDF page ${number} of ${pdf.numPages}${printed}\n\n${text}\n\n`;
  }
  const partial = read < pdf.numPages && markdown.length > enough;
  const unread = damaged.length > 0 ? [`the damaged PDF ${pageList(damaged)}`] : [];
  if (read < pdf.numPages && !partial) {
    const rest = `PDF pages ${read + 1} to ${pdf.numPages}`;
    unread.push(`${rest}, for which there was no time. Read those in Python with pypdf`);
    markdown += `[${rest} were not read within the time limit. Read them in Python with pypdf.]`;
  }
  if (scans.pages.length < read) markdown = `${STYLE_NOTE}\n\n${markdown}`;
  return { markdown: markdown.trimEnd(), partial, scans, unread: unread.join(" and ") || undefined };
}

async function pageText(page: PDFPageProxy): Promise<string> {
  const content = await readContent(page);
  const text = layOut(content.words, content.artwork.rules);
  const annotations = await page.getAnnotations();
  const marked = text.replace(CONTROLS, "\ufffd");
  const unnamed = marked.includes("\ufffd") ? unnamedMark(page.pageNumber) : "";
  const parts = isScan(text, content)
    ? [text.replace(CONTROLS, ""), scanMark(page.pageNumber)]
    : [marked, unnamed, pictureNote(page.pageNumber, content, annotations)];
  parts.push(annotationNotes(annotations, content.words));
  page.cleanup();
  return parts.filter(Boolean).join("\n\n");
}
