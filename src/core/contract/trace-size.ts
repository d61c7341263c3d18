import type { TraceEvent } from "./trace.js";

/** The most that a trace may take in one message. The A2A client refuses events over 4 MiB. */
export const MOST_TRACE_BYTES = 2_000_000;

/** Shortens the longest texts until the trace fits, and only then drops its last events. Positions stay the same. */
export function fitTrace(trace: readonly TraceEvent[]): TraceEvent[] {
  let [events, longest] = [[...trace], 32_000];
  while (Buffer.byteLength(JSON.stringify(events)) > MOST_TRACE_BYTES) {
    if (longest < 250) events = events.slice(0, events.length >> 1);
    else events = JSON.parse(JSON.stringify(trace, (_, value: unknown) => shortened(value, longest)));
    longest /= 2;
  }
  return events;
}

function shortened(value: unknown, longest: number): unknown {
  if (typeof value !== "string" || value.length <= longest) return value;
  return `${value.slice(0, longest).toWellFormed()}\n[… cut from ${value.length} characters for the trace]`;
}
