/** Rows count from 1 and columns from 0. */
export interface Range {
  top: number;
  bottom: number;
  left: number;
  right: number;
}

export function columnName(column: number): string {
  return (column >= 26 ? columnName(Math.floor(column / 26) - 1) : "") + String.fromCharCode(65 + (column % 26));
}

export function columnRange(from: number, to: number): string {
  return from === to ? columnName(from) : `${columnName(from)}:${columnName(to)}`;
}

/** The column of an address such as `AB12`. */
export function columnOf(address: string): number {
  let column = 0;
  for (let at = 0; address.charCodeAt(at) >= 65; at++) column = column * 26 + (address.charCodeAt(at) & 31);
  return column - 1;
}

/** As addresses such as `A1:C9`. A range joins the one above it when they span the same columns. */
export function mergedRanges(ranges: Range[]): string[] {
  const merged: Range[] = [];
  const latest = new Map<string, Range>();
  for (const range of ranges) {
    const columns = `${range.left}:${range.right}`;
    const above = latest.get(columns);
    if (above?.bottom === range.top - 1) above.bottom = range.bottom;
    else {
      const copy = { ...range };
      latest.set(columns, copy);
      merged.push(copy);
    }
  }
  return merged.map(({ top, bottom, left, right }) => {
    const corner = columnName(left) + top;
    return top === bottom && left === right ? corner : `${corner}:${columnName(right)}${bottom}`;
  });
}
