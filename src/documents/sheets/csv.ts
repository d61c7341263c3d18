import Papa from "papaparse";
import { counted, markdownTable } from "../table.js";

const SEPARATORS: Record<string, string> = { "\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars" };

/** Values stay as they are written: whether 1.234 is a thousand, or 01/02 is in January, is left to the reader. */
export function csvToMarkdown(whole: string): string {
  const stated = /^"?sep=(.)"?.*\n/i.exec(whole);
  const text = whole.slice(stated?.[0].length ?? 0);
  const delimiter = stated?.[1] ?? likeliestSeparator(text);
  const { rows, broken } = parse(text, delimiter);
  if (broken) return `[This is not valid CSV: ${broken}. Here it is as text.]\n\n${text}`;
  const width = usualWidth(rows);
  if (width < 2) return text;
  const top = rows.findIndex((row) => row.length > width / 2);
  const titles = rows.slice(0, top).map((row) => `${row.join(`${delimiter} `)}\n\n`);
  const size = `${counted(rows.length - top - 1, "row")} below the first`;
  const summary = `${size}, separated by ${SEPARATORS[delimiter] ?? `"${delimiter}"`}.`;
  return `${titles.join("")}${summary}\n\n${markdownTable(rows.slice(top))}`;
}

function parse(text: string, delimiter: string, preview = 0): { rows: string[][]; broken?: string } {
  // Some writers put a space after the separator, which hides the quote that follows it.
  const [, ...laterNames] = (text.split("\n", 1)[0] ?? "").split(delimiter);
  const isSpaced = laterNames.length > 0 && laterNames.every((name) => name.startsWith(" "));
  const tight = isSpaced ? text.replaceAll(`${delimiter} "`, `${delimiter}"`) : text;
  const options = { delimiter, newline: "\n", skipEmptyLines: "greedy", preview } as const;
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
  const counts = new Map<number, number>();
  for (const { length } of rows) if (length > 1) counts.set(length, (counts.get(length) ?? 0) + 1);
  const [width, count] = [...counts].sort((a, b) => b[1] - a[1])[0] ?? [1, 0];
  return count * 5 >= rows.length ? width : 1;
}
