import type {
  Base64ImageSource,
  ContentBlockParam,
  ImageBlockParam,
  TextBlockParam,
} from "@anthropic-ai/sdk/resources/messages";
import { z } from "zod";
import {
  type AssistantMessage,
  type Message,
  type ModelReply,
  type Prompt,
  replyOf,
  type ToolMessage,
  type UserMessage,
} from "../../contract/model.js";
import { count, optionalText, orNull } from "../../contract/parsing.js";
import type { Tokens } from "../../contract/trace.js";
import type { Json } from "../../text/json.js";
import type { Adapter, Dialect, WireOptions } from "./adapter.js";
import { oncePerMessage } from "./encode.js";
import {
  base64Of,
  CACHE_MARK,
  cachePositions,
  costIn,
  forbidsCalls,
  statedCost,
  streams,
  toolCallOf,
  withImagesAfterResults,
  withRemarksApart,
} from "./shared.js";

/** Anthropic's Messages API. */
export const anthropic: Adapter = {
  sampling: ["temperature", "top_p", "top_k", "max_tokens", "reasoning_effort"],
  write,
  read,
};

/** For models that take a number of tokens in place of an effort. */
const THINKING_BUDGETS: Record<string, number> = { minimal: 1024, low: 2048, medium: 8192, high: 16_384 };

interface Turn {
  role: Message["role"];
  content: ContentBlockParam[];
}

function write(request: Prompt, options: WireOptions): Json {
  const { tools, schema } = request;
  const { reasoning_effort: _, ...sampling } = options.sampling;
  // Servers that translate this format for other models drop the images inside a tool result.
  const messages =
    options.family === "claude"
      ? withRemarksApart(request.messages, options)
      : withImagesAfterResults(request.messages);
  const all = turnsOf(messages, options);
  const isLastCall = forbidsCalls(request, options);
  // A change of `tool_choice` voids the cache of the messages, and nothing would read a new one.
  const turns = options.without.includes("cache_marks") || isLastCall ? all : markedForCache(all);
  const system = turns.flatMap(({ role, content }) => (role === "system" ? content : []));
  const { thinking, effort } = thinkingFields(options);
  return {
    model: options.model,
    ...(system.length > 0 && { system }),
    messages: turns.filter(({ role }) => role !== "system"),
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters })),
    }),
    ...(isLastCall && { tool_choice: { type: "none" } }),
    ...((effort || schema) && { output_config: { effort, format: schema && { type: "json_schema", schema } } }),
    thinking,
    ...(streams(options) && { stream: true }),
    ...sampling,
  };
}

/** With no effort set, the model thinks as its own default says. */
function thinkingFields({ sampling, without }: WireOptions): { thinking?: Json; effort?: string } {
  const effort = sampling.reasoning_effort?.toString();
  if (effort === undefined) return {};
  if (effort === "none") return { thinking: { type: "disabled" } };
  if (!without.includes("adaptive_thinking")) return { thinking: { type: "adaptive" }, effort };
  const budget = Math.min(THINKING_BUDGETS[effort] ?? Infinity, Math.floor(Number(sampling.max_tokens) * 0.75));
  return { thinking: { type: "enabled", budget_tokens: Math.max(budget, 1024) } };
}

/** Results are blocks of a user turn, and all those of one step must be in the same turn. */
function turnsOf(messages: readonly Message[], options: WireOptions): Turn[] {
  const turns: Turn[] = [];
  for (const message of messages) {
    const role = message.role === "tool" ? "user" : message.role;
    const content = blocksOf(message, options);
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...content);
    else if (content.length > 0) turns.push({ role, content: [...content] });
  }
  return turns;
}

function markedForCache(turns: Turn[]): Turn[] {
  const positions = cachePositions(turns.map(({ role }) => role));
  return turns.map((turn, index) => {
    const last = turn.content.at(-1);
    if (!last || !positions.has(index)) return turn;
    return { ...turn, content: turn.content.with(-1, { ...last, ...CACHE_MARK } as ContentBlockParam) };
  });
}

const blocksOf = oncePerMessage(writeBlocks);

