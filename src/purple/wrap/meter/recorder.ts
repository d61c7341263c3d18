import { isDeepStrictEqual } from "node:util";
import type { ModelReply } from "../../../core/contract/model.js";
import { type ChatMessage, type Emit, type EventOf, stamped, type ToolCall } from "../../../core/contract/trace.js";
import { compactContexts, messageText } from "../../../core/contract/transcript.js";
import { addUsage, type Usage, usageOf } from "../../../core/contract/usage.js";
import { toolCallOf } from "../../../core/model/adapters/shared.js";
import { findTextCalls } from "../../../core/model/repair/text-calls.js";
import { type Redact, redactDeep } from "../../../core/settings/secrets.js";
import { type Json, recordOf, strictJson, stringOf } from "../../../core/text/json.js";
import { assistantMessage, type ChatRequest } from "./requests.js";

/** A call that the model made, and whose result no request has held yet. */
interface OpenCall {
  call: ToolCall;
  step: number;
  conversation: string;
  since: number;
}

/** Code agents stop the model at the closing mark, so it may be missing. */
const CODE_BLOCK = /<code>([\s\S]*?)(?:<\/code>|$)|```(\w+)\n([\s\S]*?)(?:```|$)/;
const ERROR_RESULT = /^(Call id: \S+\s+)?(\w*Error\b|Traceback \(most)|^\{[^{]{0,2000}"error": ?("[^"]|\{)/;

/** Writes one attempt's trace from its traffic. A tool's result is known from the request that follows its call. */
export class Recorder {
  readonly emit: Emit;
  #usage = usageOf([]);
  /** Responses lets a request name an earlier response in place of its history. */
  readonly #byResponse = new Map<unknown, ChatMessage[]>();
  readonly #served = new Set<unknown>();
  #open: OpenCall[] = [];
  #steps = 0;
  #hasPrompt = false;

  constructor(emit: Emit, redact: Redact) {
    this.emit = stamped(
      compactContexts((event) => {
        this.#usage = addUsage([this.#usage, usageOf([event])]);
        emit(redactDeep(event, redact));
      }),
    );
  }

  /** Null until the model has replied, unless the agent has our tools. Only then is anything known of leaks. */
  usage(hasOurTools = false): Usage | null {
    const usage = this.#usage;
    if (hasOurTools) return { ...usage, tool_calls: usage.tool_calls ?? 0, leaks: usage.leaks ?? 0 };
    return this.#steps > 0 ? { ...usage, leaks: null } : null;
  }

  /** A call that our own tool served. Where the model made it, under the agent's name for the tool, it counts once. */
  served(event: EventOf<"tool">): void {
    const { name, arguments: given } = event.call;
    const named = this.#open.filter(({ call }) => call.name.endsWith(name));
    const open = named.find(({ call }) => isDeepStrictEqual(strictJson(call.arguments), strictJson(given))) ?? named[0];
    this.#open = this.#open.filter((each) => each !== open);
    if (open) this.#served.add(open.call.id);
    const call = { ...event.call, id: open?.call.id ?? event.call.id };
    this.emit({ ...event, step: open?.step ?? this.#steps, call });
  }

  /** Gives the request with its whole history. Of one that a `limit` refused, only the tool results are kept. */
  request(sent: ChatRequest, body: Json, limit: string | undefined): ChatRequest {
    const earlier = this.#byResponse.get(body.previous_response_id);
    const fresh = sent.messages.filter(({ role }) => role !== "system");
    const request = earlier ? { ...sent, messages: [...earlier, ...fresh] } : sent;
    const question = request.messages.findLast(({ role }) => role === "user");
    if (question && !this.#hasPrompt) this.emit({ type: "prompt", text: messageText(question), inlined: [] });
    this.#hasPrompt ||= question !== undefined;
    this.#readResults(request.messages);
    if (!limit) this.emit({ type: "context", ...request });
    return request;
  }

  reply(request: ChatRequest, reply: ModelReply, { seconds, id }: { seconds: number; id: unknown }): void {
    const { text, thinking, calls, tokens } = reply;
    const step = ++this.#steps;
    const messages = [...request.messages, assistantMessage(text || null, calls)];
    this.emit({ type: "context", messages, tools: request.tools });
    this.emit({ type: "model", step, seconds, text, thinking: thinking || undefined, calls, tokens });
    if (reply.cut === "length")
      this.emit({ type: "note", kind: "token_limit", text: "The reply was cut off at the token limit." });
    if (id) this.#byResponse.set(id, messages);
    const [conversation, since] = [conversationOf(messages), performance.now()];
    const made = calls.length > 0 ? calls : callsInText(text, request.tools, step);
    this.#open.push(...made.map((call) => ({ call, step, conversation, since })));
  }

  #readResults(messages: ChatMessage[]): void {
    const conversation = conversationOf(messages);
    const latest = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
    if (latest.length === messages.length) return;
    const results = latest.filter(({ role }) => role === "tool");
    // Some agents give results back as one message from the user, and some give their calls new ids.
    const asUser = { role: "user", content: latest.map(messageText).join("\n\n") };
    for (const result of results.length > 0 ? results : [asUser]) {
      if (this.#served.has(recordOf(result).tool_call_id)) continue;
      const open =
        this.#open.find(({ call }) => call.id === recordOf(result).tool_call_id) ??
        this.#open.find((each) => each.conversation === conversation);
      if (open) this.#close(open, result);
    }
    const rest = this.#open.filter((open) => open.conversation === conversation);
    for (const open of rest) this.#close(open, { role: "tool", content: "" });
  }

  #close(open: OpenCall, result: ChatMessage): void {
    this.#open = this.#open.filter((each) => each !== open);
    const output = messageText(result);
    const failed = result.is_error === true || ERROR_RESULT.test(output);
    const seconds = (performance.now() - open.since) / 1000;
    this.emit({ type: "tool", step: open.step, seconds, call: open.call, output, failed });
  }
}

/** An agent may hold several conversations at once, as with its subagents. */
function conversationOf(messages: ChatMessage[]): string {
  const first = messages.find(({ role }) => role === "user");
  return first ? messageText(first) : "";
}

/** The calls of an agent that has its model write them as markup, or as code to run. */
function callsInText(text: string, tools: Json[], step: number): ToolCall[] {
  const names = tools.map((tool) => stringOf(recordOf(tool.function).name));
  const [block, tagged, language = "code", fenced] = CODE_BLOCK.exec(text) ?? [];
  const code = block ? [{ name: language, arguments: { code: (tagged ?? fenced ?? "").trim() } }] : [];
  const written = findTextCalls(text, names)?.calls ?? [];
  return (written.length > 0 ? written : code).map((call, at) => toolCallOf({ ...call, id: `text_${step}_${at}` }));
}
