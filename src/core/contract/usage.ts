import { z } from "zod";
import type { TraceEvent } from "./trace.js";

const amount = z.number().nonnegative().nullable().default(null);

/** What an attempt used. A field is null when the agent or its endpoint does not say. */
export const usageSchema = z.object({
  steps: amount,
  tool_calls: amount,
  tool_errors: amount,
  prompt_tokens: amount,
  cached_tokens: amount,
  completion_tokens: amount,
  /** US dollars. */
  cost: amount,
  /** Search results and pages that the leak guard withheld. */
  leaks: amount,
  web_cache_hits: amount,
  web_cache_misses: amount,
  /** The part of `completion_tokens` that was thinking. */
  reasoning_tokens: amount,
  /** The part of `prompt_tokens` that was written to the cache. */
  cache_write_tokens: amount,
});
export type Usage = z.infer<typeof usageSchema>;

const fields = usageSchema.keyof().options;
const UNKNOWN = usageSchema.parse({});

/** Adds field by field. A field stays null only when no part knows it. */
export function addUsage(parts: Iterable<Partial<Usage> | null>): Usage {
  const total = { ...UNKNOWN };
  for (const part of parts) {
    for (const field of fields) {
      const value = part?.[field];
      if (typeof value === "number") total[field] = (total[field] ?? 0) + value;
    }
  }
  return total;
}

export function usageOf(trace: readonly TraceEvent[]): Usage {
  return addUsage(trace.map(usageOfEvent));
}

function usageOfEvent(event: TraceEvent): Partial<Usage> | null {
  if (event.inherited) return null;
  if (event.type === "model") {
    const { prompt, cached, completion, cost, reasoning, cache_write } = event.tokens;
    const tokens = { prompt_tokens: prompt, cached_tokens: cached, completion_tokens: completion, cost };
    const parts = { reasoning_tokens: reasoning, cache_write_tokens: cache_write };
    return {
      steps: Number(!event.purpose),
      tool_calls: 0,
      tool_errors: 0,
      leaks: 0,
      ...tokens,
      ...parts,
    };
  }
  // A call that a stop cut off gets its result, and is counted, when the attempt goes on.
  if (event.type === "tool" && !event.cut) return { tool_calls: 1, tool_errors: Number(event.failed) };
  if (event.type !== "note") return null;
  if (event.kind === "leak") return { leaks: 1 };
  if (event.kind === "cache_hit") return { web_cache_hits: 1, web_cache_misses: 0 };
  if (event.kind === "cache_miss") return { web_cache_hits: 0, web_cache_misses: 1 };
  return null;
}
