import {
  appendFileSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
} from "node:fs";
import { dirname } from "node:path";
import type { TraceEvent } from "../../core/contract/trace.js";
import { dropTornLine } from "./files.js";
import { storeImage } from "./images.js";

/** Bounds on what is stored of an agent that floods. A trace of 40 steps with long results takes about 1 MB. */
const MAX_TRACE_CHARS = 200e6;
const MAX_NOTE_CHARS = 2e6;

/** An attempt's trace, written event by event. The file exists from the start, which shows that the attempt runs. */
export class TraceFile {
  #file: number | undefined;
  #chars = 0;
  #noteChars = 0;
  /** Events that come together are written at once. */
  #unwritten = "";
  #failure: unknown;

  constructor(
    private readonly runDir: string,
    private readonly path: string,
    goesOn: boolean,
  ) {
    this.#guard(() => {
      mkdirSync(dirname(path), { recursive: true });
      if (goesOn) dropTornLine(path);
      else setAside(path);
      this.#file = openSync(path, "a");
      if (goesOn) this.#chars = statSync(path).size;
    });
  }

  /** Never throws, since the caller is an agent at work. A failure shows in `close`. */
  append(event: TraceEvent): void {
    const isNote = event.type === "note";
    const isFull = (): boolean => this.#chars > MAX_TRACE_CHARS || (isNote && this.#noteChars > MAX_NOTE_CHARS);
    if (isFull()) return;
    this.#guard(() => {
      this.#write(event);
      const text = `The trace is too large, so later ${this.#chars > MAX_TRACE_CHARS ? "events" : "notes"} were dropped.`;
      if (isFull()) this.#write({ type: "note", kind: "cut", text });
    });
  }

  /** Gives the error that kept an event from being stored, if any did. */
  close(): unknown {
    if (this.#file === undefined) return this.#failure;
    this.#flush();
    closeSync(this.#file);
    this.#file = undefined;
    if (this.#chars === 0) removeEmpty(this.path);
    return this.#failure;
  }

  #write(event: TraceEvent): void {
    if (this.#file === undefined) return;
    const line = `${JSON.stringify(event.type === "image" ? storeImage(this.runDir, event) : event)}\n`;
    if (!this.#unwritten) queueMicrotask(() => this.#flush());
    this.#unwritten += line;
    this.#chars += line.length + (event.type === "image" ? (event.data?.length ?? 0) : 0);
    if (event.type === "note") this.#noteChars += line.length;
  }

  #flush(): void {
    const [file, text] = [this.#file, this.#unwritten];
    this.#unwritten = "";
    if (file !== undefined && text) this.#guard(() => appendFileSync(file, text));
  }

  #guard(write: () => void): void {
    try {
      if (this.#failure === undefined) write();
    } catch (error) {
      this.#failure = error;
    }
  }
}

/** An agent that reports no steps leaves no file, and no empty folders. */
function removeEmpty(path: string): void {
  rmSync(path, { force: true });
  try {
    rmdirSync(dirname(path));
    rmdirSync(dirname(dirname(path)));
  } catch {
    // Another attempt has a trace there.
  }
}

/** A file that is already there is of an attempt that was cut off before its row. */
function setAside(path: string): void {
  if (!statSync(path, { throwIfNoEntry: false })?.size) return;
  const cutPath = (count: number): string => path.replace(/\.ndjson$/, `.cut${count}.ndjson`);
  let count = 1;
  while (existsSync(cutPath(count))) count++;
  renameSync(path, cutPath(count));
}
