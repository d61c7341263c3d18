import { closeSync, openSync, readSync, statSync } from "node:fs";
import { attempt } from "es-toolkit";
import type { TraceEvent } from "../../core/contract/trace.js";
import { addUsage, type Usage, usageOf } from "../../core/contract/usage.js";
import { oneLine } from "../../core/text/terminal-text.js";
import { lockedSince } from "../store/lock.js";
import { type AttemptId, attemptIds, attemptKey, type StoredRun } from "../store/records.js";
import { currentTracePath, eventsIn } from "../store/traces.js";
import { noteWording, readableArguments } from "./trace-wording.js";

/** What an attempt that has no row yet has done so far. */
export interface Activity {
  usage: Usage;
  latest: string;
  /** Of its first event, in milliseconds. */
  startedAt: number | undefined;
  position: { inode: number; bytes: number };
}

const LINE_CHARS = 160;

/** An attempt that has started and has no row. If it is not running, it was cut off. */
export interface OpenAttempt extends AttemptId {
  running: boolean;
}

/** A file's time comes from a coarser clock than the lock's. */
const CLOCK_SLACK_MS = 20;

/** Given what an earlier call returned for the file, it reads only what was added since. */
export function readActivity(path: string, earlier?: Activity): Activity {
  // The file of an attempt that ended without events just now is gone.
  const { ino: inode = 0, size = 0 } = statSync(path, { throwIfNoEntry: false }) ?? {};
  const known = earlier?.position.inode === inode && earlier.position.bytes <= size ? earlier : undefined;
  const from = known?.position.bytes ?? 0;
  const added = Buffer.alloc(size - from);
  const [, file] = attempt(() => openSync(path, "r"));
  if (file !== null) {
    attempt(() => readSync(file, added, 0, added.length, from));
    closeSync(file);
  }
  const whole = added.subarray(0, added.lastIndexOf("\n") + 1);
  const events = [...eventsIn(whole)];
  return {
    usage: addUsage([known?.usage ?? null, usageOf(events)]),
    latest: events.map(latestText).findLast(Boolean) || known?.latest || "Started",
    startedAt: known?.startedAt ?? events[0]?.at,
    position: { inode, bytes: from + whole.length },
  };
}

function latestText(event: TraceEvent): string {
  const line = (text: string): string => oneLine(`${event.member ? `${event.member} · ` : ""}${text}`, LINE_CHARS);
  if (event.type === "prompt") return line("Waiting for the model");
  if (event.type === "note" && event.kind === "retry") return line(`${noteWording(event).title}: ${event.text}`);
  if (event.type !== "model" || event.purpose) return "";
  const calls = event.calls.map((call) => `${call.name} ${readableArguments(call.arguments)}`);
  return line(`Step ${event.step} · ${calls.join(", ") || event.text}`);
}

/** `activeSince` is when the process that is at work on the run took it up, in milliseconds. */
export function readProgress(run: StoredRun): { activeSince: number | undefined; open: OpenAttempt[] } {
  const activeSince = run.source ? undefined : lockedSince(run.dir);
  const ended = new Set(run.rows.map(attemptKey));
  const open = attemptIds(run.tasks, run.environment.settings.repeat).flatMap((id) => {
    if (run.source || ended.has(attemptKey(id))) return [];
    const file = statSync(currentTracePath(run, id), { throwIfNoEntry: false });
    const running = file !== undefined && file.mtimeMs + CLOCK_SLACK_MS >= (activeSince ?? Infinity);
    return running || file?.size ? [{ ...id, running }] : [];
  });
  return { activeSince, open };
}
