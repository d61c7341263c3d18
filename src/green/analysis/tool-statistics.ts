import type { TraceEvent } from "../../core/contract/trace.js";

export interface ToolStatistics {
  name: string;
  calls: number;
  failures: number;
  seconds: number;
}

/** Takes traces one at a time, so that a long run's never sit in memory together. */
export function toolStatistics(traces: Iterable<readonly TraceEvent[]>): ToolStatistics[] {
  const callsIn = (trace: readonly TraceEvent[]): ToolStatistics[] =>
    trace
      .filter((event) => event.type === "tool")
      .map(({ call, failed, seconds }) => ({ name: call.name, calls: 1, failures: Number(failed), seconds }));
  return addToolStatistics(Array.from(traces, callsIn).flat());
}

/** One entry for each name. The most used tool comes first. */
export function addToolStatistics(parts: readonly ToolStatistics[]): ToolStatistics[] {
  const tools = new Map<string, ToolStatistics>();
  for (const { name, calls, failures, seconds } of parts) {
    const old = tools.get(name) ?? { calls: 0, failures: 0, seconds: 0 };
    tools.set(name, {
      name,
      calls: old.calls + calls,
      failures: old.failures + failures,
      seconds: old.seconds + seconds,
    });
  }
  return [...tools.values()].sort((a, b) => b.calls - a.calls);
}
