import { createHash } from "node:crypto";
import { extname } from "node:path";
import type { Attachment } from "../../core/contract/solver.js";

/** Invented words and numbers. The first row is the head. */
type Table = string[][];
/** A whole number from `least` to just under `bound`. */
type RandomInt = (least: number, bound: number) => number;
type Maker = (table: Table, randomInt: RandomInt) => string | Uint8Array | Promise<Uint8Array>;

const XML_HEAD = '<?xml version="1.0" encoding="UTF-8"?>';
const OOXML = "http://schemas.openxmlformats.org";

const lines = (table: Table, between = " "): string => `${table.map((row) => row.join(between)).join("\n")}\n`;
const records = ([head = [], ...rows]: Table): object[] =>
  rows.map((row) => Object.fromEntries(head.map((name, at) => [name, row[at]])));
const text: Maker = (table) => lines(table);
const json: Maker = (table) => JSON.stringify(records(table), null, 2);
const elements = (table: Table, row: string, cell: string): string =>
  table.map((cells) => `<${row}>${cells.map((text) => `<${cell}>${text}</${cell}>`).join("")}</${row}>`).join("\n");

const makers: Record<string, Maker> = {
  txt: text,
  md: text,
  log: text,
  csv: (table) => lines(table, ","),
  tsv: (table) => lines(table, "\t"),
  json,
  jsonld: json,
  jsonl: (table) => lines(records(table).map((record) => [JSON.stringify(record)])),
  xml: (table) => `${XML_HEAD}\n<items>\n${elements(table, "item", "value")}\n</items>\n`,
  html: (table) => `<!doctype html>\n<table>\n${elements(table, "tr", "td")}\n</table>\n`,
  py: (table) => `rows = ${JSON.stringify(table)}\nprint(rows[-1][-1])\n`,
  xlsx: (table) => workbook(table, "xlsx"),
  xls: (table) => workbook(table, "xls"),
  ods: (table) => workbook(table, "ods"),
  docx: wordDocument,
  pdf: pdfDocument,
  png: (...given) => picture("png", ...given),
  jpg: (...given) => picture("jpeg", ...given),
  jpeg: (...given) => picture("jpeg", ...given),
  zip: (table, randomInt) => zip({ [`${word(randomInt)}.csv`]: lines(table, ",") }),
  mp3: (_, randomInt) => silence(randomInt(200, 1200)),
};

export function canImitate(fileName: string): boolean {
  return Object.hasOwn(makers, endingOf(fileName));
}

/** A sound file of the same name and type. It is made at random, so no answer to the real one follows from it. */
export async function decoyOf(file: Attachment, golds: readonly string[]): Promise<Attachment> {
  const randomInt = seededBy(file);
  const isSafe = (cell: string): boolean => !golds.some((gold) => cell.includes(gold.trim().toLowerCase()));
  const cell = (isWord: boolean): string => {
    const text = isWord ? word(randomInt) : String(randomInt(100, 100_000));
    return isSafe(text) ? text : cell(isWord);
  };
  const width = randomInt(3, 7);
  // Fewer rows than any count that is probed.
  const table = Array.from({ length: randomInt(6, 20) }, (_, row) =>
    Array.from({ length: width }, (_, column) => cell(row === 0 || column === 0)),
  );
  const made = await (makers[endingOf(file.name)] ?? text)(table, randomInt);
  return { ...file, bytes: typeof made === "string" ? Buffer.from(made) : made };
}

function endingOf(fileName: string): string {
  return extname(fileName).slice(1).toLowerCase();
}

/** A file always gets the same decoy, so that a probe can go on after a stop. */
function seededBy({ bytes }: Attachment): RandomInt {
  let state = bytes;
  return (least, bound) => {
    const digest = createHash("sha256").update(state).digest();
    state = digest;
    return least + (digest.readUInt32BE() % (bound - least));
  };
}

function word(randomInt: RandomInt): string {
  const letter = (letters: string): string => letters.charAt(randomInt(0, letters.length));
  return Array.from({ length: randomInt(3, 5) }, () => letter("bdfgklmnprstvz") + letter("aeiou")).join("");
}

async function zip(files: Record<string, string>): Promise<Uint8Array> {
  const { zipSync } = await import("fflate");
  return zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)])));
}

async function workbook(table: Table, bookType: "xlsx" | "xls" | "ods"): Promise<Uint8Array> {
  const { utils, write } = await import("@e965/xlsx");
  const sheet = utils.aoa_to_sheet(table.map((row) => row.map((cell) => Number(cell) || cell)));
  return write(utils.book_new(sheet, "Sheet1"), { type: "buffer", bookType });
}

function wordDocument(table: Table): Promise<Uint8Array> {
  const type = "application/vnd.openxmlformats";
  const paragraphs = table.map((row) => `<w:p><w:r><w:t>${row.join(" ")}</w:t></w:r></w:p>`).join("");
  return zip({
    "[Content_Types].xml": `${XML_HEAD}<Types xmlns="${OOXML}/package/2006/content-types"><Default Extension="rels" ContentType="${type}-package.relationships+xml"/><Override PartName="/word/document.xml" ContentType="${type}-officedocument.wordprocessingml.document.main+xml"/></Types>`,
    "_rels/.rels": `${XML_HEAD}<Relationships xmlns="${OOXML}/package/2006/relationships"><Relationship Id="rId1" Type="${OOXML}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>`,
    "word/document.xml": `${XML_HEAD}<w:document xmlns:w="${OOXML}/wordprocessingml/2006/main"><w:body>${paragraphs}</w:body></w:document>`,
  });
}

/** Helvetica is part of the format, so this needs no font on the machine. */
function pdfDocument(table: Table): string {
  const text = `BT /F 11 Tf 16 TL 60 790 Td ${table.map((row) => `(${row.join("   ")}) '`).join(" ")} ET`;
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
    "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R /Resources << /Font << /F 5 0 R >> >> >>",
    `<< /Length ${text.length} >>\nstream\n${text}\nendstream`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
  ];
  let [body, places] = ["%PDF-1.4\n", "0000000000 65535 f \n"];
  for (const [at, object] of objects.entries()) {
    places += `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${at + 1} 0 obj\n${object}\nendobj\n`;
  }
  return `${body}xref\n0 6\n${places}trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n${body.length}\n%%EOF\n`;
}

/** A bar chart. */
async function picture(format: "png" | "jpeg", [, ...rows]: Table, randomInt: RandomInt): Promise<Uint8Array> {
  const { createCanvas } = await import("@napi-rs/canvas");
  const canvas = createCanvas(randomInt(700, 1100), rows.length * 32 + 40);
  const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "white", font: "18px sans-serif" });
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.fillStyle = `hsl(${randomInt(0, 360)}, 60%, 35%)`;
  for (const [at, [name = "", value]] of rows.entries()) {
    pen.fillText(name, 20, at * 32 + 38);
    pen.fillRect(140, at * 32 + 20, Number(value) / 200, 24);
  }
  return format === "png" ? canvas.encode("png") : canvas.encode("jpeg");
}

/** Some seconds of MPEG-1 Layer III frames, at 128 kbit/s and 44.1 kHz, that hold no sound. */
function silence(frames: number): Uint8Array {
  const frame = Buffer.alloc(417);
  frame.set([0xff, 0xfb, 0x90, 0xc0]);
  return Buffer.concat(Array(frames).fill(frame));
}
