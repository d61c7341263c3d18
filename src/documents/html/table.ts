import { type Element, isTag } from "domhandler";
import { listIn, markdownTable } from "../table.js";
import { ancestors, children, descendants, textOf } from "./dom.js";
import { labelOf } from "./links.js";
import { colourName, type StyleOf } from "./styles.js";

const MAX_COLSPAN = 100;
/** A longer text that spans columns is a note, and is given once. */
const MAX_REPEATED_CHARS = 60;
const MAX_HEAD_ROWS = 5;

/** The cell that covers each place. A spanning cell stands in several. */
type Grid = (Element | undefined)[][];

const MIN_STRIPED_ROWS = 4;
const BOOTSTRAP_FILLS: Record<string, string> = { success: "green", danger: "red", warning: "yellow", info: "blue" };

/** A table of data, with a spanning cell repeated in each place that it covers. Null for a table that is only layout. */
export function tableMarkdown(table: Element, render: (cell: Element) => string, styleOf: StyleOf): string | null {
  if (isLayout(table)) return null;
  const rows = sectionsOf(table).flat();
  const grid = sectionsOf(table).flatMap(gridOf);
  const headRows = countHeadRows(rows);
  const colours = cellColours(rows.slice(headRows), styleOf);
  const texts = new Map<Element | undefined, string>();
  for (const cell of rows.flatMap(cellsOf)) {
    const text = render(cell).replace(/\n+/g, "\n") || cell.attribs["data-marker"] || labelOf(cell);
    texts.set(cell, colours.has(cell) ? `${text} ${colours.get(cell)}`.trim() : text);
  }
  const cells = grid.map((row, at) => rowTexts(row, texts, at < headRows));
  const list = headRows === 0 && listIn(cells);
  if (list) return list;
  const lines = withSignsJoined(cells).map((line, at) => {
    const colour = rows[at] && colours.get(rows[at]);
    return colour && line.some(Boolean) ? line.with(-1, `${line.at(-1)} ${colour}`.trim()) : line;
  });
  const firstNames = grid.slice(0, headRows).findIndex((row) => new Set(row).size > 1);
  const titleRows = Math.max(firstNames, 0);
  const titleOf = ([text]: string[]): string => (text ? `**${text.replace(/\*\*|\n/g, " ").trim()}**\n` : "");
  const titles = lines.slice(0, titleRows).map(titleOf);
  const all = [mergedHead(lines.slice(titleRows, headRows)), ...lines.slice(headRows)];
  const markdown = titles.join("") + markdownTable(all.filter((row) => row.some(Boolean)));
  return [...children(table, "caption").map(render), markdown].join("\n\n");
}

/** A filing gives a column each to dollar signs, closing brackets and gaps, which parts its values from their years. */
function withSignsJoined(rows: string[][]): string[][] {
  const isBefore = (text = ""): boolean => /^\p{Sc}$/u.test(text);
  const isAfter = (text = ""): boolean => /^[)%]{1,2}$/.test(text);
  const isSigned = (row: string[]): boolean =>
    row.some((text, at) => /^[(\d][\d,.]*\)?$/.test(text) && (isBefore(row[at - 1]) || isAfter(row[at + 1])));
  if (!rows.some(isSigned)) return rows;
  const width = Math.max(...rows.map((row) => row.length));
  const joins = ([left = "", right = ""]: string[]): boolean =>
    !right || left === right || isBefore(left) || isAfter(right);
  const joined = rows.map((row) => [row[0] ?? ""]);
  for (let at = 1; at < width; at++) {
    const pairs = rows.map((row, top) => [joined[top]?.at(-1) ?? "", row[at] ?? ""]);
    const isEmpty = pairs.every(([, right]) => !right);
    const hasSign = pairs.some(([left, right]) => isBefore(left) || isAfter(right));
    const isOneColumn = isEmpty || (hasSign && pairs.every((pair) => !pair[0] || joins(pair)));
    for (const [top, [left = "", right = ""]] of pairs.entries()) {
      if (isOneColumn) joined[top]?.splice(-1, 1, left === right ? left : left + right);
      else joined[top]?.push(right);
    }
  }
  return joined;
}

function sectionsOf(table: Element): Element[][] {
  return ["thead", "tbody", "tfoot"].flatMap((name) => children(table, name)).map((part) => children(part, "tr"));
}

function cellsOf(row: Element): Element[] {
  return children(row, "td", "th");
}

/** A rowspan ends with its section. */
function gridOf(rows: Element[]): Grid {
  const grid: Grid = rows.map(() => []);
  for (const [top, row] of rows.entries()) {
    let left = 0;
    for (const cell of cellsOf(row)) {
      while (grid[top]?.[left]) left++;
      const width = span(cell.attribs.colspan, MAX_COLSPAN);
      const height = cell.attribs.rowspan === "0" ? rows.length : span(cell.attribs.rowspan, rows.length);
      for (const covered of grid.slice(top, top + height)) {
        for (let offset = 0; offset < width; offset++) covered[left + offset] = cell;
      }
      left += width;
    }
  }
  return grid;
}

function span(text: string | undefined, limit: number): number {
  return Math.min(Math.max(Number.parseInt(text ?? "", 10) || 1, 1), limit);
}

function rowTexts(row: Grid[number], texts: Map<Element | undefined, string>, isHead: boolean): string[] {
  return Array.from(row, (cell, at) => {
    const text = texts.get(cell) ?? "";
    if (at === 0 || row[at - 1] !== cell) return text;
    const isLong = isHead ? textOf(cell).trim().length > MAX_REPEATED_CHARS * 2 : text.length > MAX_REPEATED_CHARS;
    return isLong || (row[0] === cell && row.at(-1) === cell) ? "" : text;
  });
}

