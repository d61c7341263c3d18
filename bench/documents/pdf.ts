/**
 * How well PDFs are read, judged by data that is not ours.
 * Usage: npm run build && npx tsx bench/documents/pdf.ts tables|prose FOLDER...
 *
 * tables: FOLDER holds the ICDAR 2013 table competition's files (NAME.pdf beside NAME-str.xml), at any depth.
 * prose: FOLDER holds any PDFs. The judge is Poppler's pdftotext, which must be on PATH.
 */
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { pdfToMarkdown } from "../../src/documents/pdf/pdf.js";

const NUMERIC = /^[\d.,%$()-]*\d[\d.,%$()-]*$/;
const PROSE_PAGES = 5;
const MIN_BREAKS = 10;
const MAX_BROKEN_SHARE = 0.1;

const squeezed = (text: string): string => text.replace(/<\/?sup>|\s/g, "");

async function markdownOf(path: string, enough = Infinity): Promise<string> {
  return (await pdfToMarkdown({ bytes: readFileSync(path), name: basename(path) }, enough)).markdown;
}

function groundTruth(xml: string): string[][] {
  const entities: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'" };
  return xml.split("<region").flatMap((region) => {
    const rows = new Map<string, string[]>();
    for (const [, tag = "", content = ""] of region.matchAll(/<cell([^>]*)>.*?<content>(.*?)<\/content>/gs)) {
      const [row = "", column] = ["row", "col"].map((axis) => new RegExp(`start-${axis}=.(-?\\d+)`).exec(tag)?.[1]);
      const cells = rows.get(row) ?? [];
      cells[Number(column) + 1] = squeezed(content.replace(/&\w+;/g, (entity) => entities[entity] ?? entity));
      rows.set(row, cells);
    }
    return [...rows.values()].map((cells) => cells.filter(Boolean));
  });
}

/** A numeric row has two or more numbers. It is exact if one row of ours has just these, each in a cell of its own. */
async function tables(paths: string[]): Promise<void> {
  const numbersIn = (cells: string[]): string[] => cells.filter((cell) => NUMERIC.test(cell));
  const total = { rows: 0, exact: 0, whole: 0 };
  for (const path of paths) {
    const truth = path.replace(/\.pdf$/, "-str.xml");
    if (!existsSync(truth)) continue;
    const ours = (await markdownOf(path)).split("\n").map((line) => line.split("|").map(squeezed).filter(Boolean));
    const [numbers, wholes] = [ours.map(numbersIn), ours].map((rows) => new Set(rows.map((row) => row.join("|"))));
    const rows = groundTruth(readFileSync(truth, "utf8")).filter((row) => numbersIn(row).length > 1);
    const exact = rows.filter((row) => numbers?.has(numbersIn(row).join("|"))).length;
    if (exact < rows.length) console.log(`${basename(path)}: ${exact} of ${rows.length}`);
    total.rows += rows.length;
    total.exact += exact;
    total.whole += rows.filter((row) => wholes?.has(row.join("|"))).length;
  }
  const share = (count: number): string => `${count} (${((count / total.rows) * 100).toFixed(1)}%)`;
  console.log(
    `Of ${total.rows} numeric rows, ${share(total.exact)} are exact, and ${share(total.whole)} with their labels.`,
  );
}

const lettersOf = (text: string): string => text.normalize("NFKD").replace(/<\/?sup>|[^\p{Ll}\p{Lu}\p{Lo}|]/gu, "");

/** The letters on both sides of each line break in the middle of a sentence, as pdftotext reads the file. */
function lineBreaks(path: string): [string, string][] {
  const text = execFileSync("pdftotext", ["-q", "-l", String(PROSE_PAGES), path, "-"], { encoding: "utf8" });
  return [...text.matchAll(/^(.{30,}[\p{L},])\n(?=(\p{Ll}.{20,}))/gmu)].map(([, line = "", next = ""]) => [
    lettersOf(line).slice(-15),
    lettersOf(next).slice(0, 15),
  ]);
}

/** A file is disordered if something else comes between the two lines at over a tenth of those breaks. */
async function prose(paths: string[]): Promise<void> {
  const total = { files: 0, disordered: 0, breaks: 0, broken: 0 };
  for (const path of paths) {
    const text = lettersOf(await markdownOf(path, 60_000).catch(() => ""));
    const breaks = text ? lineBreaks(path).filter((sides) => sides.every((side) => text.includes(side))) : [];
    if (breaks.length < MIN_BREAKS) continue;
    const broken = breaks.filter((sides) => !text.includes(sides.join(""))).length;
    if (broken > 0) console.log(`${basename(path)}: ${broken} of ${breaks.length}`);
    total.files++;
    total.disordered += Number(broken > breaks.length * MAX_BROKEN_SHARE);
    total.breaks += breaks.length;
    total.broken += broken;
  }
  console.log(`${total.disordered} of ${total.files} files with prose are disordered.`);
  console.log(`A sentence is split at ${total.broken} of ${total.breaks} line breaks.`);
}

const [kind, ...folders] = process.argv.slice(2);
const files = folders.flatMap((folder) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".pdf"))
    .map((name) => join(folder, name)),
);
if (files.length === 0 || (kind !== "tables" && kind !== "prose")) {
  console.error("Usage: npx tsx bench/documents/pdf.ts tables|prose FOLDER... (folders that hold PDFs)");
  process.exit(2);
}
// pdf.js leaves promises rejected that nobody awaits.
process.on("unhandledRejection", () => {});
await (kind === "tables" ? tables(files) : prose(files));
