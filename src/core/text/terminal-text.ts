import { stripVTControlCharacters } from "node:util";
import { clipped, singleSpaced } from "./shorten.js";

/** An escape that carries text, such as a window's title. Node's own function leaves the words after a space. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: escapes are made of them.
const STRING_ESCAPE = /\x1b[\]PX^_][^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)/g;

/** Text from agents and pages must not drive the terminal: no escapes, controls or direction overrides survive. */
export function terminalText(text: string): string {
  return stripVTControlCharacters(text.replace(STRING_ESCAPE, "")).replace(
    /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
    "",
  );
}

/** One safe line of at most `width` characters. */
export function oneLine(text: string, width: number): string {
  return clipped(singleSpaced(terminalText(text.slice(0, width * 8))), width);
}

/** For a command that a person may paste into a shell. */
export function shellWord(word: string): string {
  return /^[\w./:,@%+=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
