import { z } from "zod";
import { factsSchema } from "./profile.js";

const count = z.number().int().nonnegative();

const common = {
  /** Milliseconds since the epoch. `stamped` fills it in. */
  at: z.number().optional(),
  /** Which voter, team member or sub-agent did this. Absent for the main loop of a solo attempt. */
  member: z.string().optional(),
  /** For a sub-agent: the id of the `delegate` call that started it. */
  parent: z.string().optional(),
  /** `gaia rerun --from-step` took it from another run, where it was paid for. */
  inherited: z.boolean().optional(),
};

/** What one model call used. A field is null where the endpoint does not say. */
export const tokensSchema = z.object({
  prompt: count.nullable(),
  cached: count.nullable(),
  completion: count.nullable(),
  /** The part of `completion` that was thinking. */
  reasoning: count.optional(),
  /** The part of `prompt` that was written to the cache. */
  cache_write: count.optional(),
  /** US dollars. */
  cost: z.number().nonnegative().nullable(),
});
export type Tokens = z.infer<typeof tokensSchema>;

const toolCallSchema = z.object({ id: z.string(), name: z.string(), arguments: z.string() });
export type ToolCall = z.infer<typeof toolCallSchema>;

/** A message in the form of OpenAI's chat completions, with whatever fields the endpoint was sent. */
export interface ChatMessage {
  role: string;
  content?: unknown;
  [field: string]: unknown;
}

// Every task's trace has many of these, and a schema that went through their fields would copy each.
const anyObject = z.custom<Record<string, unknown>>((value) => typeof value === "object" && value !== null);
const chatMessageSchema = z.custom<ChatMessage>((value) => typeof (value as ChatMessage | null)?.role === "string");

const noteKinds = [
  "leak",
  "search_blocked",
  "browser_timeout",
  "token_limit",
  "cache_hit",
  "cache_miss",
  "compaction",
  "last_call",
  "retry",
  "vote",
  "cut",
  "adapted",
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
    /** Set for a call that is no step of the loop, such as `summary` or `vision`. */
    purpose: z.string().optional(),
    /** The model's name, where it may differ from the agent's own. */
    model: z.string().optional(),
    /** The reply in its wire format, where that holds what `model` needs back to go on, such as signed reasoning. */
    raw: z.object({ model: z.string(), format: z.string(), data: z.unknown(), repaired: z.boolean() }).optional(),
  }),
  z.object({
    ...common,
    type: z.literal("tool"),
    step: count,
    seconds: z.number(),
    call: toolCallSchema,
    output: z.string(),
    failed: z.boolean(),
    /** How many images the result had. */
    images: count.optional(),
    /** The attempt was stopped during the call. */
    cut: z.boolean().optional(),
  }),
  /**
   * A conversation with a model as it now stands: the first `kept` messages that it had, then `messages`. `tools` is
   * absent while it stays the same. A model emits it whole, and `compactContexts` reduces it to the change.
   */
  z.object({
    ...common,
    type: z.literal("context"),
    conversation: count.optional(),
    kept: count.optional(),
    messages: z.array(chatMessageSchema),
    tools: z.array(anyObject).optional(),
  }),
  /** An image that later `context` events refer to. A run folder keeps `data`, which is base64, as a file. */
  z.object({
    ...common,
    type: z.literal("image"),
    hash: z.string().regex(/^[\da-f]{64}$/),
    mediaType: z.string(),
    data: z.string().optional(),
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
  z.object({
    ...common,
    type: z.literal("note"),
    kind: z.enum(noteKinds),
    text: z.string(),
    /** With `adapted`: the API and sampling that are really sent, after the endpoint refused something. */
    sent: factsSchema.optional(),
  }),
]);
export type TraceEvent = z.infer<typeof traceEventSchema>;

export type EventOf<Type extends TraceEvent["type"]> = Extract<TraceEvent, { type: Type }>;

/** A step of a loop, or the notes that it wrote between two. */
export function isLoopReply(event: TraceEvent): event is EventOf<"model"> & { purpose?: "summary" } {
  return event.type === "model" && (event.purpose ?? "summary") === "summary";
}

export type Emit = (event: TraceEvent) => void;

/** An emitter that gives each event the time, unless it has one. */
export function stamped(emit: Emit): Emit {
  return (event) => emit(event.at === undefined ? { ...event, at: Date.now() } : event);
}
