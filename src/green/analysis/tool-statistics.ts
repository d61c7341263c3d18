import type { TraceEvent } from "../../core/contract/trace.js";

export interface ToolStatistics {
  name: string;
  calls: number;
  failures: number;
  seconds: number;
}

/** Takes traces one at a time, so that a long run's never sit in memory together. The most used tool comes first. */
export function toolStatistics(traces: Iterable<readonly TraceEvent[]>): ToolStatistics[] {
  const tools = new Map<string, ToolStatistics>();
  for (const trace of traces) {
    for (const event of trace) {
      if (event.type !== "tool") continue;
      const { name } = event.call;
      const { calls, failures, seconds } = tools.get(name) ?? { calls: 0, failures: 0, seconds: 0 };
      tools.set(name, {
        name,
        calls: calls + 1,
        failures: failures + Number(event.failed),
        seconds: seconds + event.seconds,
      });
    }
  }
  return [...tools.values()].sort((a, b) => b.calls - a.calls);
}
