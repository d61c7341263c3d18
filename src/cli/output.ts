import type { OnProgress } from "../core/contract/progress.js";
import { terminalText } from "../core/text/terminal-text.js";

/** A command's result, on stdout. */
export function print(text: string): void {
  process.stdout.write(`${terminalText(text)}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

/** Anything else that a person should see, on stderr. */
export function say(text: string): void {
  process.stderr.write(`${terminalText(text)}\n`);
}

/** Shows set-up work: one line that updates on a terminal, and a line per tenth elsewhere. */
export function showProgress(): OnProgress {
  let shown = "";
  return (progress) => {
    if (progress.type === "notice") return say(progress.text);
    const live = process.stderr.isTTY;
    const percent = Math.floor((100 * progress.done) / Math.max(progress.total, 1));
    const state = `${progress.label} ${live ? percent : Math.floor(percent / 10)}`;
    if (state === shown) return;
    shown = state;
    const line = terminalText(`${progress.label}: ${percent}% of ${Math.ceil(progress.total / 1e6)} MB`);
    process.stderr.write(live ? `\r\x1b[K${line}${percent >= 100 ? "\n" : ""}` : `${line}\n`);
  };
}
