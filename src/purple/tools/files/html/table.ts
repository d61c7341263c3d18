import { children, descendants, type Element, isElement } from "../markup.js";
import { markdownTable } from "../table.js";

const widestSpan = 100;
/** A longer text that spans columns is a note, and is given once. */
const longestRepeated = 60;

/** A table of data, with a spanning cell repeated in each place that it covers. Null for a table that is only layout. */
export function tableMarkdown(table: Element, render: (cell: Element) => string): string | null {
  const rows = rowsOf(table).map((row) => children(row, "td", "th"));
  if (isLayout(table, rows)) return null;
  const grid: string[][] = rows.map(() => []);
  for (const [top, cells] of rows.entries()) {
    let left = 0;
    for (const cell of cells) {
      while (grid[top]?.[left] !== undefined) left++;
      const text = render(cell).replace(/\n+/g, "\n");
      const width = span(cell.attribs.colspan, widestSpan);
      const height = cell.attribs.rowspan === "0" ? rows.length : span(cell.attribs.rowspan, rows.length);
      const once = text.length > longestRepeated || (cells.length === 1 && left === 0);
      for (const row of grid.slice(top, top + height)) {
        for (let offset = 0; offset < width; offset++) row[left + offset] = offset > 0 && once ? "" : text;
      }
      left += width;
    }
  }
  const filled = grid.map((row) => Array.from(row, (text) => text ?? "")).filter((row) => row.some(Boolean));
  return [...children(table, "caption").map(render), markdownTable(filled)].join("\n\n");
}

function rowsOf(parent: Element): Element[] {
  return children(parent).flatMap((child) =>
    child.name === "tr" ? [child] : child.name === "table" ? [] : rowsOf(child),
  );
}

function span(text: string | undefined, most: number): number {
  return Math.min(Math.max(Number.parseInt(text ?? "", 10) || 1, 1), most);
}

function isLayout(table: Element, rows: Element[][]): boolean {
  if (table.attribs.role === "presentation" || rows.every((cells) => cells.length < 2) || isInDataCell(table))
    return true;
  return !hasHeads(rows.flat()) && descendants(table, "table", "h1", "h2", "h3", "pre").length > 0;
}

function hasHeads(cells: Element[]): boolean {
  return cells.some(({ name }) => name === "th");
}

/** Markdown has no table within a table, so the inner one becomes lines of the outer one's cell. */
function isInDataCell(table: Element): boolean {
  let outer = table.parent;
  while (outer && isElement(outer) && outer.name !== "table") outer = outer.parent;
  if (!outer || !isElement(outer) || outer.attribs.role === "presentation") return false;
  const rows = rowsOf(outer).map((row) => children(row, "td", "th"));
  return hasHeads(rows.flat()) && rows.some((cells) => cells.length > 1);
}