function writeBlocks(message: Message, options: Dialect): ContentBlockParam[] {
  if (message.role === "assistant") return assistantBlocks(message, options);
  if (message.role === "system") return textBlocks(message.text);
  if (message.role === "user") return textAndImages(message);
  const content = options.family === "claude" && message.images?.length ? textAndImages(message) : message.text;
  return [{ type: "tool_result", tool_use_id: message.callId, content }];
}

/** A block of only white space is refused. */
function textBlocks(text: string): TextBlockParam[] {
  return text.trim() ? [{ type: "text", text }] : [];
}

function textAndImages({ text, images = [] }: UserMessage | ToolMessage): (TextBlockParam | ImageBlockParam)[] {
  const pictures = images.map((image): ImageBlockParam => {
    const media_type = image.mediaType as Base64ImageSource["media_type"];
    return { type: "image", source: { type: "base64", media_type, data: base64Of(image) } };
  });
  return [...textBlocks(text), ...pictures];
}

function assistantBlocks(message: AssistantMessage, { without }: Dialect): ContentBlockParam[] {
  const { text, calls, raw, repaired, stale } = message;
  const isUsable = raw?.format === "anthropic" && !stale && !without.includes("reply_fields");
  const came = isUsable ? (raw.data as ContentBlockParam[]) : [];
  if (isUsable && !repaired) return came.filter((block) => block.type !== "text" || block.text?.trim());
  return [
    ...came.filter(({ type }) => type === "thinking" || type === "redacted_thinking"),
    ...textBlocks(text),
    ...calls.map(({ id, name, arguments: json }): ContentBlockParam => {
      return { type: "tool_use", id, name, input: JSON.parse(json) };
    }),
  ];
}

const blockSchema = z.object({
  type: z.string(),
  text: optionalText,
  thinking: optionalText,
  id: optionalText,
  name: optionalText,
  input: z.unknown().optional(),
});
const usageSchema = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  output_tokens_details: orNull(z.object({ thinking_tokens: count })),
  cache_creation: orNull(z.object({ ephemeral_1h_input_tokens: count })),
  server_tool_use: orNull(z.object({ web_search_requests: count })),
  service_tier: optionalText,
  speed: optionalText,
  inference_geo: optionalText,
  ...statedCost,
});
const messageSchema = z.object({
  content: z.array(blockSchema),
  stop_reason: optionalText,
  usage: orNull(usageSchema),
});

const CUTS: Record<string, ModelReply["cut"]> = {
  max_tokens: "length",
  model_context_window_exceeded: "length",
  refusal: "refusal",
};

function read(body: unknown): ModelReply | undefined {
  const message = messageSchema.safeParse(body).data;
  if (!message) return undefined;
  const { content, stop_reason, usage } = message;
  const uses = content.filter(({ type }) => type === "tool_use");
  const calls = uses.map((use) => toolCallOf({ ...use, arguments: use.input }));
  return replyOf(
    {
      text: content.map(({ type, text }) => (type === "text" && text) || "").join(""),
      thinking: content.flatMap(({ thinking }) => thinking || []).join("\n"),
      calls,
      tokens: tokensOf(usage),
      extras: {
        longCacheWrite: usage?.cache_creation?.ephemeral_1h_input_tokens,
        searches: usage?.server_tool_use?.web_search_requests,
        serviceTier: usage?.service_tier,
        options: [usage?.speed, usage?.inference_geo],
      },
      cut: CUTS[stop_reason ?? ""],
    },
    { format: "anthropic", data: (body as Json).content },
  );
}

/** `input_tokens` is only what follows the last cache mark. */
function tokensOf(usage: z.infer<typeof usageSchema> | null): Tokens {
  const [cached, written] = [usage?.cache_read_input_tokens ?? null, usage?.cache_creation_input_tokens ?? undefined];
  return {
    prompt: usage?.input_tokens == null ? null : usage.input_tokens + (cached ?? 0) + (written ?? 0),
    cached,
    cache_write: written,
    completion: usage?.output_tokens ?? null,
    reasoning: usage?.output_tokens_details?.thinking_tokens ?? undefined,
    cost: costIn(usage),
  };
}
