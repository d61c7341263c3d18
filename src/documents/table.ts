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

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
