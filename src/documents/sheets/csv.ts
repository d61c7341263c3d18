import Papa from "papaparse";
import { frequencies } from "../sequences.js";
import { counted, markdownTable } from "../table.js";

const SEPARATORS: Record<string, string> = { "\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars" };

/** Values stay as they are written: whether 1.234 is a thousand, or 01/02 is in January, is left to the reader. */
export function csvToMarkdown(whole: string): string {
  const stated = /^"?sep=(.)"?.*\n/i.exec(whole);
  const text = whole.slice(stated?.[0].length ?? 0);
  const delimiter = stated?.[1] ?? likeliestSeparator(text);
  const { rows, broken } = parse(text, delimiter);
  if (broken) return `[This is not valid CSV: ${broken}. Here it is as text.]\n\n${text}`;
  const tables = stackedTables(rows).map((table) => table.filter((row) => row.length > 0));
  if (usualWidth(tables.flat()) < 2 || isProse(text, delimiter)) return text;
  const heading = (at: number): string => (tables.length > 1 ? `## Table ${at + 1}\n\n` : "");
  return tables.map((table, at) => heading(at) + tableMarkdown(table, delimiter)).join("\n\n");
}

function tableMarkdown(rows: string[][], delimiter: string): string {
  const width = usualWidth(rows);
  const top = rows.findIndex((row) => row.length > width / 2);
  const titles = rows.slice(0, top).map((row) => `${row.join(`${delimiter} `)}\n\n`);
  const size = `${counted(rows.length - top - 1, "row")} below the first`;
  const summary = `${size}, separated by ${SEPARATORS[delimiter] ?? `"${delimiter}"`}.`;
  return `${titles.join("")}${summary}\n\n${markdownTable(rows.slice(top))}`;
}

/** Sentences have commas too, but unevenly many, and each with a space after it. */
function isProse(text: string, delimiter: string): boolean {
  const lines = text
    .slice(0, 1 << 16)
    .split("\n")
    .filter(Boolean);
  const isSentence = (line: string): boolean => /[\p{L})][.?!]$/u.test(line.trimEnd()) && !/,\S/.test(line);
  const widths = new Set(lines.map((line) => line.split(",").length));
  return delimiter === "," && widths.size > 1 && lines.filter(isSentence).length > lines.length * 0.8;
}

/** A new table starts with a row of names after an empty line or a title, and takes those titles with it. */
function stackedTables(rows: string[][]): string[][][] {
  const hasValue = (row: string[]): boolean =>
    row.some((cell) => /^\W*\d[\d\W]*$/.test(cell) && !/^(19|20)\d\d$/.test(cell));
  const tables: string[][][] = [];
  let [start, lastFull, fullRows] = [0, -1, 0];
  for (const [at, row] of rows.entries()) {
    if (row.length < 2) continue;
    if (fullRows > 1 && at > lastFull + 1 && !hasValue(row) && (rows[at + 1]?.length ?? 0) > 1) {
      const [last = [], next = [], gap] = [rows[lastFull], rows[at + 1], rows.slice(lastFull + 1, at)];
      const empty = gap.findIndex((line) => line.length === 0);
      const isTitled = empty >= 0 && gap.at(-1)?.length === 1;
      if (hasValue(next) || (empty >= 0 && (isTitled || (row.length !== last.length && row.length === next.length)))) {
        const end = lastFull + 1 + Math.max(empty, 0);
        tables.push(rows.slice(start, end));
        [start, fullRows] = [end, 0];
      }
    }
    [lastFull, fullRows] = [at, fullRows + 1];
  }
  return [...tables, rows.slice(start)];
}

function parse(text: string, delimiter: string): { rows: string[][]; broken?: string } {
  // Some writers put a space after the separator, which hides the quote that follows it.
  const [, ...laterNames] = (text.split("\n", 1)[0] ?? "").split(delimiter);
  const isSpaced = laterNames.length > 0 && laterNames.every((name) => name.startsWith(" "));
  const tight = isSpaced ? text.replaceAll(`${delimiter} "`, `${delimiter}"`) : text;
  const options = { delimiter, newline: "\n" } as const;
  let { data, errors } = Papa.parse<string[]>(tight, options);
  // Tab-separated files often have no quoting at all, so that a quote is just a character.
  if (errors.length > 0 && delimiter === "\t")
    ({ data, errors } = Papa.parse<string[]>(text, { ...options, fastMode: true }));
  const error = errors[0];
  const line = tight.slice(0, error?.index ?? 0).split("\n").length;
  return { rows: data.map(trimmed), broken: error && `a quote on line ${line} is not closed properly` };
}

function trimmed(row: string[]): string[] {
  const cells = row.map((cell) => cell.trim());
  return cells.slice(0, cells.findLastIndex(Boolean) + 1);
}

/** The one that splits the most lines, and splits them most evenly. Commas lose a tie: they are also decimal marks. */
function likeliestSeparator(text: string): string {
  const sample = text.slice(0, 1 << 16);
  const scored = Object.keys(SEPARATORS).map((delimiter) => {
    const { data } = Papa.parse<string[]>(sample, { delimiter, newline: "\n", skipEmptyLines: true, preview: 200 });
    const width = usualWidth(data);
    return { delimiter, score: width < 2 ? 0 : data.filter((row) => row.length === width).length };
  });
  return scored.reduce((best, next) => (next.score > best.score ? next : best)).delimiter;
}

/** The commonest width above one, unless nearly every row has a single cell. */
function usualWidth(rows: string[][]): number {
  const [[width, count] = [1, 0]] = frequencies(rows.map((row) => row.length).filter((length) => length > 1));
  return count * 5 >= rows.length ? width : 1;
}
