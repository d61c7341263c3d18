import { createParser, type EventSourceMessage } from "eventsource-parser";
import { codeOf, messageOf } from "../../../core/contract/errors.js";
import { EndpointFault, faultIn } from "../../../core/model/faults.js";
import { strictJson } from "../../../core/model/repair/json.js";
import type { Fetch } from "../../../core/net/http.js";
import { type Endpoint, providerAt } from "../../../core/settings/model.js";
import { type Json, recordOf } from "./json.js";
import type { RelayedApi } from "./routes.js";
import { DONE } from "./streams.js";

export interface StreamEvent extends EventSourceMessage {
  json: Json;
}

/** The endpoint's reply, from the point where it is known to be no error. */
export type Relayed = { headers: Headers } & (
  | { text: string; json: Json }
  | { head: StreamEvent[]; rest: AsyncIterable<StreamEvent> }
);

/** A fault with the endpoint's own response, which the agent may know how to handle. */
export class Refusal extends EndpointFault {
  constructor(
    fault: EndpointFault,
    readonly body: string,
  ) {
    super(fault.message, fault.status, fault.detail);
  }
}

export interface Outgoing {
  api: RelayedApi;
  route: string;
  body: Uint8Array;
  /** Those of the agent's headers that are passed on. */
  headers: Record<string, string>;
  signal: AbortSignal;
}

/** These events open a stream and hold no output, so a fault after them can still be retried unseen. */
const OPENING_EVENT = /^(message_start|ping|response\.(created|queued|in_progress))$/;

/** Sends a request with the real key. It rejects with an EndpointFault, however it failed. */
export async function relay(fetch: Fetch, endpoint: Endpoint, outgoing: Outgoing): Promise<Relayed> {
  const { body, signal } = outgoing;
  try {
    const headers = headersFor(endpoint, outgoing);
    return await read(await fetch(urlFor(endpoint, outgoing), { method: "POST", headers, body, signal }));
  } catch (error) {
    throw error instanceof EndpointFault ? error : new EndpointFault(codeOf(error) ?? messageOf(error), undefined);
  }
}

function urlFor({ baseUrl, query }: Endpoint, { api, route }: Outgoing): string {
  // Azure serves Responses beside its deployments, not under them.
  const url = new URL((api === "responses" ? baseUrl.replace(/\/deployments\/[^/]+$/, "") : baseUrl) + route);
  url.search = String(new URLSearchParams(query));
  return url.href;
}

function headersFor({ apiKey, baseUrl, headers }: Endpoint, outgoing: Outgoing): Record<string, string> {
  const isAnthropic = outgoing.api === "anthropic";
  return {
    "content-type": "application/json",
    ...(isAnthropic && { "anthropic-version": "2023-06-01", ...(apiKey && { "x-api-key": apiKey }) }),
    ...(apiKey && !(isAnthropic && providerAt(baseUrl) === "anthropic") && { authorization: `Bearer ${apiKey}` }),
    ...outgoing.headers,
    ...headers,
  };
}

async function read(response: Response): Promise<Relayed> {
  const { status, headers, body } = response;
  if (response.ok && body && headers.get("content-type")?.includes("text/event-stream")) {
    const rest = eventsOf(body);
    const head: StreamEvent[] = [];
    for (let next = await rest.next(); !next.done; next = await rest.next()) {
      head.push(next.value);
      if (!OPENING_EVENT.test(String(next.value.json.type))) return { headers, head, rest };
    }
    throw new EndpointFault("The stream ended before any output.", 502);
  }
  const text = await response.text();
  const json = strictJson(text);
  const fault = faultIn(json ?? text, status, headers);
  if (fault) throw new Refusal(fault, text);
  if (json === undefined) throw new EndpointFault("The reply is not JSON.", 502);
  return { headers, text, json: recordOf(json) };
}

/** A pipeline of web streams would cost each event several promises. */
async function* eventsOf(body: ReadableStream<Uint8Array>): AsyncGenerator<StreamEvent> {
  const parsed: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => parsed.push(event) });
  const decoder = new TextDecoder();
  for await (const chunk of body) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    for (const event of parsed.splice(0)) yield checked(event);
  }
}

function checked(event: EventSourceMessage): StreamEvent {
  const json = event.data === "[DONE]" ? DONE : recordOf(strictJson(event.data));
  // Responses puts an error in its response, or in the event itself.
  const error = json.error ?? recordOf(json.response).error ?? (json.type === "error" ? json : undefined);
  const fault = error ? faultIn({ error }, 200) : undefined;
  if (fault) throw new Refusal(fault, JSON.stringify({ type: "error", error }));
  return { ...event, json };
}
