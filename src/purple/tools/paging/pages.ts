import { LATER_PART } from "../../../documents/source.js";

export interface Page {
  start: number;
  end: number;
  /** The head of the table that the page starts in, so that its columns keep their names. */
  lead: string;
}

const MAX_EXTRA_HEAD_ROWS = 3;
const YEAR = /\b(19|20)\d\d\b/;

export function mainEnd(text: string): number {
  return text.indexOf(`\n${LATER_PART}\n`) + 1 || text.length;
}

/** Pages of at most `size` characters, lead included. More text at the end never moves an earlier page's bounds. */
export function splitPages(text: string, size: number): Page[] {
  const pages: Page[] = [];
  const headAt = tableHeads(text);
  const later = mainEnd(text);
  for (let start = 0; start < text.length; ) {
    const head = headAt(start);
    const lead = head.length < size / 3 ? head : "";
    const limit = start + size - lead.length;
    const end = start < later && later <= limit ? later : breakBefore(text, start, limit);
    pages.push({ start, end, lead });
    start = end;
  }
  return pages;
}

function breakBefore(text: string, start: number, limit: number): number {
  if (limit >= text.length) return text.length;
  const window = text.slice(start, limit);
  const at = [window.lastIndexOf("\n"), window.lastIndexOf(" ")].find((index) => index > window.length / 2);
  if (at !== undefined) return start + at + 1;
  return window.length > 1 && /[\ud800-\udbff]$/.test(window) ? limit - 1 : limit;
}

/** Gives, for the offset of a table's row, the lines that name the table's columns; elsewhere nothing. */
export function tableHeads(text: string): (offset: number) => string {
  // A sheet's head is only letters, so its titles and its first fuller row, which names the columns, go with it.
  const pattern =
    /^\| Row \| [A-Z]+ \|.*\n\|[-| :]+\n(?:\| \d+ \|[ |]*[^ |\n][^|\n]*(?:\|[ |]*)?\n){0,3}\|.*\n|^(?:\*\*.+\n(?<=\*\*\n)){0,4}\|.*\n\| ?:?-[-| :]+\n/gm;
  const tableEnd = /\n(?!\|)|$/g;
  const tables: { head: string; from: number; to: number }[] = [];
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const from = headEnd(text, match[0], pattern.lastIndex);
    tableEnd.lastIndex = from - 1;
    pattern.lastIndex = tableEnd.exec(text)?.index ?? text.length;
    tables.push({ head: text.slice(match.index, from), from, to: pattern.lastIndex });
  }
  return (offset) => tables.findLast(({ from, to }) => from <= offset && offset < to)?.head ?? "";
}

/** Markdown has one head row. Where it has names that span columns, the rows of words under it name them too. */
function headEnd(text: string, head: string, start: number): number {
  const isSheet = head.startsWith("| Row | ");
  const cellsOf = (row = ""): string[] =>
    row
      .split(/(?<!\\)\|/)
      .slice(isSheet ? 2 : 1, -1)
      .map((cell) => cell.trim());
  let names = cellsOf(head.split("\n").at(isSheet ? -2 : -3));
  let end = start;
  for (let extra = 0; extra < MAX_EXTRA_HEAD_ROWS && text[end] === "|"; extra++) {
    const rowEnd = text.indexOf("\n", end) + 1;
    const cells = cellsOf(text.slice(end, rowEnd));
    const splitsSpan = names.some((name, at) => at > 1 && (!name || name === names[at - 1]) && cells[at]);
    const holdsValues = cells.some((cell) => /^\W*\d[\d\W]*$/.test(cell) && !/^\**(19|20)\d\d\**$/.test(cell));
    const namesYears = cells.filter((cell) => YEAR.test(cell)).length > 1 && !names.some((name) => YEAR.test(name));
    if (!(splitsSpan || (namesYears && !isSheet && !names[0])) || holdsValues) break;
    [names, end] = [cells, rowEnd];
  }
  return end;
}
