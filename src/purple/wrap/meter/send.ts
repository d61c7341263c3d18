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

/** They go out as one chunk, since each chunk costs the agent's client more than an event does. */
export function sendEvents(response: ServerResponse, events: EventSourceMessage[]): void {
  const textOf = ({ event, data }: EventSourceMessage): string =>
    `${event ? `event: ${event}\n` : ""}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`;
  if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" });
  response.write(events.map(textOf).join(""));
}
