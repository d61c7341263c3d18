import { z } from "zod";
import {
  type AssistantMessage,
  type Message,
  type ModelReply,
  type Prompt,
  replyOf,
  type ToolSpec,
} from "../../contract/model.js";
import { count, fastParser, optionalText, orNull } from "../../contract/parsing.js";
import type { ChatMessage, Tokens } from "../../contract/trace.js";
import type { Json } from "../../text/json.js";
import type { Adapter, Dialect, WireOptions } from "./adapter.js";
import { oncePerMessage, oncePerObject, reusable } from "./encode.js";
import {
  asksGatewayToCache,
  CACHE_MARK,
  cacheKeyField,
  costIn,
  dataUrlOf,
  forbidsCalls,
  markedForGateway,
  statedCost,
  streams,
  textResultTurns,
  toolCallOf,
} from "./shared.js";

/** OpenAI's chat completions, which nearly every server speaks. */
export const chat: Adapter = {
  sampling: [
    "temperature",
    "top_p",
    "top_k",
    "seed",
    "max_tokens",
    "max_completion_tokens",
    "reasoning_effort",
    "service_tier",
  ],
  write,
  read,
};

function write(request: Prompt, options: WireOptions): Json {
  const { tools, schema, seed, skipThinking } = request;
  const messages = chatMessages(request.messages, options);
  const roles = messages.map(({ role }) => role);
  return {
    model: options.model,
    messages: markedForGateway(messages, roles, options),
    ...(tools.length > 0 && { tools: chatTools(tools) }),
    ...(forbidsCalls(request, options) && { tool_choice: "none" }),
    ...(schema && { response_format: { type: "json_schema", json_schema: { name: "reply", schema } } }),
    ...(asksGatewayToCache(options) && CACHE_MARK),
    ...cacheKeyField(request, options),
    ...(skipThinking && { chat_template_kwargs: { enable_thinking: false } }),
    // Without the option, a stream does not say what it used.
    ...(streams(options) && { stream: true, stream_options: { include_usage: true } }),
    ...options.sampling,
    ...(seed !== undefined && !options.without.includes("seed") && { seed }),
  };
}

export const chatTools = oncePerObject((tools: readonly ToolSpec[]): Json[] =>
  reusable(
    tools.map(({ name, description, parameters }) => ({
      type: "function",
      function: { name, description, parameters },
    })),
  ),
);

/** Messages in the form of chat completions, whatever format they came in. */
export function chatMessages(
  messages: readonly Message[],
  dialect: Dialect = { family: undefined, without: [] },
): ChatMessage[] {
  return textResultTurns(messages, dialect).map((message) => chatMessage(message, dialect)[0] as ChatMessage);
}

const chatMessage = oncePerMessage((message, dialect): ChatMessage[] => {
  if (message.role === "assistant") return [assistantMessage(message, dialect)];
  if (message.role === "tool") return [{ role: "tool", tool_call_id: message.callId, content: message.text }];
  if (message.role === "system" || !message.images?.length) return [{ role: message.role, content: message.text }];
  const images = message.images.map((image) => ({ type: "image_url", image_url: { url: dataUrlOf(image) } }));
  return [{ role: "user", content: [{ type: "text", text: message.text }, ...images] }];
});

/** As it came, unknown fields included, but for what was repaired. */
function assistantMessage({ text, calls, raw, repaired, stale }: AssistantMessage, dialect: Dialect): ChatMessage {
  const came = raw?.format === "chat" ? (raw.data as z.infer<typeof messageSchema>) : undefined;
  // Gateways put Claude's signed thinking in fields of their own.
  const isSigned = dialect.family === "claude" || came?.thinking_blocks !== undefined;
  const kept = dialect.without.includes("reply_fields") || (stale && isSigned) ? undefined : came;
  const tool_calls = calls.map(({ id, name, arguments: given }, index) => {
    const call =
      kept?.tool_calls?.[index] ?? (dialect.family === "gemini" && index === 0 ? unsignedCall(came) : undefined);
    return { ...call, id, type: "function", function: { ...call?.function, name, arguments: given } };
  });
  const { tool_calls: _, ...fields } = kept ?? {};
  const isIntact = kept && (!repaired || textOf(kept) === text);
  return {
    ...fields,
    role: "assistant",
    content: isIntact ? kept.content : text || (calls.length > 0 && !repaired ? null : ""),
    ...(calls.length > 0 && { tool_calls }),
  };
}

/** Gemini refuses a step whose first call has no signature. This value is its documented one for calls that it did not make. */
function unsignedCall(came: Json | undefined): Json & { function?: Json } {
  return {
    extra_content: came?.extra_content ?? { google: { thought_signature: "skip_thought_signature_validator" } },
  };
}

