import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fastParser } from "../../core/contract/parsing.js";
import { type TraceEvent, traceEventSchema } from "../../core/contract/trace.js";
import { parseJson } from "./reader.js";
import { type AttemptId, type AttemptRow, attemptKey, type Obstacle, obstacleIn, type StoredRun } from "./records.js";

const parseEvent = fastParser(traceEventSchema);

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
export function currentTracePath(run: StoredRun, attempt: AttemptId): string {
  const earlier = run.superseded.filter((old) => attemptKey(old) === attemptKey(attempt));
  return tracePath(run.dir, attempt, earlier.length);
}

/** A trace never decides a score, so a missing file or a bad line is passed over. */
export function readTrace(run: StoredRun, attempt: AttemptId): TraceEvent[] {
  return parseTrace(bytesOrNothing(currentTracePath(run, attempt)));
}

/** The events of all of an attempt's tries, those that were cut off included. */
export function readAllTraces(dir: string, attempt: AttemptId): TraceEvent[] {
  const folder = dirname(tracePath(dir, attempt, 0));
  const names = readdirSync(folder).filter((name) => name.startsWith(`${attempt.repeat_index}.`));
  const traces = names.map((name) => parseTrace(bytesOrNothing(join(folder, name))));
  return traces.sort((a, b) => (a[0]?.at ?? 0) - (b[0]?.at ?? 0)).flat();
}

/** Line by line, since one character outside Latin-1 would double the size of the whole text in memory. */
export function parseTrace(bytes: Buffer): TraceEvent[] {
  const events: TraceEvent[] = [];
  for (let start = 0; start < bytes.length; ) {
    const end = bytes.indexOf("\n", start) + 1 || bytes.length;
    const event = parseEvent(parseJson(bytes.toString("utf8", start, end)));
    if (event) events.push(event);
    start = end;
  }
  return events;
}

const obstaclesFound = new WeakMap<AttemptRow, Obstacle[]>();

/** A row of release 0.1.0 does not list them. The viewer asks on every request, so only notes are parsed, and once. */
export function obstaclesOf(run: StoredRun, row: AttemptRow): Obstacle[] {
  const known = row.obstacles ?? obstaclesFound.get(row);
  if (known) return known;
  const bytes = bytesOrNothing(currentTracePath(run, row));
  const found: Obstacle[] = [];
  for (let at = bytes.indexOf('note"'); at >= 0; ) {
    const end = bytes.indexOf("\n", at) + 1 || bytes.length;
    found.push(...parseTrace(bytes.subarray(bytes.lastIndexOf("\n", at) + 1, end)).flatMap(obstacleIn));
    at = bytes.indexOf('note"', end);
  }
  obstaclesFound.set(row, found);
  return found;
}

function bytesOrNothing(path: string): Buffer {
  try {
    // Many agents report no trace, and a thrown error costs more than the look.
    return existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
  } catch {
    return Buffer.alloc(0);
  }
}

export function* readTraces(run: StoredRun): Generator<TraceEvent[]> {
  for (const row of run.rows) yield readTrace(run, row);
}
