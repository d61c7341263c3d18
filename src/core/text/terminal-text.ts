import { stripVTControlCharacters } from "node:util";

/** Text from agents and pages must not drive the terminal: no escapes, controls or direction overrides survive. */
export function terminalText(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "");
}

/** One safe line of at most `width` characters. */
export function oneLine(text: string, width: number): string {
  const line = terminalText(text.slice(0, width * 8))
    .replace(/\s+/g, " ")
    .trim();
  return line.length > width ? `${line.slice(0, width - 1).toWellFormed()}…` : line;
}
