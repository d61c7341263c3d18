import { Agent, type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import type { Host } from "../settings/host.js";
import { type Fetch, patientFetch } from "./http.js";

type Respond = (incoming: IncomingMessage, head: ResponseInit) => Response | Promise<Response>;

/** An idle connection is dropped before llama-server drops it, at 5 s. A busy one has no limit. */
const agent = new Agent({ keepAlive: true, timeout: 4000 });

/** `patientFetch`, for replies that are read as they come. */
export function streamingFetch(host: Host): Fetch {
  return fetchWith(host, (incoming, head) => new Response(streamOf(incoming), head));
}

/** `patientFetch`, for replies that are read only with `text()` or `json()`. */
export function textFetch(host: Host): Fetch {
  return fetchWith(host, async (incoming, head) => {
    const body = await text(incoming);
    return Object.assign(new Response(null, head), { text: async () => body, json: async () => JSON.parse(body) });
  });
}

/**
 * Both agents and a local model talk over loopback, where fetch's own work is most of a call's cost. Such calls go
 * by Node's plain client. Whatever needs more of fetch, such as a proxy, a form or a redirect, gets fetch.
 */
function fetchWith(host: Host, respond: Respond): Fetch {
  const fetch = patientFetch(host);
  return async (input, init = {}) => {
    const url = String(input);
    const isPlain = /^http:\/\/(127\.0\.0\.1|localhost|\[::1\])(:\d+)?\//.test(url);
    if (!isPlain || typeof (init.body ?? "") !== "string") return fetch(input, init);
    const incoming = await send(url, init);
    const { statusCode: status = 500, headersDistinct } = incoming;
    const headers = Object.entries(headersDistinct).map(([name, values = []]) => [name, values.join(", ")]);
    if (status >= 300 && status < 400) {
      incoming.destroy();
      return fetch(input, init);
    }
    if (status !== 204 && status !== 205) return respond(incoming, { status, headers });
    incoming.resume();
    return new Response(null, { status, headers });
  };
}

/** As with fetch, an abort fails the request, or later its body, with the signal's own reason. */
function send(url: string, { method, headers, body, signal }: RequestInit): Promise<IncomingMessage> {
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    let incoming: IncomingMessage | undefined;
    const outgoing = request(url, { agent, method, headers: Object.fromEntries(new Headers(headers)) });
    const abort = (): unknown => (incoming ?? outgoing).destroy(signal?.reason);
    signal?.addEventListener("abort", abort, { once: true });
    outgoing
      .on("response", (response) => {
        incoming = response;
        resolve(response);
      })
      .on("error", reject)
      .on("close", () => signal?.removeEventListener("abort", abort))
      .end(body ?? undefined);
  });
}

function streamOf(incoming: IncomingMessage): ReadableStream<Uint8Array> {
  const chunks = incoming[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller): Promise<void> {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => void incoming.destroy(),
  });
}
