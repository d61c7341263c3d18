import { createRequire } from "node:module";
import { dirname } from "node:path";
import { getDocument, OPS, type PDFDocumentProxy, type PDFPageProxy } from "pdfjs-dist/legacy/build/pdf.mjs";
import { encrypted, type Parsed, type Source, scanMark } from "../source.js";
import { layOut } from "./layout.js";

const library = dirname(createRequire(import.meta.url).resolve("pdfjs-dist/package.json")).replaceAll("\\", "/");
/** A scan may carry a stamp or a page number as real text. */
const fewCharacters = 40;

export async function withPdf<T>({ bytes, name }: Source, use: (pdf: PDFDocumentProxy) => Promise<T>): Promise<T> {
  const loading = getDocument({
    data: new Uint8Array(bytes),
    standardFontDataUrl: `${library}/standard_fonts/`,
    cMapUrl: `${library}/cmaps/`,
    wasmUrl: `${library}/wasm/`,
    isEvalSupported: false,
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

/** It stops after the page that brings the text past `enough` characters. */
export function pdfToMarkdown(source: Source, enough: number): Promise<Parsed> {
  return withPdf(source, async (pdf) => {
    const labels = await pdf.getPageLabels().catch(() => null);
    const scans: number[] = [];
    let markdown = "";
    let number = 1;
    for (; number <= pdf.numPages && markdown.length <= enough; number++) {
      const label = labels?.[number - 1];
      const printed = label && label !== String(number) ? ` (numbered ${label})` : "";
      const text = await pageText(await pdf.getPage(number));
      if (text.includes(scanMark(number))) scans.push(number);
      markdown += `## PDF page ${number} of ${pdf.numPages}${printed}\n\n${text}\n\n`;
    }
    return { markdown: markdown.trimEnd(), partial: number <= pdf.numPages, scans: { pages: scans, of: pdf.numPages } };
  });
}

async function pageText(page: PDFPageProxy): Promise<string> {
  const { items } = await page.getTextContent();
  const text = layOut(items.filter((item) => "str" in item));
  const isScan = text.length < fewCharacters && (await showsPicture(page, text === ""));
  const parts = [text, isScan ? scanMark(page.pageNumber) : "", ...(await annotations(page))];
  page.cleanup();
  return parts.filter(Boolean).join("\n\n");
}

/** On a page with no text at all, drawn shapes may be letters. */
async function showsPicture(page: PDFPageProxy, shapesCount: boolean): Promise<boolean> {
  const { fnArray } = await page.getOperatorList();
  const pictures = [OPS.paintImageXObject, OPS.paintImageMaskXObject, OPS.paintInlineImageXObject];
  const shapes = fnArray.filter((operation) => operation === OPS.constructPath).length;
  return fnArray.some((operation) => pictures.includes(operation)) || (shapesCount && shapes > 2);
}

interface Annotation {
  fieldName?: string;
  fieldValue?: unknown;
  contentsObj?: { str: string };
  subtype: string;
}

/** Filled-in forms and comments are not part of a page's text. */
async function annotations(page: PDFPageProxy): Promise<string[]> {
  const found: Annotation[] = await page.getAnnotations();
  const lines = found.map(({ fieldName, fieldValue, contentsObj, subtype }) => {
    if (fieldName && fieldValue) return `Form field ${fieldName}: ${fieldValue}`;
    return contentsObj?.str && subtype !== "Link" ? `Comment: ${contentsObj.str}` : "";
  });
  return [...new Set(lines)];
}