/** The leading rows that name columns. One that spans the table under them starts a group of the body instead. */
function countHeadRows(rows: Element[]): number {
  const isHeading = (cell: Element): boolean => cell.name === "th" || !textOf(cell).trim();
  const isHead = (row: Element): boolean =>
    ancestors(row)[0]?.name === "thead" || (cellsOf(row).every(isHeading) && children(row, "th").length > 0);
  const firstNames = rows.findIndex((row) => cellsOf(row).length > 1);
  const startsGroup = (row: Element, at: number): boolean =>
    at > firstNames && cellsOf(row).length === 1 && cellsOf(row)[0]?.attribs.colspan !== undefined;
  const count = rows.findIndex((row, at) => !isHead(row) || startsGroup(row, at));
  if (count <= 0 || count > MAX_HEAD_ROWS) return 0;
  return count > firstNames ? count : 1;
}

/** Markdown has one head row, so each column gets all of its names: `Peak position / NOR`. */
function mergedHead(rows: string[][]): string[] {
  const width = Math.max(0, ...rows.map((row) => row.length));
  return Array.from({ length: width }, (_, at) => [...new Set(rows.map((row) => row[at]))].filter(Boolean).join(" / "));
}

function isLayout(table: Element): boolean {
  const outer = ancestors(table).find(({ name }) => name === "table");
  // Markdown has no table within a table, so the inner one becomes lines of the outer one's cell.
  if (!hasColumns(table) || (outer && hasColumns(outer) && hasHeadings(outer))) return true;
  return !hasHeadings(table) && descendants(table, "table", "h1", "h2", "h3", "pre").length > 0;
}

function hasColumns(table: Element): boolean {
  const rows = sectionsOf(table).flat();
  return table.attribs.role !== "presentation" && rows.some((row) => cellsOf(row).length > 1);
}

function hasHeadings(table: Element): boolean {
  return sectionsOf(table).some((rows) => rows.some((row) => children(row, "th").length > 0));
}

/**
 * A note for each row and cell whose colour sets it apart, such as `[row fill yellow #FAEB86]`. A colour that all
 * have, and stripes, are decoration.
 */
function cellColours(rows: Element[], styleOf: StyleOf): Map<Element, string> {
  const fillOf = (element: Element): string | undefined =>
    colourName(styleOf(element).background ?? element.attribs.bgcolor) ?? classFill(element);
  const notes = new Map<Element, string>();
  if (!rows.some((row) => isColoured(row, styleOf))) return notes;
  const rowFills = rows.map((row) => {
    const fills = new Set(cellsOf(row).map((cell) => fillOf(cell) ?? fillOf(row)));
    return fills.size > 1 ? fillOf(row) : cellsOf(row).length > 1 ? [...fills][0] : fillOf(row);
  });
  const isDecoration = isStriped(rowFills);
  const inks = new Map(rows.flatMap(cellsOf).map((cell) => [cell, inkOf(cell, styleOf)]));
  const inksDiffer = new Set(inks.values()).size > 1;
  for (const [at, row] of rows.entries()) {
    if (rowFills[at] && !isDecoration) notes.set(row, `[row fill ${rowFills[at]}]`);
    for (const cell of cellsOf(row)) {
      const [fill, ink] = [fillOf(cell), inks.get(cell)];
      const parts = [fill && fill !== rowFills[at] && `fill ${fill}`, ink && inksDiffer && `text ${ink}`];
      if (parts.some(Boolean)) notes.set(cell, `[${parts.filter(Boolean).join(", ")}]`);
    }
  }
  return notes;
}

/** A linked style sheet is not fetched, but some classes name their colour. */
function classFill({ name, attribs }: Element): string | undefined {
  if (!attribs.class || !/^t[rdh]$/.test(name)) return undefined;
  const [, state = "", colour] =
    /(?:^|\s)(?:(?:table|bg)-(success|danger|warning|info)|(?:bg-?)?(red|green|blue|yellow|orange|gold|silver|bronze|pink))(?:[-\s]|$)/.exec(
      attribs.class,
    ) ?? [];
  return colour ?? BOOTSTRAP_FILLS[state];
}

function isColoured(element: Element, styleOf: StyleOf): boolean {
  const [style, { bgcolor, color }] = [styleOf(element), element.attribs];
  if (style.background || style.color || bgcolor || color || classFill(element)) return true;
  return element.children.some((node) => isTag(node) && isColoured(node, styleOf));
}

/** Only pale or gray fills make stripes. A winner in every other row is marked more boldly. */
function isStriped(fills: (string | undefined)[]): boolean {
  if (fills.length > 1 && new Set(fills).size === 1) return true;
  const isPale = (fill: string | undefined): boolean => !fill || /gr[ae]y|#([EF].){3}/.test(fill);
  return fills.length >= MIN_STRIPED_ROWS && fills.every((fill, at) => fill === fills[at % 2] && isPale(fill));
}

/** The colour of a cell's whole text, unless it is black, gray or a link's. */
function inkOf(element: Element, styleOf: StyleOf): string | undefined {
  const [only, second] = children(element);
  const wrapsAll = only && !second && only.name !== "a" && textOf(only).trim() === textOf(element).trim();
  const ink = (wrapsAll && inkOf(only, styleOf)) || colourName(styleOf(element).color ?? element.attribs.color);
  return ink && !/black|gr[ae]y|^dark /.test(ink) ? ink : undefined;
}
