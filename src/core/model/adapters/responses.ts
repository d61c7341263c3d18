import type { ResponseInputItem, Tool } from "openai/resources/responses/responses";
import { z } from "zod";
import {
  type AssistantMessage,
  type Message,
  type ModelReply,
  type ModelRequest,
  replyOf,
} from "../../contract/model.js";
import type { Tokens } from "../../contract/trace.js";
import type { Adapter, Body, Dialect, WireOptions } from "./adapter.js";
import { oncePerMessage } from "./encode.js";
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

/** OpenAI's Responses API. Nothing is stored there, so reasoning travels back encrypted with each request. */
export const responses: Adapter = {
  sampling: ["temperature", "top_p", "max_tokens", "max_completion_tokens", "reasoning_effort"],
  open: async (endpoint, host) => (await import("./openai-client.js")).openAiPost("/responses", endpoint, host),
  write,
  read,
};

function write(request: ModelRequest, options: WireOptions): Body {
  const { sampling, without } = options;
  const { schema } = request;
  const tools = request.tools.map(
    ({ name, description, parameters }): Tool => ({ type: "function", name, description, parameters, strict: false }),
  );
  const turns = withImagesAfterResults(request.messages, without.includes("user_after_tool")).flatMap((message) =>
    itemsOf(message, options).map((item) => ({ item, role: message.role })),
  );
  return {
    model: options.model,
    input: markedForGateway(
      turns.map(({ item }) => item),
      turns.map(({ role }) => role),
      options,
    ),
    ...(tools.length > 0 && { tools }),
    ...(forbidsCalls(request, options) && { tool_choice: "none" }),
    ...(schema && { text: { format: { type: "json_schema", name: "reply", schema, strict: false } } }),
    ...(sampling.reasoning_effort !== undefined && { reasoning: { effort: sampling.reasoning_effort } }),
    ...(asksGatewayToCache(options) && CACHE_MARK),
    temperature: sampling.temperature,
    top_p: sampling.top_p,
    max_output_tokens: sampling.max_completion_tokens ?? sampling.max_tokens,
    store: false,
    ...(!without.includes("encrypted_reasoning") && { include: ["reasoning.encrypted_content"] }),
  };
}

const itemsOf = oncePerMessage(writeItems);

function writeItems(message: Message, options: Dialect): ResponseInputItem[] {
  if (message.role === "assistant") return assistantItems(message, options);
  if (message.role === "tool") return [{ type: "function_call_output", call_id: message.callId, output: message.text }];
  if (message.role === "system" || !message.images?.length) return [{ role: message.role, content: message.text }];
  const images = message.images.map((image) => ({
    type: "input_image" as const,
    image_url: dataUrlOf(image),
    detail: "auto" as const,
  }));
  return [{ role: "user", content: [{ type: "input_text", text: message.text }, ...images] }];
}

function assistantItems(message: AssistantMessage, { isClaude, without }: Dialect): ResponseInputItem[] {
  const { text, calls, raw, repaired, stale } = message;
  const isUsable = raw?.format === "responses" && !without.includes("reply_fields") && !(stale && isClaude);
  const came = isUsable ? (raw.data as ResponseInputItem[]) : [];
  if (isUsable && !repaired) return came;
  // llama-server takes an assistant's text only in this long form.
  const said = { type: "message", role: "assistant", content: [{ type: "output_text", text, annotations: [] }] };
  return [
    ...came.filter(({ type }) => type === "reasoning"),
    ...(text ? [said as ResponseInputItem] : []),
    ...calls.map(({ id, ...call }): ResponseInputItem => ({ type: "function_call", call_id: id, ...call })),
  ];
}

const parts = z.array(z.object({ text: optionalText, refusal: optionalText })).catch([]);
const itemSchema = z.object({
  type: z.string(),
  content: parts,
  summary: parts,
  call_id: optionalText,
  name: optionalText,
  arguments: z.unknown().optional(),
});
const usageSchema = z.object({
  input_tokens: count,
  output_tokens: count,
  input_tokens_details: orNull(z.object({ cached_tokens: count, cache_write_tokens: count })),
  output_tokens_details: orNull(z.object({ reasoning_tokens: count })),
  cost: dollars,
});
const responseSchema = z.object({
  status: optionalText,
  incomplete_details: z.object({ reason: optionalText }).nullish().catch(null),
  output: z.array(itemSchema),
  usage: orNull(usageSchema),
});

function read(body: unknown): ModelReply | undefined {
  const response = responseSchema.safeParse(body).data;
  if (!response) return undefined;
  const ofType = (type: string): typeof response.output => response.output.filter((item) => item.type === type);
  const textIn = (items: typeof response.output): string =>
    items
      .flatMap(({ content, summary }) => (content.length > 0 ? content : summary))
      .flatMap(({ text, refusal }) => text || refusal || [])
      .join("\n");
  const isCut = response.status === "incomplete" && response.incomplete_details?.reason !== "content_filter";
  return replyOf(
    {
      text: textIn(ofType("message")),
      thinking: textIn(ofType("reasoning")),
      calls: ofType("function_call").map((item) => ({
        id: item.call_id ?? "",
        name: item.name ?? "",
        arguments: argumentsText(item.arguments),
      })),
      tokens: tokensOf(response.usage),
      cut: isCut ? "length" : response.status === "failed" ? "error" : undefined,
    },
    { format: "responses", data: (body as Body).output },
  );
}

function tokensOf(usage: z.infer<typeof usageSchema> | null): Tokens {
  return {
    prompt: usage?.input_tokens ?? null,
    cached: usage?.input_tokens_details?.cached_tokens ?? null,
    cache_write: usage?.input_tokens_details?.cache_write_tokens ?? undefined,
    completion: usage?.output_tokens ?? null,
    reasoning: usage?.output_tokens_details?.reasoning_tokens ?? undefined,
    cost: usage?.cost ?? null,
  };
}
