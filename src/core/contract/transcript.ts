import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { isRecord } from "../text/json.js";
import type { ChatMessage, Emit, EventOf, TraceEvent } from "./trace.js";

// Each request repeats the whole conversation. A trace stores only what changed, and each result and image once.

/** Stands for a content that holds the result of the tool call `result`, which the trace already has. */
const resultRefSchema = z.object({ before: z.string(), result: z.string(), after: z.string() });
const imagePartSchema = z.looseObject({ type: z.literal("image_url"), image_url: z.looseObject({ url: z.string() }) });

/** In place of an image's `data:` URL, followed by its hash. */
export const IMAGE_REF = "sha256:";
const MIN_REF_CHARS = 120;

export function imageHash(base64: string): string {
  return createHash("sha256").update(base64, "base64").digest("hex");
}

/** The message with each image's URL replaced. */
export function mapImages(message: ChatMessage, replace: (url: string) => string): ChatMessage {
  if (!Array.isArray(message.content)) return message;
  const content = message.content.map((part: unknown) => {
    const image = imagePartSchema.safeParse(part).data;
    return image ? { ...image, image_url: { ...image.image_url, url: replace(image.image_url.url) } } : part;
  });
  return { ...message, content };
}

export function imageUrls({ content }: ChatMessage): string[] {
  if (!Array.isArray(content)) return [];
  return content.flatMap((part) => imagePartSchema.safeParse(part).data?.image_url.url ?? []);
}

export function messageText({ content }: ChatMessage): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.flatMap((part) => (typeof part?.text === "string" ? [part.text] : [])).join("\n");
}

/** One conversation with a model, whole. */
export interface Transcript {
  member: string | undefined;
  messages: ChatMessage[];
  tools: Record<string, unknown>[];
}

/** Turns an attempt's whole `context` events into changes, and sends each image ahead of them, once. `earlier` is its trace so far. */
export function compactContexts(emit: Emit, earlier: readonly TraceEvent[] = []): Emit {
  const conversations: Transcript[] = [];
  const results = new ToolResults();
  const images = new Set<string>();
  const reader = new TranscriptReader();
  for (const event of earlier) {
    results.see(event);
    const after = reader.read(event)?.after;
    if (after && event.type === "context") conversations[event.conversation ?? 0] = after;
  }

  function imageRef(url: string): string {
    const [head, mediaType] = /^data:([^;,]+);base64,/.exec(url) ?? [];
    if (!head || !mediaType) return url;
    const data = url.slice(head.length);
    const hash = imageHash(data);
    if (!images.has(hash)) emit({ type: "image", hash, mediaType, data });
    images.add(hash);
    return IMAGE_REF + hash;
  }

  return (event) => {
    results.see(event);
    if (event.type !== "context") return emit(event);
    const { member, messages, tools = [] } = event;
    const known = conversations.findIndex(
      (each) => each.member === member && isDeepStrictEqual(each.messages[0], messages[0]),
    );
    const [before, conversation] = [conversations[known], known < 0 ? conversations.length : known];
    conversations[conversation] = { member, messages: [...messages], tools };
    const firstChange = messages.findIndex((message, at) => !isDeepStrictEqual(message, before?.messages[at]));
    const kept = firstChange < 0 ? messages.length : firstChange;
    const sameTools = isDeepStrictEqual(tools, before?.tools);
    if (sameTools && firstChange < 0 && kept === before?.messages.length) return;
    const added = messages.slice(kept).map((message) => mapImages(results.pack(message, member), imageRef));
    emit({ ...event, conversation, kept, messages: added, tools: sameTools ? undefined : tools });
  };
}

/** Follows a trace, event by event, and gives its conversations back. Images stay as references. */
export class TranscriptReader {
  readonly #conversations = new Map<number, Transcript>();
  readonly #results = new ToolResults();

  /** For a `context` event, the conversation before and after it. */
  read(event: TraceEvent): { before: Transcript | undefined; after: Transcript } | undefined {
    this.#results.see(event);
    if (event.type !== "context") return undefined;
    const { member, conversation = 0, kept = 0 } = event;
    const before = this.#conversations.get(conversation);
    const added = event.messages.map((message) => this.#results.unpack(message, member));
    const messages = [...(before?.messages.slice(0, kept) ?? []), ...added];
    const after = { member, messages, tools: event.tools ?? before?.tools ?? [] };
    this.#conversations.set(conversation, after);
    return { before, after };
  }
}

/** The latest result for each call id. Writer and reader see the same events, so they agree even if ids repeat. */
class ToolResults {
  readonly #outputs = new Map<string, string>();
  readonly #latest = new Map<string | undefined, EventOf<"tool">>();

  see(event: TraceEvent): void {
    if (event.type !== "tool") return;
    this.#outputs.set(`${event.member} ${event.call.id}`, event.output);
    this.#latest.set(event.member, event);
  }

  pack(message: ChatMessage, member: string | undefined): ChatMessage {
    const { content, tool_call_id } = message;
    // A model without native tool calls gets a result as a user's message.
    const result = typeof tool_call_id === "string" ? tool_call_id : this.#latest.get(member)?.call.id;
    const output = this.#outputs.get(`${member} ${result}`) ?? "";
    if (typeof content !== "string" || output.length < MIN_REF_CHARS) return message;
    const at = content.indexOf(output);
    if (at < 0) return message;
    return { ...message, content: { before: content.slice(0, at), result, after: content.slice(at + output.length) } };
  }

  unpack(message: ChatMessage, member: string | undefined): ChatMessage {
    const ref = isRecord(message.content) && resultRefSchema.safeParse(message.content).data;
    if (!ref) return message;
    return { ...message, content: ref.before + (this.#outputs.get(`${member} ${ref.result}`) ?? "") + ref.after };
  }
}
