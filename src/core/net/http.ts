import { unescape as percentDecode } from "node:querystring";
import type { Dispatcher } from "undici";
import send from "undici/lib/api/api-request.js";
import buildConnector from "undici/lib/core/connect.js";
import Agent from "undici/lib/dispatcher/agent.js";
import { codeOf, GaiaError, messageOf } from "../contract/errors.js";
import { Failure } from "../contract/failure.js";
import type { Scope } from "../process/waiting.js";
import type { Host, ProxySettings } from "../settings/host.js";
import { portOf } from "../settings/table/web.js";
import { isLoopbackName } from "./request-guards.js";

// The one HTTP client. It waits as long as the caller's signal allows, where Node's fetch gives up after 300 s of
// silence, which slow models and agents reach.

export type Fetch = typeof globalThis.fetch;

export interface HttpRequest {
  method?: string | undefined;
  headers?: Record<string, string> | undefined;
  body?: string | Uint8Array | null | undefined;
  signal?: AbortSignal | Scope | null | undefined;
  redirect?: RequestInit["redirect"];
  /** In place of the usual connection, or the user's proxy. */
  dispatcher?: Dispatcher | undefined;
}

export interface HttpReply {
  /** Where redirects ended. */
  url: string;
  status: number;
  headers: Dispatcher.ResponseData["headers"];
  body: Dispatcher.ResponseData["body"];
}

export const USER_AGENT = { "user-agent": "gaia-agentbeats" };
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };
const MAX_REDIRECTS = 20;
/** Only these follow a redirect to another origin, so that no key does. */
const HARMLESS_HEADER = /^(accept.*|content-type|range|user-agent)$/i;

/** By proxy. */
const dispatchers = new Map<string | undefined, Promise<Dispatcher>>();

function dispatcherFor(proxy: string | undefined): Promise<Dispatcher> {
  if (proxy && !URL.canParse(proxy)) throw new GaiaError("HTTPS_PROXY or HTTP_PROXY is not a URL.");
  const dispatcher =
    dispatchers.get(proxy) ??
    (proxy
      ? // Most proxies allow tunnels to port 443 only, so plain http is forwarded.
        import("undici").then(({ ProxyAgent }) => new ProxyAgent({ uri: proxy, proxyTunnel: false, ...NO_TIMEOUTS }))
      : Promise.resolve(new Agent(NO_TIMEOUTS)));
  dispatchers.set(proxy, dispatcher);
  return dispatcher;
}

/** Connects to the address that `addressOf` gives. It is asked in the connector, since `lookup` never sees an IP literal. */
export function pinnedDispatcher(addressOf: (host: string, port: number) => Promise<string>): Dispatcher {
  const connect = buildConnector({});
  return new Agent({
    connect(target, done): void {
      // `target.host` keeps the name, and the certificate is checked against that.
      addressOf(target.hostname, Number(target.port || (target.protocol === "https:" ? 443 : 80)))
        .then((address) => connect({ ...target, hostname: address }, done))
        .catch((error: Error) => done(error, null));
    },
  });
}

/** The user's proxy for a URL, if it has one. This machine is always reached directly. */
export function proxyFor(url: URL, { http, https, bypass }: ProxySettings): string | undefined {
  const proxy = url.protocol === "https:" ? https : http;
  if (!proxy) return undefined;
  const host = url.hostname.replace(/^\[|\]$|\.$/g, "");
  const skips = (entry: string): boolean => {
    const [, name = "", port] = /^\*?\.?(.*?)(?::(\d+))?$/.exec(entry.toLowerCase()) ?? [];
    return entry === "*" || ((host === name || host.endsWith(`.${name}`)) && (!port || Number(port) === portOf(url)));
  };
  return isLoopbackName(host) || bypass.some(skips) ? undefined : proxy;
}

/** The user and password in a URL, as Basic authentication sends them. Empty where it has none. */
export function basicLogin({ username, password }: URL): string {
  return username || password ? Buffer.from(percentDecode(`${username}:${password}`)).toString("base64") : "";
}

