import type { ResponseInputItem, Tool } from "openai/resources/responses/responses";
import { z } from "zod";
import { type AssistantMessage, type Message, type ModelReply, type Prompt, replyOf } from "../../contract/model.js";
import { count, optionalText, orNull } from "../../contract/parsing.js";
import type { Tokens } from "../../contract/trace.js";
import type { Json } from "../../text/json.js";
import type { Adapter, Dialect, WireOptions } from "./adapter.js";
import { oncePerMessage } from "./encode.js";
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

/** OpenAI's Responses API. Nothing is stored there, so reasoning travels back encrypted with each request. */
export const responses: Adapter = {
  sampling: ["temperature", "top_p", "max_tokens", "max_completion_tokens", "reasoning_effort", "service_tier"],
  write,
  read,
};

function write(request: Prompt, options: WireOptions): Json {
  const { sampling, without } = options;
  const { schema } = request;
  const tools = request.tools.map(
    ({ name, description, parameters }): Tool => ({ type: "function", name, description, parameters, strict: false }),
  );
  const turns = textResultTurns(request.messages, options);
  const items = turns.flatMap((message) => itemsOf(message, options));
  const roles = turns.flatMap((message) => itemsOf(message, options).map(() => message.role));
  return {
    model: options.model,
    input: markedForGateway(items, roles, options),
    ...(tools.length > 0 && { tools }),
    ...(forbidsCalls(request, options) && { tool_choice: "none" }),
    ...(schema && { text: { format: { type: "json_schema", name: "reply", schema, strict: false } } }),
    ...(sampling.reasoning_effort !== undefined && { reasoning: { effort: sampling.reasoning_effort } }),
    ...(asksGatewayToCache(options) && CACHE_MARK),
    ...cacheKeyField(request, options),
    service_tier: sampling.service_tier,
    temperature: sampling.temperature,
    top_p: sampling.top_p,
    max_output_tokens: sampling.max_completion_tokens ?? sampling.max_tokens,
    store: false,
    ...(streams(options) && { stream: true }),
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

function assistantItems(message: AssistantMessage, { family, without }: Dialect): ResponseInputItem[] {
  const { text, calls, raw, repaired, stale } = message;
  const isUsable = raw?.format === "responses" && !without.includes("reply_fields") && !(stale && family === "claude");
  const came = isUsable ? (raw.data as ResponseInputItem[]) : [];
  if (isUsable && !repaired) return came;
  // llama-server takes an assistant's text only in this long form.
  const content = [{ type: "output_text", text, annotations: [] }];
  const phase = came.flatMap((item) => ("phase" in item ? [item.phase] : [])).at(-1);
  const said = { type: "message", role: "assistant", content, phase };
  return [
    ...came.filter(({ type }) => type === "reasoning"),
    ...(text ? [said as ResponseInputItem] : []),
    ...calls.map(({ id, ...call }): ResponseInputItem => ({ type: "function_call", call_id: id, ...call })),
  ];
}

const parts = z.array(z.object({ text: optionalText, refusal: optionalText })).catch([]);
const itemSchema = z.object({
  type: z.string(),
  phase: optionalText,
  action: orNull(z.object({ type: optionalText })),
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
  ...statedCost,
});
const responseSchema = z.object({
  status: optionalText,
  service_tier: optionalText,
  incomplete_details: orNull(z.object({ reason: optionalText })),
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
  const calls = ofType("function_call");
  // Commentary is the model's word on its way, and may hold a guess. Only beside calls is it the reply's text.
  const isComment = ({ phase }: { phase?: string | null }): boolean => phase === "commentary" && calls.length === 0;
  const text = textIn(ofType("message").filter((item) => !isComment(item)));
  const isFiltered = response.incomplete_details?.reason === "content_filter";
  const isCut = response.status === "incomplete" && !isFiltered;
  const searches = ofType("web_search_call").filter(({ action }) => (action?.type ?? "search") === "search").length;
  return replyOf(
    {
      text,
      thinking: textIn([...ofType("reasoning"), ...ofType("message").filter(isComment)]),
      calls: calls.map((item) => toolCallOf({ ...item, id: item.call_id })),
      tokens: tokensOf(response.usage),
      extras: { serviceTier: response.service_tier, searches },
      cut: isCut ? "length" : response.status === "failed" ? "error" : isFiltered && !text ? "refusal" : undefined,
    },
    { format: "responses", data: (body as Json).output },
  );
}

function tokensOf(usage: z.infer<typeof usageSchema> | null): Tokens {
  return {
    prompt: usage?.input_tokens ?? null,
    cached: usage?.input_tokens_details?.cached_tokens ?? null,
    cache_write: usage?.input_tokens_details?.cache_write_tokens ?? undefined,
    completion: usage?.output_tokens ?? null,
    reasoning: usage?.output_tokens_details?.reasoning_tokens ?? undefined,
    cost: costIn(usage),
  };
}