const partSchema = z.looseObject({ type: optionalText, text: optionalText });
const messageSchema = z.looseObject({
  content: z.union([z.string(), z.array(partSchema)]).nullish(),
  tool_calls: z.array(z.looseObject({ id: optionalText, function: z.looseObject({ name: optionalText }) })).nullish(),
});
const usageSchema = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: count,
  prompt_tokens_details: orNull(
    z.object({
      cached_tokens: count,
      cache_write_tokens: count,
      cache_creation_tokens: count,
      cache_creation_token_details: orNull(z.object({ ephemeral_1h_input_tokens: count })),
      web_search_requests: count,
    }),
  ),
  completion_tokens_details: orNull(z.object({ reasoning_tokens: count })),
  prompt_cache_hit_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  server_tool_use: orNull(z.object({ web_search_requests: count })),
  ...statedCost,
});
const completionSchema = z.object({
  choices: z.tuple(
    [z.object({ message: z.unknown().optional(), finish_reason: optionalText, native_finish_reason: optionalText })],
    z.unknown(),
  ),
  usage: orNull(usageSchema),
  service_tier: optionalText,
  timings: orNull(z.object({ cache_n: count, prompt_n: count })),
});
const [parseCompletion, parseMessage] = [fastParser(completionSchema), fastParser(messageSchema)];

function read(body: unknown): ModelReply | undefined {
  const completion = parseCompletion(body);
  if (!completion) return undefined;
  const [{ message: data, finish_reason: finish, native_finish_reason }] = completion.choices;
  const reason = `${finish} ${native_finish_reason}`;
  const flaw = /malformed_function_call/i.test(reason)
    ? "malformed"
    : /content_filter|refusal/.test(reason) && "refusal";
  // Gemini leaves the message out of a reply that came to nothing.
  const message = parseMessage(data ?? (flaw && {}));
  if (!message) return undefined;
  const { usage, service_tier: serviceTier } = completion;
  const details = usage?.prompt_tokens_details;
  const calls = (message.tool_calls ?? []).map(({ id, function: called }) => toolCallOf({ ...called, id }));
  const text = textOf(message) || (typeof message.refusal === "string" ? message.refusal : "");
  const isUseless = calls.length === 0 && (flaw === "malformed" || !text);
  const cut = flaw && isUseless ? flaw : finish === "length" || finish === "error" ? finish : undefined;
  const extras = {
    serviceTier,
    searches: usage?.server_tool_use?.web_search_requests ?? details?.web_search_requests,
    longCacheWrite: details?.cache_creation_token_details?.ephemeral_1h_input_tokens,
  };
  const tokens = tokensOf(completion);
  return replyOf({ text, thinking: thinkingOf(message), calls, tokens, extras, cut }, { format: "chat", data });
}

function isThought({ type }: z.infer<typeof partSchema>): boolean {
  return /thinking|reasoning/.test(type ?? "");
}

function textOf({ content }: z.infer<typeof messageSchema>): string {
  if (!Array.isArray(content)) return content ?? "";
  return content.map((part) => (isThought(part) ? "" : (part.text ?? ""))).join("");
}

const thoughtSchema = z.union([
  z.string(),
  z.array(partSchema).transform((parts) => parts.map(({ text }) => text ?? "").join("")),
]);

function thinkingOf({ content, reasoning_content, reasoning }: z.infer<typeof messageSchema>): string {
  const inParts = Array.isArray(content) ? content.filter(isThought).map((part) => part.thinking ?? part.text) : [];
  return [reasoning_content || reasoning, ...inParts]
    .map((each) => (each && thoughtSchema.safeParse(each).data) || "")
    .join("");
}

function tokensOf({ usage, timings }: z.infer<typeof completionSchema>): Tokens {
  const timed = timings?.prompt_n == null ? null : timings.prompt_n + (timings.cache_n ?? 0);
  const prompt = usage?.prompt_tokens ?? timed;
  const stated = usage?.completion_tokens ?? null;
  const details = usage?.prompt_tokens_details;
  // Gemini and xAI count thinking only in the total.
  const unlisted = prompt === null || stated === null ? 0 : Math.max((usage?.total_tokens ?? 0) - prompt - stated, 0);
  const cached = details?.cached_tokens ?? usage?.prompt_cache_hit_tokens ?? usage?.cache_read_input_tokens;
  const written = details?.cache_write_tokens ?? details?.cache_creation_tokens ?? usage?.cache_creation_input_tokens;
  return {
    prompt,
    cached: timings?.cache_n ?? cached ?? null,
    cache_write: written ?? undefined,
    completion: stated === null ? null : stated + unlisted,
    reasoning: unlisted || (usage?.completion_tokens_details?.reasoning_tokens ?? undefined),
    cost: costIn(usage),
  };
}
