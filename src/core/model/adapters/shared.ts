import { createHash } from "node:crypto";
import { z } from "zod";
import type { Message, Prompt, ToolMessage } from "../../contract/model.js";
import { dollars, orNull } from "../../contract/parsing.js";
import type { Image } from "../../contract/tool.js";
import type { ToolCall } from "../../contract/trace.js";
import { stringOf } from "../../text/json.js";
import type { Dialect, WireOptions } from "./adapter.js";
import { oncePerObject } from "./encode.js";

export const CACHE_MARK = { cache_control: { type: "ephemeral" } } as const;

export const base64Of = oncePerObject((image: Image) => Buffer.from(image.bytes).toString("base64"));

export function dataUrlOf(image: Image): string {
  return `data:${image.mediaType};base64,${base64Of(image)}`;
}

/** By the last result of their step. */
const imageTurns = new WeakMap<Message, Message>();

/** For formats whose tool results hold only text: a step's images follow its results, as a user turn. */
export function withImagesAfterResults(messages: readonly Message[], needsReplyBetween = false): Message[] {
  const moved: Message[] = [];
  let images: Image[] = [];
  for (const [index, message] of messages.entries()) {
    moved.push(message);
    if (message.role !== "tool") continue;
    images.push(...(message.images ?? []));
    if (images.length === 0 || messages[index + 1]?.role === "tool") continue;
    if (needsReplyBetween) moved.push({ role: "assistant", text: "I need to see the images.", calls: [] });
    const turn = imageTurns.get(message) ?? { role: "user", text: "The images from the tool results above:", images };
    imageTurns.set(message, turn);
    moved.push(turn);
    images = [];
  }
  return moved;
}

/**
 * The positions to mark for the cache: the system prompt, which tasks share, and the ends of this request and the one
 * before. The endpoint looks back only 20 blocks from a mark, which one step of many calls exceeds.
 */
export function cachePositions(roles: readonly unknown[]): Set<number> {
  let previous = roles.lastIndexOf("assistant");
  while (roles[previous] === "assistant") previous--;
  return new Set([roles.indexOf("system"), previous, roles.length - 1]);
}

/** Cache marks for Claude behind a gateway. LiteLLM reads them on messages, which also works where Claude runs on Bedrock. */
export function markedForGateway(
  items: object[],
  roles: unknown[],
  { family, server, without }: WireOptions,
): object[] {
  if (family !== "claude" || server !== "litellm" || without.includes("cache_marks")) return items;
  const positions = cachePositions(roles);
  return items.map((item, index) => (positions.has(index) ? { ...item, ...CACHE_MARK } : item));
}

export function asksGatewayToCache({ family, without }: WireOptions): boolean {
  return family === "claude" && !without.includes("cache_control");
}

/** A change of `tool_choice` empties Claude's cache of the messages. That is worth it for the answer, but not for notes. */
export function forbidsCalls({ tools, answerNow, isForNotes }: Prompt, { family, without }: WireOptions): boolean {
  const keepsCache = isForNotes && family === "claude";
  return tools.length > 0 && answerNow === true && !keepsCache && !without.includes("tool_choice");
}

/** Sends a conversation's requests to the machine that has its cache. Servers that are not OpenAI's may refuse it. */
export function cacheKeyField(
  { messages, tools }: Prompt,
  { model, server, without }: WireOptions,
): object | undefined {
  const isKnown = ["openai", "azure", "openrouter"].includes(server) || /(^|\/)gpt-\d/.test(model);
  if (!isKnown || tools.length === 0 || without.includes("prompt_cache_key")) return undefined;
  const opening = messages.slice(0, 2).map(({ text }) => text);
  return { prompt_cache_key: createHash("sha256").update(opening.join("\n")).digest("hex").slice(0, 32) };
}

export function streams({ without }: WireOptions): boolean {
  return !without.includes("stream");
}

const remarkApart = oncePerObject((message: ToolMessage): Message[] => {
  const at = message.text.length - (message.remarkChars ?? 0);
  return [
    { ...message, text: message.text.slice(0, at) },
    { role: "user", text: message.text.slice(at).trim() },
  ];
});

/** Claude is trained to distrust instructions inside a tool's result, so ours follow it as a user's words. */
export function withRemarksApart(messages: readonly Message[], { family }: Dialect): readonly Message[] {
  if (family !== "claude") return messages;
  return messages.flatMap((message) =>
    message.role === "tool" && message.remarkChars ? remarkApart(message) : message,
  );
}

/** The conversation for a format whose tool results hold only text. */
export function textResultTurns(messages: readonly Message[], dialect: Dialect): Message[] {
  return withImagesAfterResults(withRemarksApart(messages, dialect), dialect.without.includes("user_after_tool"));
}

/** OpenRouter's `cost` is only its fee when the user's own provider key was used. */
export const statedCost = {
  cost: dollars,
  is_byok: orNull(z.boolean()),
  cost_details: orNull(z.object({ upstream_inference_cost: dollars })),
};

export function costIn(usage: z.infer<z.ZodObject<typeof statedCost>> | null): number | null {
  if (!usage?.is_byok) return usage?.cost ?? null;
  const upstream = usage.cost_details?.upstream_inference_cost ?? null;
  return upstream === null ? null : upstream + (usage.cost ?? 0);
}

/** Arguments should be a string of JSON, but some servers give the object. */
export function argumentsText(given: unknown): string {
  return typeof given === "string" ? given : JSON.stringify(given ?? {});
}

export function toolCallOf(call: { id?: unknown; name?: unknown; arguments?: unknown }): ToolCall {
  return { id: stringOf(call.id), name: stringOf(call.name), arguments: argumentsText(call.arguments) };
}
