import {
  type Attributes,
  type Context,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, type SpanExporter, TracerProvider } from "@opentelemetry/sdk-trace";
import { once } from "es-toolkit";
import type { ChatMessage, EventOf, ToolCall } from "../../../core/contract/trace.js";
import { messageText, TranscriptReader } from "../../../core/contract/transcript.js";
import { packageVersion } from "../../../core/process/package.js";
import { publicUrl } from "../../../core/settings/secrets.js";
import type { GreenSettings } from "../../../core/settings/settings.js";
import { strictJson } from "../../../core/text/json.js";
import { modelName } from "../../analysis/summary.js";
import { runName, verdictOf } from "../../analysis/wording.js";
import { type AttemptRow, endOf, questionOf, type StoredRun } from "../../store/records.js";
import { readTrace } from "../../store/traces.js";

interface Telemetry {
  send(run: StoredRun, row: AttemptRow): void;
  /** Sends what is queued. It never rejects. */
  close(): Promise<void>;
}

/** A span under OpenTelemetry's semantic conventions for generative AI. */
interface SpanData {
  operation: "invoke_agent" | "chat" | "execute_tool";
  /** The name of the agent, the model or the tool. */
  subject: string | undefined;
  attributes: Attributes;
  /** Attributes that hold a question, an answer or a page. */
  content: Attributes;
  errorType?: string | undefined;
}

const TIMEOUT_MS = 5_000;

/** Sends spans over OTLP/HTTP. A collector's trouble never touches the run: `warn` hears of it once. */
export function openTelemetry(endpoint: string, settings: GreenSettings, warn: (text: string) => void): Telemetry {
  const { otelHeaders: headers, otelContent, otelService } = settings;
  const url = `${endpoint.replace(/(\/v1\/traces)?\/*$/, "")}/v1/traces`;
  const otlp = new OTLPTraceExporter({ url, headers, timeoutMillis: TIMEOUT_MS });
  const warnOnce = once(({ message }: Error) =>
    warn(`Spans did not reach ${publicUrl(url)} (${message}). Check OTEL_EXPORTER_OTLP_ENDPOINT.`),
  );
  const exporter: SpanExporter = {
    export: (spans, done) =>
      otlp.export(spans, (result) => {
        if (result.error) warnOnce(result.error);
        done(result);
      }),
    shutdown: () => otlp.shutdown(),
  };
  // With text, a span can take 50 KB, and collectors limit a request's size.
  const batches = { maxQueueSize: 20_000, maxExportBatchSize: otelContent ? 64 : 512, scheduledDelayMillis: 1_000 };
  const provider = new TracerProvider({
    resource: resourceFromAttributes({ "service.name": otelService, "service.version": packageVersion() }),
    spanProcessors: [new BatchSpanProcessor({ exporter, ...batches })],
  });
  const tracer = provider.getTracer("gaia-agentbeats", packageVersion());

  function record(data: SpanData, start: number, end: number, parent: Context, more?: Attributes): Span {
    const { operation, subject = "", content, errorType } = data;
    const kind = operation === "execute_tool" ? SpanKind.INTERNAL : SpanKind.CLIENT;
    const own = { "gen_ai.operation.name": operation, "error.type": errorType };
    const attributes = { ...data.attributes, ...more, ...(otelContent && content), ...own };
    const span = tracer.startSpan(
      `${operation} ${subject}`.trim(),
      { kind, startTime: new Date(start), attributes },
      parent,
    );
    if (errorType) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end(new Date(end));
    return span;
  }

  function send(run: StoredRun, row: AttemptRow): void {
    const start = Date.parse(row.started_at);
    const parent = trace.setSpan(ROOT_CONTEXT, record(attemptSpan(run, row), start, endOf(row), ROOT_CONTEXT));
    const reader = new TranscriptReader();
    const unreported = new Map<string | undefined, ChatMessage[]>();
    for (const event of readTrace(run, row)) {
      const added = reader.read(event)?.after.messages.slice(event.type === "context" ? event.kept : 0) ?? [];
      const input = [...(unreported.get(event.member) ?? []), ...added.filter(({ role }) => role !== "assistant")];
      unreported.set(event.member, event.type === "model" ? [] : input);
      if (event.type !== "model" && event.type !== "tool") continue;
      const { at: end = start, seconds, step, member } = event;
      const span = event.type === "model" ? chatSpan(run, event, input) : toolSpan(run, event);
      record(span, end - seconds * 1000, end, parent, { "gaia.step": step, "gaia.member": member });
    }
  }

  return { send, close: () => provider.shutdown().catch(() => {}) };
}

