import { DONE, type StreamEvent } from "../../net/event-stream.js";
import type { Api } from "../../settings/model.js";
import { isRecord, type Json, recordOf, recordsOf, strictJson, stringOf } from "../../text/json.js";

export function isLastEvent({ json }: StreamEvent): boolean {
  return /^(done|message_stop|response\.(completed|incomplete))$/.test(String(json.type));
}

/** Responses opens a stream with these while the request may still be waiting for its turn. */
export function isWaitingEvent({ json }: StreamEvent): boolean {
  return /^(response\.(created|queued|in_progress)|keepalive|ping)$/.test(String(json.type));
}

/** Responses puts an error in its response, or in the event itself. */
export function errorIn({ json }: StreamEvent): unknown {
  return json.error ?? recordOf(json.response).error ?? (json.type === "error" ? json : undefined);
}

/**
 * Puts a stream's events together as the body of an unstreamed reply, with every field, since endpoints demand their
 * signatures back. Undefined if the stream was cut short.
 */
export const assemble: Record<Api, (events: Json[]) => Json | undefined> = {
  chat: chatCompletion,
  responses: (events) => {
    const last = events.findLast(({ type }) => type === "response.completed" || type === "response.incomplete");
    if (!last) return undefined;
    const response = recordOf(last.response);
    // Some servers leave the items out of the last event.
    const items = events.flatMap(({ type, item }) => (type === "response.output_item.done" ? [item] : []));
    return recordsOf(response.output).length > 0 ? response : { ...response, output: items };
  },
  anthropic: anthropicMessage,
};

/** The fields whose text comes in pieces. Any other is sent whole. */
const PIECEWISE = /^(content|refusal|reasoning|reasoning_content|arguments|text|thinking|summary|partial_json)$/;

function extend(whole: Json, piece: Json): Json {
  for (const [name, value] of Object.entries(piece)) {
    const known = whole[name];
    if (typeof value === "string" && typeof known === "string" && PIECEWISE.test(name)) {
      // LiteLLM repeats the whole of a thought beside its signature.
      if (!(piece.signature && value === known)) whole[name] = known + value;
    } else if (Array.isArray(value)) whole[name] = value.reduce(extendList, Array.isArray(known) ? known : []);
    else if (isRecord(value) && name !== "__proto__") whole[name] = extend(recordOf(known), value);
    else if (value || known === undefined || known === null) whole[name] = value;
  }
  return whole;
}

/** A piece goes on with the latest item of its index and type, unless it has an id of its own. */
function extendList(list: unknown[], piece: unknown): unknown[] {
  if (!isRecord(piece)) return [...list, piece];
  const item = recordsOf(list).findLast(({ index }) => index === piece.index);
  const goesOn =
    item &&
    (piece.type ?? item.type) === item.type &&
    // Gemini gives every call the same index, or none.
    (piece.id || item.id) === item.id &&
    !item.signature &&
    !item.data;
  if (goesOn) extend(item, piece);
  return goesOn ? list : [...list, extend({}, piece)];
}

function chatCompletion(events: Json[]): Json | undefined {
  const choices = events.flatMap(({ choices }) => recordsOf(choices)).filter(({ index }) => !index);
  const last = choices.findLast((choice) => choice.finish_reason);
  if (!last && !events.includes(DONE)) return undefined;
  const message = choices.reduce<Json>((whole, { delta }) => extend(whole, recordOf(delta)), { content: null });
  for (const call of recordsOf(message.tool_calls)) delete call.index;
  const latest = (name: string): unknown => events.findLast((event) => event[name])?.[name];
  const totals = Object.fromEntries(["usage", "timings", "service_tier"].map((name) => [name, latest(name)]));
  return { choices: [{ ...last, message }], ...totals };
}

function anthropicMessage(events: Json[]): Json | undefined {
  const ofType = (wanted: string): Json[] => events.filter(({ type }) => type === wanted);
  if (ofType("message_stop").length === 0) return undefined;
  const blocks = new Map(
    ofType("content_block_start").map((event) => [event.index, { ...recordOf(event.content_block) }]),
  );
  for (const { index, delta } of ofType("content_block_delta")) {
    const { type: _, citation, ...piece } = recordOf(delta);
    const block = blocks.get(index) ?? {};
    extend(block, piece);
    if (citation) block.citations = [...recordsOf(block.citations), citation];
  }
  // Arguments that were cut off stay text, so that they are never run.
  const content = [...blocks.values()].map(({ partial_json: json, ...block }) =>
    json ? { ...block, input: strictJson(stringOf(json)) ?? json } : block,
  );
  const [start, end] = [recordOf(ofType("message_start")[0]?.message), recordOf(ofType("message_delta").at(-1))];
  return { content, ...recordOf(end.delta), usage: extend({ ...recordOf(start.usage) }, recordOf(end.usage)) };
}
