import { strictJson } from "../../../core/model/repair/json.js";
import { type Json, recordOf, recordsOf, stringOf } from "./json.js";
import type { RelayedApi } from "./routes.js";

/** Puts a stream's events together as the body of an unstreamed reply. Undefined if the stream was cut short. */
export const assemble: Record<RelayedApi, (events: Json[]) => Json | undefined> = {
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

/** The event that stands for the `[DONE]` line of chat completions. */
export const DONE: Json = { type: "done" };

function chatCompletion(events: Json[]): Json | undefined {
  const choices = events.flatMap(({ choices }) => recordsOf(choices)).filter(({ index }) => !index);
  const finish_reason = choices.findLast((choice) => choice.finish_reason)?.finish_reason;
  if (!finish_reason && !events.includes(DONE)) return undefined;
  const deltas = choices.map(({ delta }) => recordOf(delta));
  const fields = ["content", "refusal", "reasoning", "reasoning_content"].map((name) => [name, joined(deltas, name)]);
  const tool_calls = chatCalls(deltas.flatMap((delta) => recordsOf(delta.tool_calls)));
  const latest = (name: string): unknown => events.findLast((event) => event[name])?.[name];
  const message = { ...Object.fromEntries(fields), tool_calls };
  return { choices: [{ message, finish_reason }], usage: latest("usage"), timings: latest("timings") };
}

function chatCalls(pieces: Json[]): Json[] {
  const calls: { index: unknown; id: unknown; pieces: Json[] }[] = [];
  for (const { index, id, function: piece } of pieces) {
    // Gemini gives every call the same index, or none.
    const call = calls.findLast((each) => each.index === index && (!id || each.id === id));
    if (call) call.pieces.push(recordOf(piece));
    else calls.push({ index, id, pieces: [recordOf(piece)] });
  }
  return calls.map((call) => {
    const name = call.pieces.find((piece) => piece.name)?.name;
    return { id: call.id, function: { name, arguments: joined(call.pieces, "arguments") } };
  });
}

function anthropicMessage(events: Json[]): Json | undefined {
  const ofType = (wanted: string): Json[] => events.filter(({ type }) => type === wanted);
  if (ofType("message_stop").length === 0) return undefined;
  const content = ofType("content_block_start").map(({ index, content_block }) => {
    const block = recordOf(content_block);
    const own = ofType("content_block_delta").filter((event) => event.index === index);
    const pieces = [block, ...own.map(({ delta }) => recordOf(delta))];
    const input = strictJson(joined(pieces, "partial_json")) ?? block.input;
    return { ...block, text: joined(pieces, "text"), thinking: joined(pieces, "thinking"), input };
  });
  const [start, end] = [recordOf(ofType("message_start")[0]?.message), recordOf(ofType("message_delta").at(-1))];
  const counts = Object.entries(recordOf(end.usage)).filter(([, count]) => count);
  return { content, ...recordOf(end.delta), usage: { ...recordOf(start.usage), ...Object.fromEntries(counts) } };
}

function joined(pieces: Json[], field: string): string {
  return pieces.map((piece) => stringOf(piece[field])).join("");
}