function attemptSpan(run: StoredRun, row: AttemptRow): SpanData {
  const subject = run.environment.agent.card?.name ?? "agent";
  const errorType = row.status === "answered" ? undefined : row.status;
  const attributes = {
    ...modelAttributes(run),
    "gen_ai.agent.name": subject,
    "gaia.run": runName(run),
    "gaia.task.id": row.task_id,
    "gaia.task.level": row.level,
    "gaia.repeat": row.repeat_index,
    "gaia.verdict": verdictOf(row),
    "gaia.cost": row.usage?.cost ?? undefined,
  };
  const input = [{ role: "user", content: questionOf(run, row) }];
  const said = messageAttributes(input, textParts(row.reply ?? ""), errorType ? "error" : "stop");
  const content = { ...said, "gaia.error": row.error ?? undefined };
  return { operation: "invoke_agent", subject, attributes, content, errorType };
}

/** `input` is what the model had not seen before, since whole histories would grow with the square of the steps. */
function chatSpan(run: StoredRun, event: EventOf<"model">, input: ChatMessage[]): SpanData {
  const { text, thinking, calls, tokens } = event;
  const subject = event.model ?? modelName(run.environment) ?? undefined;
  const finish = calls.length > 0 ? "tool_call" : "stop";
  const reasoning = thinking ? [{ type: "reasoning", content: thinking }] : [];
  const content = messageAttributes(input, [...reasoning, ...textParts(text), ...calls.map(callPart)], finish);
  const attributes = {
    ...modelAttributes(run),
    "gen_ai.request.model": subject,
    "gen_ai.response.finish_reasons": [finish],
    "gen_ai.usage.input_tokens": tokens.prompt ?? undefined,
    "gen_ai.usage.output_tokens": tokens.completion ?? undefined,
    "gen_ai.usage.cache_read.input_tokens": tokens.cached ?? undefined,
    "gen_ai.usage.cache_creation.input_tokens": tokens.cache_write,
    "gen_ai.usage.reasoning.output_tokens": tokens.reasoning,
    "gaia.cost": tokens.cost ?? undefined,
    "gaia.purpose": event.purpose,
  };
  return { operation: "chat", subject, attributes, content };
}

function toolSpan({ environment }: StoredRun, { call, output, failed }: EventOf<"tool">): SpanData {
  // A model can call a "tool" by any name, a piece of the question included. Such a call always fails.
  const subject = !failed || environment.agent.profile?.tools.includes(call.name) ? call.name : "(unlisted)";
  const attributes = { "gen_ai.tool.name": subject, "gen_ai.tool.type": "function", "gen_ai.tool.call.id": call.id };
  const content = { "gen_ai.tool.call.arguments": call.arguments, "gen_ai.tool.call.result": output };
  return { operation: "execute_tool", subject, attributes, content, errorType: failed ? "tool_error" : undefined };
}

function modelAttributes({ environment }: StoredRun): Attributes {
  return {
    "gen_ai.provider.name": environment.agent.profile?.model?.server ?? "other",
    "gen_ai.request.model": modelName(environment) ?? undefined,
  };
}

function messageAttributes(input: ChatMessage[], parts: object[], finish_reason: string): Attributes {
  return {
    "gen_ai.input.messages": JSON.stringify(input.map(inputMessage)),
    "gen_ai.output.messages": JSON.stringify([{ role: "assistant", parts, finish_reason }]),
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
