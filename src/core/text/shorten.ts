/** On one line, with one space between its words. */
export function singleSpaced(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

export function clipped(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : `${text.slice(0, Math.max(maxChars - 1, 0)).toWellFormed()}…`;
}
