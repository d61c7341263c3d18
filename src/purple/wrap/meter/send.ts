import type { ServerResponse } from "node:http";
import type { EventSourceMessage } from "eventsource-parser";

export function sendJson(response: ServerResponse, status: number, json: string): void {
  response
    .writeHead(status, { "content-type": "application/json", "content-length": Buffer.byteLength(json) })
    .end(json);
}

/** In a shape that OpenAI's and Anthropic's clients both read. */
export function sendError(response: ServerResponse, status: number, message: string): void {
  const type = status < 500 ? "invalid_request_error" : "api_error";
  sendJson(response, status, JSON.stringify({ type: "error", error: { type, message } }));
}

export function sendEvent(response: ServerResponse, { event, data }: EventSourceMessage): void {
  if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" });
  response.write(`${event ? `event: ${event}\n` : ""}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`);
}
