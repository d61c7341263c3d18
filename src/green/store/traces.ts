import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type TraceEvent, traceEventSchema } from "../../core/contract/trace.js";
import { parseJson } from "./reader.js";
import type { AttemptRow, StoredRun } from "./records.js";

/** A task id as one harmless folder name on every system. */
export function escapeTaskId(id: string): string {
  const percentCoded = (text: string): string => Buffer.from(text).toString("hex").toUpperCase().replace(/../g, "%$&");
  const name = id.replace(/^\.|\.$|[^\w.-]|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))./giu, percentCoded);
  if (name.length > 0 && name.length <= 120) return name;
  return `${name.slice(0, 100)}~${createHash("sha256").update(id).digest("hex").slice(0, 16)}`;
}

/** A retry gets a file of its own, so the trace of the error stays. */
export function tracePath(dir: string, row: AttemptRow, retry: number): string {
  return join(dir, "traces", escapeTaskId(row.task_id), `${row.repeat_index}${retry ? `.retry${retry}` : ""}.ndjson`);
}

/** Gives the number of characters written. */
export function writeTrace(path: string, trace: readonly TraceEvent[]): number {
  const text = trace.map((event) => `${JSON.stringify(event)}\n`).join("");
  if (text) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  } else if (existsSync(path)) {
    // A process that died between a trace and its row has left a file that is not this attempt's.
    rmSync(path);
  }
  return text.length;
}

/** The events of one of `run.rows`. A trace never decides a score, so a missing file or a bad line is passed over. */
export function readTrace(run: StoredRun, row: AttemptRow): TraceEvent[] {
  const recent = run.recentTraces?.get(row);
  if (recent) return recent;
  const earlier = run.superseded.filter((old) => old.task_id === row.task_id && old.repeat_index === row.repeat_index);
  const events: TraceEvent[] = [];
  for (const line of textOrNothing(tracePath(run.dir, row, earlier.length)).split("\n")) {
    const event = line && traceEventSchema.safeParse(parseJson(line)).data;
    if (event) events.push(event);
  }
  return events;
}

function textOrNothing(path: string): string {
  try {
    // Many agents report no trace, and a thrown error costs more than the look.
    return existsSync(path) ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}

export function* readTraces(run: StoredRun): Generator<TraceEvent[]> {
  for (const row of run.rows) yield readTrace(run, row);
}
