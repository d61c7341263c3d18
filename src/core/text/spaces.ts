/** On one line, with one space between its words. */
export function singleSpaced(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