/** For services that the operator named. The caller must read or destroy the body. */
export async function request(host: Pick<Host, "proxy">, address: string, given: HttpRequest): Promise<HttpReply> {
  let [url, { method = "GET", headers = {}, body }] = [new URL(address), given];
  for (let redirects = 0; ; redirects++) {
    const dispatcher = given.dispatcher ?? (await dispatcherFor(proxyFor(url, host.proxy)));
    const target = { origin: url.origin, path: url.pathname + url.search };
    const reply = await send.call(dispatcher, { ...target, method, headers, body, signal: given.signal });
    const { statusCode: status, headers: received } = reply;
    // A body that fails while nobody reads it must not bring the process down.
    reply.body.on("error", () => {});
    if (![301, 302, 303, 307, 308].includes(status) || !received.location || given.redirect === "manual")
      return { url: url.href, status, headers: received, body: reply.body };
    await reply.body.dump();
    if (given.redirect === "error" || redirects === MAX_REDIRECTS) throw new Error("It redirects where it should not.");
    const next = new URL(String(received.location), url);
    if (next.origin !== url.origin)
      headers = Object.fromEntries(Object.entries(headers).filter(([name]) => HARMLESS_HEADER.test(name)));
    if (status < 307 && method !== "HEAD") [method, body] = ["GET", undefined];
    url = next;
  }
}

/** For a service that may flood, or break off. */
export interface ReplyBounds {
  /** Starts a sentence. */
  who: string;
  maxBytes: number;
}

/** The same, for libraries that take a fetch. It costs a fifth less CPU time than a real one. */
export function fetchFor(host: Host): Fetch {
  return asFetch((url, options) => request(host, url, options));
}

export function asFetch(send: (url: string, options: HttpRequest) => Promise<HttpReply>, bounds?: ReplyBounds): Fetch {
  return async (input, init = {}) => {
    const { method, signal, redirect } = init;
    const isPlain = typeof init.body === "string" || !init.body;
    const body = isPlain
      ? (init.body as string | undefined)
      : new Uint8Array(await new Response(init.body).arrayBuffer());
    const headers = { ...USER_AGENT, ...Object.fromEntries(new Headers(init.headers)) };
    const reply = await send(String(input), { method, headers, body, signal, redirect });
    const fields = Object.entries(reply.headers).map(([name, value]) => [name, String(value)]);
    const hasBody = ![204, 205, 304].includes(reply.status);
    if (!hasBody) await reply.body.dump();
    const response = new Response(hasBody ? streamOf(reply.body, bounds) : null, {
      status: reply.status,
      headers: fields,
    });
    return Object.defineProperty(response, "url", { value: reply.url });
  };
}

export async function* chunksOf(body: HttpReply["body"], bounds: ReplyBounds | undefined): AsyncGenerator<Buffer> {
  let size = 0;
  try {
    for await (const chunk of body) {
      size += chunk.length;
      if (bounds && size > bounds.maxBytes)
        throw new GaiaError(`${bounds.who} sent more than ${bounds.maxBytes / 1e6} MB.`);
      yield chunk;
    }
  } catch (error) {
    if (!bounds || error instanceof GaiaError) throw error;
    throw new Failure("broken", `${bounds.who} broke off its reply (${codeOf(error) ?? messageOf(error)}).`);
  }
}

/** `ReadableStream.from` would not hang up on a cancel until the next chunk came. */
function streamOf(body: HttpReply["body"], bounds: ReplyBounds | undefined): ReadableStream<Uint8Array> {
  const chunks = chunksOf(body, bounds);
  return new ReadableStream({
    async pull(controller): Promise<void> {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => void body.destroy(),
  });
}

/** The seconds that a reply asks us to wait: in a header, or in its text, as Gemini, Groq and Firecrawl do. */
export function retryAfter(headers: Pick<Headers, "get"> | HttpReply["headers"], text = ""): number | undefined {
  const header = (name: string): string | undefined =>
    (typeof headers.get === "function" ? headers.get(name) : (headers as HttpReply["headers"])[name])?.toString();
  const value =
    header("retry-after") ??
    // The Hugging Face Hub sends `RateLimit: "api";r=0;t=SECONDS`.
    /\br=0; ?t=(\d+)/.exec(header("ratelimit") ?? "")?.[1] ??
    /(?:retry|try again) (?:in|after) (\d{1,9}(?:\.\d{1,9})?) ?s/i.exec(text)?.[1] ??
    "";
  const seconds = /^\d+(\.\d+)?$/.test(value) ? Number(value) : (Date.parse(value) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(seconds, 0);
}

/** For a request that got no whole response. `who` starts the sentence. */
export function networkFailure(who: string, error: unknown): Failure {
  const said = codeOf(error) ?? messageOf(error);
  return /ECONNREFUSED|ENOTFOUND|EHOSTUNREACH|ENETUNREACH|EAI_AGAIN/.test(said)
    ? new Failure("unreachable", `${who} cannot be reached (${said}). Is the server running?`, { said })
    : new Failure("broken", `${who} failed (${said}).`, { said });
}
