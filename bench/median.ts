/** The middle item, or the upper of the two middle ones. */
export function medianBy<T>(items: T[], measureOf: (item: T) => number): T | undefined {
  return items.toSorted((a, b) => measureOf(a) - measureOf(b))[items.length >> 1];
}

export function median(values: number[]): number {
  return medianBy(values, (value) => value) ?? Number.NaN;
}
