import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import type { TraceEvent } from "../../core/contract/trace.js";
import { addUsage, type Usage, usageOf } from "../../core/contract/usage.js";
import { oneLine } from "../../core/text/terminal-text.js";
import { eventsIn } from "../store/traces.js";
import { noteWording, readableArguments } from "./trace-wording.js";

/** What an attempt that has no row yet has done so far. */
export interface Activity {
  usage: Usage;
  /** Its latest step, in one line. */
  latest: string;
  /** Of its first event, in milliseconds. */
  startedAt: number | undefined;
  /** How far which file was read. */
  position: { inode: number; bytes: number };
}

const LINE_CHARS = 160;

/** Given what an earlier call returned for the file, it reads only what was added since. */
export function readActivity(path: string, earlier?: Activity): Activity {
  const { inode, from, bytes } = readRest(path, earlier?.position);
  const known = from > 0 ? earlier : undefined;
  const whole = bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
  const events = [...eventsIn(whole)];
  return {
    usage: addUsage([known?.usage ?? null, usageOf(events)]),
    latest: events.map(latestText).findLast(Boolean) || known?.latest || "Started",
    startedAt: known?.startedAt ?? events[0]?.at,
    position: { inode, bytes: from + whole.length },
  };
}

function readRest(path: string, position?: Activity["position"]): { inode: number; from: number; bytes: Buffer } {
  let file: number | undefined;
  try {
    file = openSync(path, "r");
    const { ino: inode, size } = fstatSync(file);
    const from = position?.inode === inode && position.bytes <= size ? position.bytes : 0;
    const bytes = Buffer.allocUnsafe(size - from);
    return { inode, from, bytes: bytes.subarray(0, readSync(file, bytes, 0, bytes.length, from)) };
  } catch {
    // The attempt ended without events just now, and its file is gone.
    return { inode: 0, from: 0, bytes: Buffer.alloc(0) };
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

function latestText(event: TraceEvent): string {
  const line = (text: string): string => oneLine(`${event.member ? `${event.member} · ` : ""}${text}`, LINE_CHARS);
  if (event.type === "prompt") return line("Waiting for the model");
  if (event.type === "note" && event.kind === "retry") return line(`${noteWording(event).title}: ${event.text}`);
  if (event.type !== "model" || event.purpose) return "";
  const calls = event.calls.map((call) => `${call.name} ${readableArguments(call.arguments)}`);
  return line(`Step ${event.step} · ${calls.join(", ") || event.text}`);
}
