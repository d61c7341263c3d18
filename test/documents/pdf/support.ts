import { readFileSync } from "node:fs";
import { pdfToMarkdown } from "../../../src/documents/pdf/pdf.js";

/** A PDF with a page for each content stream. /F is Helvetica, /B its bold, /M Courier, and /I an image. */
export function pdfOf(pages, { page = "", catalog = "", objects = [] } = {}) {
  const font = (name) => `<</Type/Font/Subtype/Type1/BaseFont/${name}/Encoding/WinAnsiEncoding>>`;
  const fonts = `/F${font("Helvetica")}/B${font("Helvetica-Bold")}/M${font("Courier")}`;
  const first = 4 + objects.length;
  const kids = pages.map((_, at) => `${first + at * 2} 0 R`).join(" ");
  const all = [
    `<</Type/Catalog/Pages 2 0 R${catalog}>>`,
    `<</Type/Pages/Kids[${kids}]/Count ${pages.length}/MediaBox[0 0 600 800]/Resources<</Font<<${fonts}>>/XObject<</I 3 0 R>>>>>>`,
    stream("x", "/Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8"),
    ...objects,
    ...pages.flatMap((content, at) => [
      `<</Type/Page/Parent 2 0 R/Contents ${first + at * 2 + 1} 0 R${page}>>`,
      stream([content].flat(3).join("\n")),
    ]),
  ];
  const body = all.map((object, at) => `${at + 1} 0 obj\n${object}\nendobj\n`).join("");
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R>>\n%%EOF`, "latin1");
}

export const stream = (content, entries = "") =>
  `<<${entries}/Length ${content.length}>>\nstream\n${content}\nendstream`;

export const text = (x, y, words, font = "/F 10") => `BT ${font} Tf ${x} ${y} Td (${words}) Tj ET`;

/** Cells at the given places, drawn from the left. */
export const row = (y, places, cells, font) =>
  cells.flatMap((cell, at) => (cell ? text(places[at], y, cell, font) : []));

export const rule = (x1, y1, x2, y2) => `${x1} ${y1} m ${x2} ${y2} l S`;

export async function read(bytes) {
  return (await pdfToMarkdown({ name: "a.pdf", bytes }, Infinity)).markdown;
}

/** The text of a PDF of one page, without its heading and the note above that. */
export const readPage = async (content, options) =>
  (await read(pdfOf([content], options))).replace(/^.*?## PDF page 1 of 1\n\n/s, "");

export const readFixture = (name) => read(readFileSync(new URL(`../../fixtures/pdf/${name}`, import.meta.url)));
