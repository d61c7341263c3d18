export interface Page {
  start: number;
  end: number;
  /** The head of the table that the page starts in, so that its columns keep their names. */
  lead: string;
}

/** Pages of at most `size` characters, lead included. More text at the end never moves an earlier page's bounds. */
export function splitPages(text: string, size: number): Page[] {
  const pages: Page[] = [];
  const headAt = tableHeads(text);
  for (let start = 0; start < text.length; ) {
    const head = headAt(start);
    const lead = head.length < size / 3 ? head : "";
    const end = breakBefore(text, start, start + size - lead.length);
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
    /^\| Row \| [A-Z]+ \|.*\n\|[-| :]+\n(?:\| \d+ \|[ |]*[^ |\n][^|\n]*[ |]*\n){0,3}\|.*\n|^\|.*\n\| ?:?-[-| :]+\n/gm;
  const tableEnd = /\n(?!\|)|$/g;
  const tables: { head: string; from: number; to: number }[] = [];
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const from = pattern.lastIndex;
    tableEnd.lastIndex = from - 1;
    pattern.lastIndex = tableEnd.exec(text)?.index ?? text.length;
    tables.push({ head: match[0], from, to: pattern.lastIndex });
  }
  return (offset) => tables.findLast(({ from, to }) => from <= offset && offset < to)?.head ?? "";
}
