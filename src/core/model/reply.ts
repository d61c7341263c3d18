import { randomBytes } from "node:crypto";
import { jsonrepair } from "jsonrepair";
import { z } from "zod";
import type { Tokens, ToolCall } from "../contract/trace.js";
import { EndpointFault } from "./faults.js";
import type { AssistantMessage, ModelReply, WireCall } from "./model.js";

const count = z.number().int().nonnegative().nullable().catch(null);
const optionalText = z.string().nullish().catch(undefined);

const callSchema = z.looseObject({
  id: optionalText,
  function: z.looseObject({ name: z.string(), arguments: z.unknown().optional() }),
});
const messageSchema = z.looseObject({
  content: z.union([z.string(), z.array(z.looseObject({ text: optionalText }))]).nullish(),
  tool_calls: z.array(callSchema).nullish(),
});
const usageSchema = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  prompt_tokens_details: z.object({ cached_tokens: count }).nullable().catch(null),
  prompt_cache_hit_tokens: count,
  cost: z.number().nonnegative().nullable().catch(null),
});
const completionSchema = z.object({
  choices: z.tuple([z.object({ message: z.unknown(), finish_reason: optionalText })], z.unknown()),
  usage: usageSchema.nullable().catch(null),
  timings: z.object({ cache_n: count, prompt_n: count }).nullable().catch(null),
});

/** Reads a chat completion. `toolNames` are the tools whose calls are picked up where they were left in text. */
export function readCompletion(body: unknown, toolNames: readonly string[]): ModelReply {
  const completion = completionSchema.safeParse(body).data;
  const parsed = messageSchema.safeParse(completion?.choices[0].message).data;
  if (!completion || !parsed) throw new EndpointFault("The reply is not a chat completion.", 502);
  const original = completion.choices[0].message as AssistantMessage;
  const cutOff = completion.choices[0].finish_reason === "length";

  const content =
    typeof parsed.content === "string"
      ? parsed.content
      : (parsed.content ?? []).map((part) => part.text ?? "").join("");
  const { text, thinking } = splitThinking(content, parsed.reasoning_content ?? parsed.reasoning ?? "");
  const reply = {
    text: text || (optionalText.parse(parsed.refusal) ?? ""),
    thinking,
    tokens: tokensOf(completion),
    cutOff,
  };

  const native = parsed.tool_calls ?? [];
  // A call in the thinking counts only when the model went on to say nothing: otherwise it was just a thought.
  const found = native.length > 0 ? native : strandedCalls(text || thinking, toolNames);
  if (found.length === 0) return { ...reply, calls: [], message: { ...original, role: "assistant" } };

  const calls = found.map((call, index): ToolCall => {
    const usable = call.id && found.findIndex(({ id }) => id === call.id) === index;
    const id = usable && call.id ? call.id : `call_${randomBytes(6).toString("hex")}`;
    return { id, name: call.function.name, arguments: argumentsOf(call.function.arguments, cutOff) };
  });
  const wire = calls.map((call, index): WireCall => {
    // Invalid JSON in history makes llama-server fail every later request.
    const safe = isJsonObject(call.arguments) ? call.arguments : "{}";
    const came = original.tool_calls?.[index];
    return {
      ...came,
      id: call.id,
      type: "function",
      function: { ...came?.function, name: call.name, arguments: safe },
    };
  });
  const moved = native.length === 0 ? { content: content.replace(strandedPattern, "").trim() } : {};
  return { ...reply, calls, message: { ...original, role: "assistant", ...moved, tool_calls: wire } };
}

function tokensOf({ usage, timings }: z.infer<typeof completionSchema>): Tokens {
  const timed = timings?.prompt_n == null ? null : timings.prompt_n + (timings.cache_n ?? 0);
  return {
    prompt: usage?.prompt_tokens ?? timed,
    cached: timings?.cache_n ?? usage?.prompt_tokens_details?.cached_tokens ?? usage?.prompt_cache_hit_tokens ?? null,
    completion: usage?.completion_tokens ?? null,
    cost: usage?.cost ?? null,
  };
}

/** Some templates open the `<think>` block themselves, and a reply that is cut off never closes it. */
function splitThinking(content: string, field: unknown): { text: string; thinking: string } {
  const close = content.lastIndexOf("</think>");
  const end = close >= 0 ? close + "</think>".length : content.trimStart().startsWith("<think>") ? content.length : 0;
  const inline = content.slice(0, end).replace(/<\/?think>/g, "");
  return { text: content.slice(end).trim(), thinking: `${typeof field === "string" ? field : ""}${inline}`.trim() };
}

const strandedPattern = /<tool_call>([\s\S]*?)(?:<\/tool_call>|$)/g;
const strandedSchema = z.object({
  name: z.string(),
  arguments: z.unknown().optional(),
  parameters: z.unknown().optional(),
});

/** Calls that the server's parser missed: in `<tool_call>` tags as JSON or as Qwen's XML, or as the whole reply. */
function strandedCalls(text: string, toolNames: readonly string[]): z.infer<typeof callSchema>[] {
  if (toolNames.length === 0) return [];
  const tagged = [...text.matchAll(strandedPattern)].map((match) => match[1] ?? "");
  const bare = text.replace(/^```(json)?|```$/g, "").trim();
  return (tagged.length > 0 ? tagged : bare.startsWith("{") ? [bare] : []).flatMap((body) => {
    const call = strandedSchema.safeParse(xmlCall(body) ?? lenientJson(body)).data;
    if (!call || (tagged.length === 0 && !toolNames.includes(call.name))) return [];
    return [{ function: { name: call.name, arguments: call.arguments ?? call.parameters } }];
  });
}

function xmlCall(body: string): unknown {
  const name = /<function=([\w-]+)>/.exec(body)?.[1];
  const fields = [...body.matchAll(/<parameter=(\w+)>\n?([\s\S]*?)\n?<\/parameter>/g)].map((match) => match.slice(1));
  return name && { name, arguments: Object.fromEntries(fields) };
}

/** Arguments that were cut off are not repaired: half a program or half a number would run as if it were whole. */
function argumentsOf(given: unknown, cutOff: boolean): string {
  if (typeof given !== "string") return JSON.stringify(given ?? {});
  if (given.trim() === "") return "{}";
  if (isJsonObject(given) || cutOff || !/\}[\s`"]*$/.test(given)) return given;
  const repaired = lenientJson(given);
  const json = typeof repaired === "string" ? repaired : JSON.stringify(repaired ?? null);
  return isJsonObject(json) ? json : given;
}

function lenientJson(text: string): unknown {
  try {
    return JSON.parse(jsonrepair(text));
  } catch {
    return undefined;
  }
}

function isJsonObject(text: string): boolean {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null && !Array.isArray(value);
  } catch {
    return false;
  }
}
