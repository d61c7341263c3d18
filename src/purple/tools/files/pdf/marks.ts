/** Stands after the text of a page that also shows something else. */
export function pictureMark(page: number): string {
  return `[This page has a picture or drawing. To see it, use read_file with page=${page} and look="your question".]`;
}
