import { z } from "zod";

const count = z.number().int().nonnegative();

const common = {
  /** Milliseconds since the epoch. `stamped` fills it in. */
  at: z.number().optional(),
  /** Which voter or team member did this. Absent for a solo attempt. */
  member: z.string().optional(),
};

/** What one model call used. A field is null where the endpoint does not say. */
export const tokensSchema = z.object({
  prompt: count.nullable(),
  cached: count.nullable(),
  completion: count.nullable(),
  /** US dollars. */
  cost: z.number().nonnegative().nullable(),
});
export type Tokens = z.infer<typeof tokensSchema>;

export const toolCallSchema = z.object({ id: z.string(), name: z.string(), arguments: z.string() });
export type ToolCall = z.infer<typeof toolCallSchema>;

export const noteKinds = [
  "leak",
  "search_blocked",
  "cache_hit",
  "cache_miss",
  "compaction",
  "last_call",
  "retry",
  "vote",
  "cut",
  "info",
] as const;

export const traceEventSchema = z.discriminatedUnion("type", [
  /** The first message as the model got it. `inlined` names the attachments whose content is in it. */
  z.object({ ...common, type: z.literal("prompt"), text: z.string(), inlined: z.array(z.string()) }),
  z.object({
    ...common,
    type: z.literal("model"),
    step: count,
    seconds: z.number(),
    text: z.string(),
    thinking: z.string().optional(),
    calls: z.array(toolCallSchema),
    tokens: tokensSchema,
  }),
  z.object({
    ...common,
    type: z.literal("tool"),
    step: count,
    seconds: z.number(),
    call: toolCallSchema,
    output: z.string(),
    failed: z.boolean(),
  }),
  /** Something done on a team's thread, by `member`. */
  z.object({
    ...common,
    type: z.literal("thread"),
    thread: z.string(),
    action: z.enum(["create", "add", "remove", "message", "close"]),
    text: z.string(),
    mentions: z.array(z.string()),
  }),
  z.object({ ...common, type: z.literal("note"), kind: z.enum(noteKinds), text: z.string() }),
]);
export type TraceEvent = z.infer<typeof traceEventSchema>;

export type Emit = (event: TraceEvent) => void;

/** An emitter that gives each event the time, unless it has one. */
export function stamped(emit: Emit): Emit {
  return (event) => emit({ ...event, at: event.at ?? Date.now() });
}
