import { unescape as percentDecoded } from "node:querystring";
import { onOff, text, url, valueType } from "../values.js";
import { ownedBy } from "./row.js";

/** OpenTelemetry's own form: `name=value` pairs with commas between, and percent-coded values. */
const otelHeaders = valueType(
  (given) => {
    const pairs = given.split(",").map((pair) => /^\s*([\w-]+)\s*=\s*([ -~]*?)\s*$/.exec(pair));
    if (!pairs.every((pair) => pair !== null)) return undefined;
    return Object.fromEntries(pairs.map(([, name = "", value = ""]) => [name, percentDecoded(value)]));
  },
  () => "must be name=value pairs with commas between them.",
);

export const telemetryRows = ownedBy("green", {
  otelEndpoint: {
    variable: "OTEL_EXPORTER_OTLP_ENDPOINT",
    type: url,
    example: "http://127.0.0.1:6006",
    help: "an OTLP/HTTP collector that gets each attempt, model call and tool call as a span",
  },
  otelHeaders: {
    variable: "OTEL_EXPORTER_OTLP_HEADERS",
    type: otelHeaders,
    help: "headers for the collector, as name=value pairs with commas between them",
    secret: true,
  },
  otelContent: {
    variable: "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT",
    type: onOff,
    default: "off",
    help: "put questions, replies and tool results in the spans",
  },
  otelService: {
    variable: "OTEL_SERVICE_NAME",
    type: text,
    default: "gaia-agentbeats",
    help: "the spans' service name",
  },
});
