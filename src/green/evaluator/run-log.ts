import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "es-toolkit";
import type { LogSink } from "../../core/log.js";
import { batched } from "../../core/process/batched.js";

/** `run.log`. Lines that come before the run has a folder wait in memory. */
export class RunLog implements LogSink {
  #path: string | undefined;
  #waiting = "";
  readonly #lines = batched((text) => this.#append(text));
  readonly flush = this.#lines.flush;

  constructor(private readonly copy?: LogSink) {}

  write(text: string): void {
    this.copy?.write(text);
    this.#lines.write(text);
  }

  keepIn(dir: string): void {
    this.#path = join(dir, "run.log");
    this.#append("");
  }

  #append(text: string): void {
    this.#waiting = (this.#waiting + text).slice(-1_000_000);
    if (this.#path === undefined) return;
    const path = this.#path;
    // A full disk is reported by the next row that does not fit.
    const [error] = attempt(() => appendFileSync(path, this.#waiting));
    if (!error) this.#waiting = "";
  }
}
