import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { LogSink } from "../../core/log.js";

/** `run.log`. Lines that come before the run has a folder wait in memory. */
export class RunLog implements LogSink {
  #path: string | undefined;
  #waiting = "";

  constructor(private readonly copy?: LogSink) {}

  write(text: string): void {
    this.copy?.write(text);
    this.#waiting = (this.#waiting + text).slice(-1_000_000);
    this.#flush();
  }

  keepIn(dir: string): void {
    this.#path = join(dir, "run.log");
    this.#flush();
  }

  #flush(): void {
    if (this.#path === undefined) return;
    try {
      appendFileSync(this.#path, this.#waiting);
      this.#waiting = "";
    } catch {
      // A full disk is reported by the next row that does not fit.
    }
  }
}
