import { attempt } from "es-toolkit";
import { withAttempt } from "../../core/attempt/context.js";
import { type AssistantMessage, type ModelReply, replyOf, type UserMessage } from "../../core/contract/model.js";
import { type EndedBy, endedBySchema } from "../../core/contract/solver.js";
import type { Image, Tool, ToolContext } from "../../core/contract/tool.js";
import { type EventOf, isLoopReply, type TraceEvent } from "../../core/contract/trace.js";
import { IMAGE_REF, imageUrls, type Transcript, TranscriptReader } from "../../core/contract/transcript.js";
import { isRecord, strictJson } from "../../core/text/json.js";
import { type CallResult, inputOf } from "./calls.js";

// An attempt goes on by running the loop again on its stored replies and results, which rebuilds its history for free.

export interface StoredStep {
  number: number;
  reply: ModelReply;
  isNotes: boolean;
  /** The limit that made this the last call. */
  limit: EndedBy | undefined;
  /** By call id. A call that was cut off has none. */
  results: Map<string, StoredResult>;
}

type StoredResult = CallResult & { event: EventOf<"tool"> };

interface StoredWork {
  question: UserMessage;
  steps: StoredStep[];
}

/** What one loop has done before: the main one's, or that of the sub-agent `member`. Undefined if it has no reply yet. */
export function storedWork(events: readonly TraceEvent[], model: string, member?: string): StoredWork | undefined {
  const work: StoredWork = { question: { role: "user", text: "" }, steps: [] };
  const transcripts = new TranscriptReader();
  let limit: EndedBy | undefined;
  for (const event of events.filter((each) => each.member === member)) {
    const step = work.steps.at(-1);
    const sent = transcripts.read(event)?.after;
    const images = sent ? latestImages(sent, events) : [];
    const lastResult = step && [...step.results.values()].at(-1);
    if (images.length > 0 && lastResult) lastResult.images = images;
    if (images.length > 0 && !step) work.question.images = images;
    if (event.type === "prompt") work.question.text = event.text;
    if (event.type === "tool" && !event.cut)
      step?.results.set(event.call.id, { id: event.call.id, text: event.output, event });
    if (event.type === "note" && event.kind === "last_call") limit = endedBySchema.safeParse(event.text).data;
    if (event.type === "note" && event.kind === "token_limit" && step) step.reply.cut = "length";
    if (!isLoopReply(event)) continue;
    const isNotes = event.purpose !== undefined;
    work.steps.push({ number: event.step, reply: storedReply(event, model), isNotes, limit, results: new Map() });
  }
  // A result's images are stored with the next request, so without one the result is not whole.
  const results = work.steps.at(-1)?.results ?? new Map<string, StoredResult>();
  if (![...results.values()].some(({ images }) => images))
    for (const [id, { event }] of results) if (event.images) results.delete(id);
  return work.steps.length > 0 && work.question.text ? work : undefined;
}

function storedReply({ text, thinking = "", calls, tokens, raw }: EventOf<"model">, model: string): ModelReply {
  const reply = replyOf({ text, thinking, calls, tokens });
  const message: AssistantMessage = {
    ...reply.message,
    calls: calls.map((call) => (isRecord(strictJson(call.arguments)) ? call : { ...call, arguments: "{}" })),
    // Another model would refuse this one's signatures.
    ...(raw?.model === model && { raw, repaired: raw.repaired }),
  };
  return { ...reply, message };
}

/** The images that a request of the loop holds after the model's latest reply. */
function latestImages({ messages }: Transcript, events: readonly TraceEvent[]): Image[] {
  if (messages[0]?.role !== "system") return [];
  const urls = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1).flatMap(imageUrls);
  return urls.flatMap((url) => {
    const image = events.find((event) => event.type === "image" && IMAGE_REF + event.hash === url);
    return image?.type === "image" && image.data
      ? [{ mediaType: image.mediaType, bytes: Buffer.from(image.data, "base64") }]
      : [];
  });
}

/** Has each tool bring back what its stored calls left, off the clock. Gives what the model must know of the rest. */
export async function restoreTools(
  steps: StoredStep[],
  tools: readonly Tool[],
  context: ToolContext,
): Promise<string[]> {
  const { emit, budget } = context;
  const events = steps.flatMap((step) => [...step.results.values()].map(({ event }) => event));
  const lost: (string | undefined)[] = [];
  for (const tool of tools) {
    const calls = events.flatMap(({ call, output, failed }) => {
      const input = call.name === tool.name && attempt(() => inputOf(call, tool))[1];
      return input ? [{ input, output, failed }] : [];
    });
    if (calls.length === 0) continue;
    const reset = `${tool.name} has started afresh: whatever its earlier calls opened or saved may be gone.`;
    const restore = (signal: AbortSignal): Promise<string | undefined> =>
      withAttempt({ signal, emit, budget }, async (inner) => tool.restore?.(calls, { ...context, ...inner }));
    const cause = { kind: "rate_limit", reason: `The state of ${tool.name} is being restored.` } as const;
    if (tool.restore) lost.push(await context.wait(cause, restore).catch(() => reset));
    else if (tool.stateful || tool.files === "writes") lost.push(reset);
  }
  return lost.filter((text) => text !== undefined);
}
