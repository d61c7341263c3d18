import type { Dispatcher } from "undici";
import type { Host } from "../settings/host.js";
import { type Fetch, patientFetch } from "./http.js";

type Body = Dispatcher.ResponseData["body"];

const LOOPBACK_URL = /^http:\/\/(127\.0\.0\.1|localhost|\[::1\])(:\d+)?\//;

let client: Promise<Dispatcher> | undefined;

/** `patientFetch`, for replies that are read as they come. */
export function streamingFetch(host: Host): Fetch {
  return fetchWith(host, streamOf);
}

/** `patientFetch`, for replies that are of use only when they are complete. */
export function textFetch(host: Host): Fetch {
  return fetchWith(host, (body) => body.arrayBuffer());
}

/**
 * Both agents and a local model talk over loopback, where fetch's own work costs a run a fifth more CPU time. Such
 * calls go by undici's plain client. Whatever needs more of fetch, such as a proxy, a form or a redirect, gets fetch.
 */
function fetchWith(host: Host, read: (body: Body) => ReadableStream<Uint8Array> | Promise<ArrayBuffer>): Fetch {
  const fetch = patientFetch(host);
  return async (input, init = {}) => {
    const { method = "GET", signal, body: sent } = init;
    if (!LOOPBACK_URL.test(String(input)) || (sent && typeof sent !== "string" && !(sent instanceof Uint8Array)))
      return fetch(input, init);
    client ??= import("undici").then(({ Agent }) => new Agent({ headersTimeout: 0, bodyTimeout: 0 }));
    const { origin, pathname, search } = new URL(String(input));
    const request = { origin, path: pathname + search, method, headers: new Headers(init.headers), body: sent, signal };
    const { statusCode: status, headers, body } = await (await client).request(request);
    const head = { status, headers: Object.entries(headers).map(([name, value]) => [name, String(value)]) };
    const isRedirect = status >= 300 && status < 400;
    if (!isRedirect && status !== 204 && status !== 205) return new Response(await read(body), head);
    await body.dump();
    return isRedirect ? fetch(input, init) : new Response(null, head);
  };
}

/** `ReadableStream.from` would not hang up on a cancel until the next chunk came. */
function streamOf(body: Body): ReadableStream<Uint8Array> {
  const chunks = body.on("error", () => {})[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller): Promise<void> {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => void body.destroy(),
  });
}
