import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import type { Writable } from "node:stream";
import { launcherArguments, type Sandbox } from "./launcher.js";
import { Output } from "./output.js";

export const maxOutputChars = 20_000_000;

/** How long after its own alarm the code is killed. It also covers Python's start on a busy machine. */
const graceSeconds = 5;

/** One confined Python process under its watchdog. See `assets/sandbox/session.py` for the other side. */
export class Interpreter {
  /** Why it ended, as the end of a sentence that begins with "Python". Unset while it lives. */
  fate: string | undefined;
  readonly #child: ChildProcess;
  readonly #seconds: number;
  readonly #ended: Promise<void>;
  readonly #marker = `\0${randomUUID()}`;
  #output = new Output();
  #undecided = "";
  #finishCall: ((failed: boolean) => void) | undefined;

  constructor({ python, backend, bwrap, settings }: Sandbox, folder: string, temp: string) {
    const { limits, hidden, env, seconds } = settings;
    const plan = { backends: [backend], limits, hidden, bwrap, folder, temp };
    this.#seconds = seconds;
    // Detached, so that the watchdog outlives a signal to this process's group and can end the code.
    this.#child = spawn(python, launcherArguments("serve", plan), {
      env,
      detached: true,
      stdio: Array(4).fill("pipe"),
    });
    for (const stream of this.#child.stdio) stream?.on("error", () => {});
    this.#child.stdout?.setEncoding("utf8").on("data", (text: string) => this.#receive(text));
    this.#ended = lastWords(this.#child).then((words) => {
      this.fate ??= words;
      this.#output.add(this.#undecided);
    });
  }

  /** Resolves when the code is done or the process has ended. Calls must not overlap. */
  async run(code: string, signal: AbortSignal): Promise<{ output: Output; failed: boolean }> {
    const abort = (): void => void this.stop("was interrupted");
    const overdue = (): void => void this.stop(`was killed after running for more than ${this.#seconds} s`);
    const timer = setTimeout(overdue, (this.#seconds + graceSeconds) * 1000);
    signal.addEventListener("abort", abort);
    const finished = new Promise<boolean>((resolve) => {
      this.#finishCall = resolve;
    });
    const request = { code, seconds: this.#seconds, marker: this.#marker };
    (this.#child.stdio[3] as Writable | undefined)?.write(`${JSON.stringify(request)}\n`);
    const failed = await Promise.race([finished, this.#ended.then(() => true)]);
    clearTimeout(timer);
    signal.removeEventListener("abort", abort);
    const output = this.#output;
    this.#output = new Output();
    return { output, failed };
  }

  /** Ends the code and every process that it started. */
  stop(fate = "was stopped"): Promise<void> {
    this.fate ??= fate;
    this.#child.stdin?.destroy();
    return this.#ended;
  }

  #receive(text: string): void {
    const heard = this.#undecided + text;
    const parts = heard.split(new RegExp(`${this.#marker}[01]`));
    const all = parts.join("");
    // The marker can arrive in two pieces.
    const start = all.lastIndexOf("\0");
    this.#undecided = start >= 0 && this.#marker.startsWith(all.slice(start)) ? all.slice(start) : "";
    this.#output.add(all.slice(0, all.length - this.#undecided.length));
    if (this.#output.length > maxOutputChars) void this.stop("was stopped for printing too much");
    else if (parts.length > 1) this.#finishCall?.(heard.includes(`${this.#marker}1`));
  }
}

/** What the watchdog wrote before it exited. */
function lastWords(child: ChildProcess): Promise<string> {
  let words = "";
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    words = (words + text).slice(-500);
  });
  return new Promise((resolve) => {
    child.on("error", (error) => resolve(`could not start (${error.message})`));
    child.on("close", () => resolve(words.trim() || "was killed"));
    // Unconfined code can leave the process group and hold the pipes open.
    child.on("exit", () => {
      setTimeout(() => {
        for (const stream of child.stdio) stream?.destroy();
      }, 1000).unref();
    });
  });
}
