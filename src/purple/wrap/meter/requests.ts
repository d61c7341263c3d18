import type { ChatMessage, ToolCall } from "../../../core/contract/trace.js";
import { oncePerObject } from "../../../core/model/adapters/encode.js";
import { toolCallOf } from "../../../core/model/adapters/shared.js";
import type { Api } from "../../../core/settings/model.js";
import { type Json, recordOf, recordsOf, stringOf } from "../../../core/text/json.js";

/** A request in the form of chat completions, in which traces hold it. */
export interface ChatRequest {
  messages: ChatMessage[];
  tools: Json[];
}

/** Each request repeats the history, and a message that is the same object is quickly seen to be unchanged. */
const knownMessage = oncePerObject(chatMessage);

export const readRequest: Record<Api, (body: Json) => ChatRequest> = {
  chat: ({ messages, tools }) => ({ messages: recordsOf(messages).map(knownMessage), tools: recordsOf(tools) }),
  responses: ({ instructions, input, tools }) => ({
    messages: [
      ...systemMessage(instructions),
      ...responsesMessages(typeof input === "string" ? [{ role: "user", content: input }] : recordsOf(input)),
    ],
    tools: recordsOf(tools).map((tool) => chatTool(tool, tool.parameters)),
  }),
  anthropic: ({ system, messages, tools }) => ({
    messages: [...systemMessage(system), ...recordsOf(messages).flatMap(anthropicMessages)],
    tools: recordsOf(tools).map((tool) => chatTool(tool, tool.input_schema)),
  }),
};

export function assistantMessage(content: unknown, calls: readonly ToolCall[]): ChatMessage {
  return { role: "assistant", content, ...(calls.length > 0 && { tool_calls: calls.map(chatCall) }) };
}

function chatCall({ id, name, arguments: given }: ToolCall): Json {
  return { id, type: "function", function: { name, arguments: given } };
}

function chatTool({ name, type, description }: Json, parameters: unknown): Json {
  return { type: "function", function: { name: name ?? type, description, parameters } };
}

/** Agents move their cache marks with every request, which would read as a change of the history. */
function chatMessage({ role, content, cache_control: _, ...fields }: Json): ChatMessage {
  return { ...fields, role: role === "developer" ? "system" : stringOf(role), content: contentOf(content) };
}

function systemMessage(content: unknown): ChatMessage[] {
  return content ? [{ role: "system", content: contentOf(content) }] : [];
}

function contentOf(content: unknown): unknown {
  if (!Array.isArray(content)) return content ?? null;
  const parts = recordsOf(content).flatMap(chatParts);
  return parts.every(({ type }) => type === "text") ? parts.map(({ text }) => text).join("\n") : parts;
}

function chatParts(part: Json): Json[] {
  if (typeof part.text === "string") return [{ type: "text", text: part.text }];
  const type = stringOf(part.type);
  if (/thinking|reasoning/.test(type)) return [];
  const source = recordOf(part.source);
  const inSource = source.data ? `data:${source.media_type};base64,${source.data}` : source.url;
  const url = stringOf(recordOf(part.image_url).url ?? part.image_url ?? inSource);
  if (type.includes("image") && url) return [{ type: "image_url", image_url: { url } }];
  return [{ type: "text", text: `[${type}]` }];
}

/** A reply's text and each of its calls are items of their own. */
function responsesMessages(items: Json[]): ChatMessage[] {
  const messages: ChatMessage[] = [];
  for (const item of items) {
    const [type, id] = [stringOf(item.type), stringOf(item.call_id)];
    if (type.endsWith("_call_output"))
      messages.push({ role: "tool", tool_call_id: id, content: contentOf(item.output) });
    else if (type.endsWith("_call")) {
      const reply = messages.at(-1)?.role === "assistant" ? messages.pop() : undefined;
      const given = item.arguments ?? item.input ?? item.action;
      const call = chatCall(toolCallOf({ id, name: item.name || type, arguments: given }));
      const tool_calls = [...recordsOf(reply?.tool_calls), call];
      messages.push({ role: "assistant", content: null, ...reply, tool_calls });
    } else if (item.role) messages.push(chatMessage({ role: item.role, content: item.content }));
  }
  return messages;
}

/** Calls and results are blocks of a turn. */
function anthropicMessages({ role, content }: Json): ChatMessage[] {
  if (!Array.isArray(content)) return [chatMessage({ role, content })];
  const blocks = recordsOf(content);
  const ofType = (wanted: string): Json[] => blocks.filter(({ type }) => type === wanted);
  const rest = blocks.filter(({ type }) => type !== "tool_use" && type !== "tool_result");
  if (role === "assistant") {
    const calls = ofType("tool_use").map((use) => toolCallOf({ ...use, arguments: use.input }));
    return [assistantMessage(contentOf(rest) || null, calls)];
  }
  const results = ofType("tool_result").map(({ tool_use_id, content: result, is_error }): ChatMessage => {
    const mark = is_error === true && { is_error };
    return { role: "tool", tool_call_id: tool_use_id, content: contentOf(result), ...mark };
  });
  return rest.length > 0 ? [...results, chatMessage({ role, content: rest })] : results;
}
