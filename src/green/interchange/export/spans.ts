import type { Attributes } from "@opentelemetry/api";
import type { ChatMessage, EventOf, ToolCall, TraceEvent } from "../../../core/contract/trace.js";
import { messageText, TranscriptReader } from "../../../core/contract/transcript.js";
import { strictJson } from "../../../core/text/json.js";
import { modelName } from "../../analysis/summary.js";
import { runName, verdictOf } from "../../analysis/wording.js";
import { type AttemptRow, endOf, questionOf, type StoredRun } from "../../store/records.js";

// An attempt under OpenTelemetry's semantic conventions for generative AI.

export interface SpanData {
  name: string;
  /** A call to another service, as against work inside the agent. */
  isClient: boolean;
  /** Milliseconds since the epoch. */
  start: number;
  end: number;
  attributes: Attributes;
  /** Attributes that hold a question, an answer or a page. */
  content: Attributes;
  errorType?: string | undefined;
}

export function attemptSpan(run: StoredRun, row: AttemptRow): SpanData {
  const agent = run.environment.agent.card?.name ?? "agent";
  const errorType = row.status === "answered" ? undefined : row.status;
  return {
    name: `invoke_agent ${agent}`,
    isClient: true,
    start: Date.parse(row.started_at),
    end: endOf(row),
    attributes: {
      ...modelAttributes(run, "invoke_agent"),
      "gen_ai.agent.name": agent,
      "gaia.run": runName(run),
      "gaia.task.id": row.task_id,
      "gaia.task.level": row.level,
      "gaia.repeat": row.repeat_index,
      "gaia.verdict": verdictOf(row),
      "gaia.cost": row.usage?.cost ?? undefined,
    },
    content: {
      "gen_ai.input.messages": JSON.stringify([{ role: "user", parts: textParts(questionOf(run, row)) }]),
      "gen_ai.output.messages": outputMessages(textParts(row.reply ?? ""), errorType ? "error" : "stop"),
      "gaia.error": row.error ?? undefined,
    },
    errorType,
  };
}

/** The model and tool calls of one attempt. */
export function callSpans(run: StoredRun, row: AttemptRow, trace: readonly TraceEvent[]): SpanData[] {
  const reader = new TranscriptReader();
  const unreported = new Map<string | undefined, ChatMessage[]>();
  return trace.flatMap((event) => {
    const added = reader.read(event)?.after.messages.slice(event.type === "context" ? event.kept : 0) ?? [];
    const input = [...(unreported.get(event.member) ?? []), ...added.filter(({ role }) => role !== "assistant")];
    unreported.set(event.member, event.type === "model" ? [] : input);
    if (event.type !== "model" && event.type !== "tool") return [];
    const end = event.at ?? Date.parse(row.started_at);
    const span = event.type === "model" ? chatSpan(run, event, input) : toolSpan(run, event);
    const attributes = { ...span.attributes, "gaia.step": event.step, "gaia.member": event.member };
    return [{ ...span, attributes, start: end - event.seconds * 1000, end }];
  });
}

type UntimedSpan = Omit<SpanData, "start" | "end">;

/** `input` is what the model had not seen before, since whole histories would grow with the square of the steps. */
function chatSpan(run: StoredRun, event: EventOf<"model">, input: ChatMessage[]): UntimedSpan {
  const { text, thinking, calls, tokens } = event;
  const model = event.model ?? modelName(run.environment) ?? undefined;
  const finish = calls.length > 0 ? "tool_call" : "stop";
  const reasoning = thinking ? [{ type: "reasoning", content: thinking }] : [];
  const parts = [...reasoning, ...textParts(text), ...calls.map(callPart)];
  return {
    name: `chat ${model ?? ""}`.trim(),
    isClient: true,
    attributes: {
      ...modelAttributes(run, "chat"),
      "gen_ai.request.model": model,
      "gen_ai.response.finish_reasons": [finish],
      "gen_ai.usage.input_tokens": tokens.prompt ?? undefined,
      "gen_ai.usage.output_tokens": tokens.completion ?? undefined,
      "gen_ai.usage.cache_read.input_tokens": tokens.cached ?? undefined,
      "gen_ai.usage.cache_creation.input_tokens": tokens.cache_write,
      "gen_ai.usage.reasoning.output_tokens": tokens.reasoning,
      "gaia.cost": tokens.cost ?? undefined,
      "gaia.purpose": event.purpose,
    },
    content: {
      "gen_ai.input.messages": JSON.stringify(input.map(inputMessage)),
      "gen_ai.output.messages": outputMessages(parts, finish),
    },
  };
}

function toolSpan({ environment }: StoredRun, { call, output, failed }: EventOf<"tool">): UntimedSpan {
  // A model can call a "tool" by any name, a piece of the question included. Such a call always fails.
  const name = !failed || environment.agent.profile?.tools.includes(call.name) ? call.name : "(unlisted)";
  return {
    name: `execute_tool ${name}`,
    isClient: false,
    attributes: {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": name,
      "gen_ai.tool.type": "function",
      "gen_ai.tool.call.id": call.id,
    },
    content: { "gen_ai.tool.call.arguments": call.arguments, "gen_ai.tool.call.result": output },
    errorType: failed ? "tool_error" : undefined,
  };
}

function modelAttributes({ environment }: StoredRun, operation: string): Attributes {
  return {
    "gen_ai.operation.name": operation,
    "gen_ai.provider.name": environment.agent.profile?.model?.server ?? "other",
    "gen_ai.request.model": modelName(environment) ?? undefined,
  };
}

function inputMessage(message: ChatMessage): object {
  const text = messageText(message);
  const result = [{ type: "tool_call_response", id: message.tool_call_id, response: text }];
  return { role: message.role, parts: message.role === "tool" ? result : textParts(text) };
}

function textParts(content: string): object[] {
  return content ? [{ type: "text", content }] : [];
}

function callPart({ id, name, arguments: json }: ToolCall): object {
  return { type: "tool_call", id, name, arguments: strictJson(json) ?? json };
}

function outputMessages(parts: object[], finish_reason: string): string {
  return JSON.stringify([{ role: "assistant", parts, finish_reason }]);
}
