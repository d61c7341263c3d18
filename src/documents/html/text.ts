/** Stands for a space that must outlive the collapsing of white space: a list's indent, or one in code. */
export const HARD_SPACE = "\uFDD0";
/** Stands for a space that counts only at the start of a line, as in a poem. */
export const INDENT = "\uFDD1";

export function tidy(text: string): string {
  const indented = text.includes(INDENT) ? text.replace(/[ \uFDD1]+/g, keptIndent) : text;
  return indented
    .replace(/ {2,}/g, " ")
    .replace(/ \n ?|\n /g, "\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

function keptIndent(run: string, at: number, text: string): string {
  const startsLine = (text[at - 1] ?? "\n") === "\n" && (text[at + run.length] ?? "\n") !== "\n";
  return startsLine ? run : " ";
}

/** For a place where an indent means nothing, such as a cell or a heading. */
export function unindented(text: string): string {
  return tidy(text.replaceAll(INDENT, " "));
}

export function block(text: string): string {
  return `\n\n${text}\n\n`;
}

/** The marks go inside the white space, and never around nothing or around several paragraphs. */
export function wrap(text: string, open: string, close: string = open): string {
  const start = text.search(/[^\s\uFDD1]/);
  const core = text.slice(start).trimEnd();
  if (start < 0 || core.includes("\n\n")) return text;
  return text.slice(0, start) + open + core + close + text.slice(start + core.length);
}
