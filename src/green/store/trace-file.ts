import {
  appendFileSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  renameSync,
  rmdirSync,
  statSync,
  unlinkSync,
} from "node:fs";
import { dirname } from "node:path";
import { attempt } from "es-toolkit";
import type { EventOf, TraceEvent } from "../../core/contract/trace.js";
import { imageHash } from "../../core/contract/transcript.js";
import { dropTornLine, lineOf, writeWhole } from "./files.js";
import { imageName, imagePath } from "./traces.js";

/** Bounds on what is stored of an agent that floods. A trace of 40 steps with long results takes about 1 MB. */
const MAX_TRACE_CHARS = 200e6;
const MAX_NOTE_CHARS = 2e6;
const MAX_KEPT_CHARS = 50_000;

/** An attempt's trace, written event by event. The file exists from the start, which shows that the attempt runs. */
export class TraceFile {
  /** All that the file holds, while that is little. */
  events: TraceEvent[] | undefined;
  /** The error that kept an event from being stored. It is not thrown, since the caller is an agent at work. */
  failure: unknown;
  #file: number | undefined;
  #chars = 0;
  #noteChars = 0;
  /** Events that come together are written at once. */
  #unwritten = "";

  constructor(
    private readonly runDir: string,
    private readonly path: string,
    goesOn: boolean,
  ) {
    this.#guard(() => {
      const isNew = mkdirSync(dirname(path), { recursive: true }) !== undefined;
      if (goesOn) dropTornLine(path);
      else if (!isNew) setAside(path);
      this.#file = openSync(path, "a");
      if (goesOn) this.#chars = statSync(path).size;
      else this.events = [];
    });
  }

  append(event: TraceEvent): void {
    if (this.#isFull(event)) return;
    this.#write(event);
    if (!this.#isFull(event)) return;
    const text = `The trace is too large, so later ${this.#chars > MAX_TRACE_CHARS ? "events" : "notes"} were dropped.`;
    this.#write({ type: "note", kind: "cut", text });
  }

  close(): void {
    if (this.#file === undefined) return;
    this.#flush();
    closeSync(this.#file);
    this.#file = undefined;
    if (this.#chars > 0) return;
    // An agent that reports no steps leaves no file, and no folders unless another attempt has a trace there.
    attempt(() => {
      unlinkSync(this.path);
      rmdirSync(dirname(this.path));
      rmdirSync(dirname(dirname(this.path)));
    });
  }

  #isFull({ type }: TraceEvent): boolean {
    return this.#chars > MAX_TRACE_CHARS || (type === "note" && this.#noteChars > MAX_NOTE_CHARS);
  }

  #write(event: TraceEvent): void {
    if (this.#file === undefined) return;
    this.#guard(() => {
      const stored = event.type === "image" ? storeImage(this.runDir, event) : event;
      const line = lineOf(stored);
      if (!this.#unwritten) queueMicrotask(() => this.#flush());
      this.#unwritten += line;
      this.#chars += line.length + (event.type === "image" ? (event.data?.length ?? 0) : 0);
      if (event.type === "note") this.#noteChars += line.length;
      if (this.#chars > MAX_KEPT_CHARS) this.events = undefined;
      this.events?.push(stored);
    });
  }

  #flush(): void {
    const [file, text] = [this.#file, this.#unwritten];
    this.#unwritten = "";
    if (file !== undefined && text) this.#guard(() => appendFileSync(file, text));
  }

  #guard(write: () => void): void {
    if (!this.failure) [this.failure] = attempt(write);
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

/** Moves an image's bytes into a file named by their hash, and gives the event without them. */
function storeImage(dir: string, { data, ...event }: EventOf<"image">): EventOf<"image"> {
  if (data === undefined) return event;
  const stored = { ...event, hash: imageHash(data) };
  const path = imagePath(dir, imageName(stored));
  if (!existsSync(path)) writeWhole(path, Buffer.from(data, "base64"));
  return stored;
}
