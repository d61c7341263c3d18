import { z } from "zod";
import {
  type AssistantMessage,
  type Message,
  type ModelReply,
  type ModelRequest,
  replyOf,
  type ToolSpec,
} from "../../contract/model.js";
import type { ChatMessage, Tokens } from "../../contract/trace.js";
import type { Adapter, Body, Dialect, WireOptions } from "./adapter.js";
import { oncePerMessage, reusable } from "./encode.js";
import {
  argumentsText,
  asksGatewayToCache,
  CACHE_MARK,
  count,
  dataUrlOf,
  dollars,
  forbidsCalls,
  markedForGateway,
  optionalText,
  orNull,
  withImagesAfterResults,
} from "./shared.js";

/** OpenAI's chat completions, which nearly every server speaks. */
export const chat: Adapter = {
  sampling: ["temperature", "top_p", "top_k", "seed", "max_tokens", "max_completion_tokens", "reasoning_effort"],
  open: async (endpoint, host) => (await import("./openai-client.js")).openAiPost("/chat/completions", endpoint, host),
  write,
  read,
};

function write(request: ModelRequest, options: WireOptions): Body {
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
    ...(skipThinking && { chat_template_kwargs: { enable_thinking: false } }),
    ...options.sampling,
    ...(seed !== undefined && !options.without.includes("seed") && { seed }),
  };
}

const toolLists = new WeakMap<readonly ToolSpec[], Body[]>();

export function chatTools(tools: readonly ToolSpec[]): Body[] {
  const list =
    toolLists.get(tools) ??
    tools.map(({ name, description, parameters }) => ({
      type: "function",
      function: { name, description, parameters },
    }));
  toolLists.set(tools, list);
  return reusable(list);
}

/** Messages in the form of chat completions, whatever format they came in. */
export function chatMessages(
  messages: readonly Message[],
  dialect: Dialect = { isClaude: false, without: [] },
): ChatMessage[] {
  const turns = withImagesAfterResults(messages, dialect.without.includes("user_after_tool"));
  return turns.map((message) => chatMessage(message, dialect)[0] as ChatMessage);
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
  const isSigned = dialect.isClaude || came?.thinking_blocks !== undefined;
  const kept = dialect.without.includes("reply_fields") || (stale && isSigned) ? undefined : came;
  const tool_calls = calls.map(({ id, name, arguments: given }, index) => {
    const call = kept?.tool_calls?.[index];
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
    z.object({ cached_tokens: count, cache_write_tokens: count, cache_creation_tokens: count }),
  ),
  completion_tokens_details: orNull(z.object({ reasoning_tokens: count })),
  prompt_cache_hit_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  cost: dollars,
});
const completionSchema = z.object({
  choices: z.tuple([z.object({ message: z.unknown(), finish_reason: optionalText })], z.unknown()),
  usage: orNull(usageSchema),
  timings: orNull(z.object({ cache_n: count, prompt_n: count })),
});

function read(body: unknown): ModelReply | undefined {
  const completion = completionSchema.safeParse(body).data;
  const message = messageSchema.safeParse(completion?.choices[0].message).data;
  if (!completion || !message) return undefined;
  const [{ message: data, finish_reason: finish }] = completion.choices;
  const calls = (message.tool_calls ?? []).map((call) => ({
    id: call.id ?? "",
    name: call.function.name ?? "",
    arguments: argumentsText(call.function.arguments),
  }));
  return replyOf(
    {
      text: textOf(message) || (optionalText.parse(message.refusal) ?? ""),
      thinking: thinkingOf(message),
      calls,
      tokens: tokensOf(completion),
      cut: finish === "length" || finish === "error" ? finish : undefined,
    },
    { format: "chat", data },
  );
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
    .map((each) => thoughtSchema.safeParse(each ?? "").data ?? "")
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
    cost: usage?.cost ?? null,
  };
}
