import { type Context, ROOT_CONTEXT, type Span, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, type SpanExporter, TracerProvider } from "@opentelemetry/sdk-trace";
import { once } from "es-toolkit";
import { packageVersion } from "../../../core/process/package.js";
import { publicUrl } from "../../../core/settings/secrets.js";
import type { GreenSettings } from "../../../core/settings/settings.js";
import type { AttemptRow, StoredRun } from "../../store/records.js";
import { readTrace } from "../../store/traces.js";
import { attemptSpan, callSpans, type SpanData } from "./spans.js";

interface Telemetry {
  /** Queues an attempt that has ended, with its calls. */
  send(run: StoredRun, row: AttemptRow): void;
  /** Sends what is queued. It never rejects. */
  close(): Promise<void>;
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

  function record({ name, isClient, start, end, attributes, content, errorType }: SpanData, parent: Context): Span {
    const all = { ...attributes, ...(otelContent && content), "error.type": errorType };
    const kind = isClient ? SpanKind.CLIENT : SpanKind.INTERNAL;
    const span = tracer.startSpan(name, { kind, startTime: new Date(start), attributes: all }, parent);
    if (errorType) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end(new Date(end));
    return span;
  }

  return {
    send(run, row): void {
      const parent = trace.setSpan(ROOT_CONTEXT, record(attemptSpan(run, row), ROOT_CONTEXT));
      for (const span of callSpans(run, row, readTrace(run, row))) record(span, parent);
    },
    close: () => provider.shutdown().catch(() => {}),
  };
}
