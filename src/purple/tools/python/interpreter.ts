import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { addAbortListener } from "node:events";
import type { Duplex, Writable } from "node:stream";
import { Semaphore } from "es-toolkit";
import { z } from "zod";
import type { AttemptContext } from "../../../core/contract/attempt.js";
import { messageOf } from "../../../core/contract/errors.js";
import { launcherArguments, type Sandbox } from "../../../core/sandbox/launcher.js";
import { parseJson } from "../../../core/text/json.js";
import { Output } from "./output.js";

const MAX_OUTPUT_CHARS = 20_000_000;

/** How long after its own alarm the code is killed. It also covers Python's start on a busy machine. */
const GRACE_SECONDS = 5;

export const SLOW_CODE_ADVICE =
  "Use a faster method, or go on in the background: start the work with threading.Thread(target=work).start(), let it store its results in a variable or a file, and read them in a later call.";

export interface Reply {
  value?: unknown;
  bytes?: Uint8Array;
}

/** What the executor does for the code, by name. The input comes from the model's code, and may be anything. */
export type Handlers = Record<string, (input: unknown, signal: AbortSignal) => Promise<Reply>>;

/** `assets/sandbox/gaia_channel.py` refuses more, so only code that writes to the descriptor itself can pass it. */
const MAX_REQUEST_CHARS = 4 << 20;
const MAX_CONCURRENT_REQUESTS = 8;

const requestSchema = z.object({ id: z.number(), name: z.string(), input: z.unknown() });

/** One confined Python process under its watchdog. See `assets/sandbox/session.py` for the other side. */
export class Interpreter {
  /** Why it ended, as the end of a sentence that begins with "Python". Unset while it lives. */
  stopReason: string | undefined;
  overran = false;
  readonly #child: ChildProcess;
  readonly #ended: Promise<void>;
  readonly #marker = `\0${randomUUID()}`;
  #output = new Output();
  #secondsLeft = (): number => 0;
  #partialMarker = "";
  #finishCall: ((failed: boolean) => void) | undefined;

  constructor(
    private readonly sandbox: Sandbox,
    folder: string,
    temp: string,
    handlers: Handlers,
  ) {
    const { python, backend, bwrap, settings } = sandbox;
    const { limits, hidden, env } = settings;
    const plan = { backends: [backend], limits, hidden, bwrap, folder, temp, offered: Object.keys(handlers) };
    // Detached, so that the watchdog outlives a signal to this process's group and can end the code.
    const options = { env, detached: true, stdio: Array(5).fill("pipe") };
    this.#child = spawn(python, launcherArguments("serve", plan), options);
    for (const stream of this.#child.stdio) stream?.on("error", () => {});
    this.#child.stdout?.setEncoding("utf8").on("data", (text: string) => this.#receive(text));
    // The code's own alarm runs in real time, so it asks before it rings.
    const all = { ...handlers, seconds_left: async () => ({ value: this.#secondsLeft() }) };
    const refuse = (): void => void this.stop("was stopped for a malformed request");
    // The channel breaks only with the process, whose exit says why.
    serveChannel(this.#child.stdio[4] as Duplex, all, refuse).catch(() => {});
    this.#ended = exitReason(this.#child).then((reason) => {
      this.stopReason ??= reason;
      this.#output.add(this.#partialMarker);
    });
  }

  /** Resolves when the code is done or the process has ended. Calls must not overlap. */
  async run(code: string, { signal, clock }: AttemptContext): Promise<{ output: Output; failed: boolean }> {
    const { settings, graceSeconds = GRACE_SECONDS } = this.sandbox;
    using _onAbort = addAbortListener(signal, () => void this.stop("was interrupted"));
    const overdue = (): void => {
      this.overran = true;
      void this.stop(`was killed after running for more than ${settings.seconds} s`);
    };
    const end = clock.worked + settings.seconds;
    this.#secondsLeft = () => end - clock.worked;
    const cancelAlarm = clock.alarm(() => this.#secondsLeft() + graceSeconds, overdue);
    const finished = new Promise<boolean>((resolve) => {
      this.#finishCall = resolve;
    });
    const request = { code, seconds: settings.seconds, advice: SLOW_CODE_ADVICE, marker: this.#marker };
    // The watchdog looks more often between these two bytes.
    this.#child.stdin?.write("1");
    (this.#child.stdio[3] as Writable | undefined)?.write(`${JSON.stringify(request)}\n`);
    const failed = await Promise.race([finished, this.#ended.then(() => true)]);
    this.#child.stdin?.write("0");
    cancelAlarm();
    const output = this.#output;
    this.#output = new Output();
    return { output, failed };
  }

  /** Ends the code and every process that it started. */
  stop(stopReason = "was stopped"): Promise<void> {
    this.stopReason ??= stopReason;
    this.#child.stdin?.destroy();
    return this.#ended;
  }

  #receive(text: string): void {
    const received = this.#partialMarker + text;
    const parts = received.split(new RegExp(`${this.#marker}[01]`));
    const all = parts.join("");
    // The marker can arrive in two pieces.
    const start = all.lastIndexOf("\0");
    this.#partialMarker = start >= 0 && this.#marker.startsWith(all.slice(start)) ? all.slice(start) : "";
    this.#output.add(all.slice(0, all.length - this.#partialMarker.length));
    if (this.#output.length > MAX_OUTPUT_CHARS) void this.stop("was stopped for printing too much");
    else if (parts.length > 1) this.#finishCall?.(received.includes(`${this.#marker}1`));
  }
}

/** What the watchdog wrote before it exited. */
function exitReason(child: ChildProcess): Promise<string> {
  let reason = "";
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    reason = (reason + text).slice(-500);
  });
  return new Promise((resolve) => {
    child.on("error", (error) => resolve(`could not start (${error.message})`));
    child.on("close", () => resolve(reason.trim() || "was killed"));
    // Unconfined code can leave the process group and hold the pipes open.
    child.on("exit", () => {
      setTimeout(() => {
        for (const stream of child.stdio) stream?.destroy();
      }, 1000).unref();
    });
  });
}

/**
 * Serves the code's requests until the stream closes, which aborts those in progress. It reads no further while many
 * are open or their replies lie unread, so the code cannot make this process hold much.
 */
async function serveChannel(stream: Duplex, handlers: Handlers, onMalformed: () => void): Promise<void> {
  const closed = new AbortController();
  stream.on("close", () => closed.abort(new Error("Python has ended.")));

  async function answer({ id, name, input }: z.infer<typeof requestSchema>): Promise<void> {
    const handler = Object.hasOwn(handlers, name) ? handlers[name] : undefined;
    const handled = handler?.(input, closed.signal) ?? Promise.reject(new Error("There is no such function."));
    const { bytes = new Uint8Array(), ...reply }: Reply & { error?: string } = await handled.catch(
      (error: unknown) => ({ error: messageOf(error) }),
    );
    stream.write(`${JSON.stringify({ id, ...reply, size: bytes.length })}\n`);
    await new Promise((resolve) => stream.write(bytes, resolve));
  }

  const turns = new Semaphore(MAX_CONCURRENT_REQUESTS);
  let partial = "";
  for await (const text of stream.setEncoding("utf8")) {
    const lines: string[] = text.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    if (partial.length > MAX_REQUEST_CHARS) return onMalformed();
    for (const line of lines) {
      await turns.acquire();
      if (stream.destroyed) return;
      const request = parseJson(requestSchema, line);
      if (!request) return onMalformed();
      void answer(request).then(() => turns.release());
    }
  }
}
