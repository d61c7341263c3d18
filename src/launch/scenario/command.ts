import { UsageError } from "../../core/contract/errors.js";
import { packagePath } from "../../core/process/package.js";

const piece = /([ \t\r\n]+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^ \t\r\n'"\\]+)|(.)/gs;

/**
 * Splits a `cmd` as Python's `shlex.split` does, which is what the tutorial's runner uses: quotes and backslashes
 * work, and `$`, `*`, `#`, `;` and `|` are plain characters. Shell parsers on npm give all of those a meaning.
 */
export function splitCommand(command: string): string[] {
  const words: string[] = [];
  let inWord = false;
  for (const [, space, single, double, escaped, plain, stray] of command.matchAll(piece)) {
    if (stray === "\\") throw new UsageError("a cmd ends in a backslash.");
    if (stray) throw new UsageError(`a cmd opens a ${stray} quote and does not close it.`);
    if (!space) words.push((inWord ? words.pop() : "") + (single ?? escaped ?? plain ?? unescaped(double)));
    inWord = !space;
  }
  return words;
}

function unescaped(quoted = ""): string {
  return quoted.replace(/\\(["\\])/g, "$1");
}

/** `gaia`, by itself or through npx, is this very program, wherever the scenario is run. */
export function withOwnProgram(command: string[]): string[] {
  const at = command.findIndex((word, index) => !(index === 0 ? word === "npx" : /^--no(-install)?$/.test(word)));
  return command[at] === "gaia" ? ["node", packagePath("bin/gaia.js"), ...command.slice(at + 1)] : command;
}

/** Whether the command is `gaia green` or `gaia purple`, and leaves these flags to the environment. */
export function runsOurs(command: string[], service: "green" | "purple", ...flags: string[]): boolean {
  const isOurs = command.some((word, at) => /(^|[/\\])gaia(\.js)?$/.test(word) && command[at + 1] === service);
  return isOurs && !command.some((word) => flags.includes(word.replace(/=.*/s, "")));
}
