import { createHash } from "node:crypto";
import {
  appendFileSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  statSync,
  unlinkSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "es-toolkit";
import { fastParser } from "../../core/contract/parsing.js";
import { type EventOf, type TraceEvent, traceEventSchema } from "../../core/contract/trace.js";
import { imageHash } from "../../core/contract/transcript.js";
import { strictJson } from "../../core/text/json.js";
import { dropTornLine, lineOf, writeWhole } from "./files.js";
import {
  type AttemptId,
  type AttemptRow,
  isSameAttempt,
  type Obstacle,
  obstacleIn,
  type StoredRun,
} from "./records.js";

const parseEvent = fastParser(traceEventSchema);

/** Any other type, such as SVG, could run a script when it is opened, so it is stored as plain bytes. */
const extensions = new Map([
  ["image/png", "png"],
  ["image/jpeg", "jpg"],
  ["image/webp", "webp"],
  ["image/gif", "gif"],
]);

export const IMAGE_NAME = /^[\da-f]{64}\.(png|jpg|webp|gif|bin)$/;

/** Bounds on what is stored of an agent that floods. A trace of 40 steps with long results takes about 1 MB. */
const MAX_TRACE_CHARS = 200e6;
const MAX_NOTE_CHARS = 2e6;
const MAX_KEPT_CHARS = 50_000;

/** A task id as one harmless folder name on every system. */
export function escapeTaskId(id: string): string {
  const percentCoded = (text: string): string => Buffer.from(text).toString("hex").toUpperCase().replace(/../g, "%$&");
  const name = id.replace(/^\.|\.$|[^\w.-]|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))./giu, percentCoded);
  if (name.length > 0 && name.length <= 120) return name;
  return `${name.slice(0, 100)}~${createHash("sha256").update(id).digest("hex").slice(0, 16)}`;
}

/** A retry gets a file of its own, so the trace of the error stays. */
export function tracePath(dir: string, { task_id, repeat_index }: AttemptId, retry: number): string {
  return join(dir, "traces", escapeTaskId(task_id), `${repeat_index}${retry ? `.retry${retry}` : ""}.ndjson`);
}

/** The file of one of `run.rows`, or of an attempt that has no row yet. */
export function currentTracePath(run: StoredRun, id: AttemptId): string {
  const earlier = run.superseded.filter((old) => isSameAttempt(old, id));
  return tracePath(run.dir, id, earlier.length);
}

/** A trace never decides a score, so a missing file or a bad line is passed over. */
export function readTrace(run: StoredRun, id: AttemptId): TraceEvent[] {
  return [...eventsIn(bytesOrNothing(currentTracePath(run, id)))];
}

/** With its images' bytes, as it was emitted. */
export function readWholeTrace(run: StoredRun, id: AttemptId): TraceEvent[] {
  return readTrace(run, id).map((event) =>
    event.type === "image" ? { ...event, data: readImage(run.dir, event)?.toString("base64") } : event,
  );
}

/** The events of all of an attempt's tries, those that were cut off included. */
export function readAllTraces(dir: string, id: AttemptId): TraceEvent[] {
  const folder = dirname(tracePath(dir, id, 0));
  const names = readdirSync(folder).filter((name) => name.startsWith(`${id.repeat_index}.`));
  const traces = names.map((name) => [...eventsIn(bytesOrNothing(join(folder, name)))]);
  return traces.sort((a, b) => (a[0]?.at ?? 0) - (b[0]?.at ?? 0)).flat();
}

/** Line by line, since one character outside Latin-1 would double the size of the whole text in memory. */
export function* eventsIn(bytes: Buffer, isWanted?: (line: Buffer) => boolean): Generator<TraceEvent> {
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = bytes.indexOf(0x0a, start) + 1 || bytes.length;
    const line = bytes.subarray(start, end);
    const event = (isWanted?.(line) ?? true) && parseEvent(strictJson(line.toString().trim()));
    if (event) yield event;
  }
}

const obstaclesFound = new WeakMap<AttemptRow, Obstacle[]>();

/** A row of release 0.1.0 does not list them. The viewer asks on every request, so only notes are parsed, and once. */
export function obstaclesOf(run: StoredRun, row: AttemptRow): Obstacle[] {
  const known = row.obstacles ?? obstaclesFound.get(row);
  if (known) return known;
  const bytes = bytesOrNothing(currentTracePath(run, row));
  const found = [...eventsIn(bytes, (line) => line.includes('note"'))].flatMap(obstacleIn);
  obstaclesFound.set(row, found);
  return found;
}

function bytesOrNothing(path: string): Buffer {
  // Many agents report no trace, and a thrown error costs more than the look.
  return (existsSync(path) && attempt(() => readFileSync(path))[1]) || Buffer.alloc(0);
}

export function* readTraces(run: StoredRun): Generator<TraceEvent[]> {
  for (const row of run.rows) yield readTrace(run, row);
}

export function imageName({ hash, mediaType }: EventOf<"image">): string {
  return `${hash}.${extensions.get(mediaType) ?? "bin"}`;
}

export function imagePath(dir: string, name: string): string {
  return join(dir, "images", name);
}

/** Undefined when the file has been removed. */
export function readImage(dir: string, event: EventOf<"image">): Buffer | undefined {
  const path = imagePath(dir, imageName(event));
  return existsSync(path) ? readFileSync(path) : undefined;
}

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
