/** One row of a markdown table, on one line whatever its cells hold. */
export function tableRow(cells: readonly string[]): string {
  return `| ${cells.map(cellText).join(" | ")} |`;
}

function cellText(text: string): string {
  return /[|\r\n]/.test(text)
    ? text
        .trim()
        .replaceAll("|", "\\|")
        .replace(/\r\n?|\n/g, "<br>")
    : text;
}

export function tableHead(cells: readonly string[]): string {
  return `${tableRow(cells)}\n|${"---|".repeat(cells.length)}`;
}

/** The first row is the head. Short rows are padded. */
export function markdownTable(rows: readonly (readonly string[])[]): string {
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  const padded = rows.map((row) => (row.length < width ? [...row, ...Array(width - row.length).fill("")] : row));
  return padded.map((row, index) => (index === 0 ? tableHead(row) : tableRow(row))).join("\n");
}

const LIST_MARK = /^(?:[•◦▪●■·*†‡§–-]{1,3}|\((?:\d{1,2}|[a-z]|[ivx]{1,4})\)|(?:[a-z]|[ivx]{1,4}|\d{1,2})\))$/;
const MIN_LIST_CHARS = 60;

/** Writers set bullets and footnotes as tables of a mark and a sentence. Gives such rows as lines, and any others not. */
export function listIn(rows: readonly (readonly string[])[]): string | undefined {
  const items = rows.map((row) => row.filter(Boolean)).filter((cells) => cells.length > 0);
  const isItem = ([mark = "", ...rest]: string[]): boolean =>
    rest.length === 1 && LIST_MARK.test(mark.replace(/<\/?sup>|\\/g, ""));
  const isList =
    items.every((cells, at) => isItem(cells) || (at > 0 && cells.length === 1)) &&
    items.some(([, text = ""]) => text.length >= MIN_LIST_CHARS);
  return isList ? items.map((cells) => cells.join(" ")).join("\n") : undefined;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
