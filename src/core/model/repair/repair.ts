import { randomInt } from "node:crypto";
import type { Model, ModelReply, Prompt } from "../../contract/model.js";
import type { ToolCall } from "../../contract/trace.js";
import { isRecord, strictJson } from "../../text/json.js";
import { toolCallOf } from "../adapters/shared.js";
import { argumentsAt, repairedArguments } from "./arguments.js";
import { findTextCalls } from "./text-calls.js";
import { splitThinking } from "./thinking.js";

/** Makes each reply what its model meant: thinking apart from text, calls out of the text, usable ids and arguments. */
export function withRepairs(model: Model): Model {
  const canSkipThinking = model.info.api === "chat" && ["llama-server", "vllm"].includes(model.info.server);
  return {
    info: model.info,
    async reply(prompt, context): Promise<ModelReply> {
      const started = context.clock.worked;
      const first = repair(await model.reply(prompt, context), prompt);
      const { thinking, tokens } = first;
      if (!canSkipThinking || !thinking || first.text || first.calls.length > 0) return first;
      const call = { step: 0, seconds: context.clock.worked - started, text: "", calls: [], tokens };
      if (!prompt.purpose) context.emit({ type: "model", ...call, purpose: "discarded" });
      context.emit({
        type: "note",
        kind: "retry",
        text: "The reply was thinking only. Asking again without thinking.",
      });
      return { ...repair(await model.reply({ ...prompt, skipThinking: true }, context), prompt), thinking };
    },
  };
}

function repair(reply: ModelReply, { tools, messages }: Prompt): ModelReply {
  const names = tools.map(({ name }) => name);
  const split = splitThinking(reply.text);
  const thinking = `${reply.thinking}${split.thinking}`.trim();
  const inText = names.length > 0 ? findTextCalls(split.text, names) : undefined;
  // A call in the thinking counts only when the model went on to say nothing: otherwise it was just a thought.
  const stranded = names.length > 0 && !split.text && !reply.cut ? findTextCalls(thinking, names) : inText;
  const written = stranded?.calls.map(toolCallOf) ?? [];
  const found = (reply.calls.length > 0 ? reply.calls : written).flatMap((call) =>
    repairCall(call, names, reply.cut !== undefined),
  );
  const taken = messages.filter((message) => message.role === "tool").map(({ callId }) => callId);
  const calls = withUniqueIds(found, new Set(taken));

  const safe = calls.map((call) => (isRecord(strictJson(call.arguments)) ? call : { ...call, arguments: "{}" }));
  const isChanged = ({ id, name, arguments: json }: ToolCall, at: number): boolean =>
    id !== reply.calls[at]?.id || name !== reply.calls[at].name || json !== reply.calls[at].arguments;
  const kept = inText ? inText.prose : reply.text;
  const repaired = kept !== reply.text || safe.length !== reply.calls.length || safe.some(isChanged);
  // Prose before a call that cannot be read is no answer either.
  const text = inText ? (calls.length > 0 ? inText.prose : "") : split.text;
  return { ...reply, text, thinking, calls, message: { ...reply.message, text: kept, calls: safe, repaired } };
}

/** A server's parser can leave a prefix, markup or the arguments in the name. */
function repairCall(call: ToolCall, tools: readonly string[], isCut: boolean): ToolCall[] {
  const [, name = "unnamed", rest = ""] = tools.includes(call.name)
    ? [call.name, call.name]
    : (/^\s*(?:<tool_call>\s*|<function=)?(?:\w+[.:](?=[a-z]))?([\w-]{1,64})>?([\s\S]*)$/i.exec(call.name) ?? []);
  const inName = /^(\{\s*\})?$/.test(call.arguments.trim()) ? argumentsAt(rest) : undefined;
  const all = inName ? [JSON.stringify(inName)] : repairedArguments(call.arguments, isCut);
  return all.map((json) => ({ id: call.id, name, arguments: json }));
}

function withUniqueIds(calls: ToolCall[], taken: Set<string>): ToolCall[] {
  return calls.map((call) => {
    const id = call.id && !taken.has(call.id) ? call.id : newCallId();
    taken.add(id);
    return { ...call, id };
  });
}

/** Nine letters or digits, the only form that Mistral takes. */
export function newCallId(): string {
  return randomInt(36 ** 8, 36 ** 9).toString(36);
}
