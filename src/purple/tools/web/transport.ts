import { unescape as percentDecode } from "node:querystring";
import type { Dispatcher, Response } from "undici";
import { codeOf, GaiaError, messageOf } from "../../../core/contract/errors.js";
import { packageVersion } from "../../../core/process/package.js";
import { portOf, type WebSettings } from "../../../core/settings/web.js";
import { checkBeforeProxy, checkedAddress, proxyFor, RefusedAddress, urlRefusal } from "../guards/address-guard.js";
import { retryAfterSeconds } from "./pacer.js";
import { pacerFor } from "./site-limits.js";

export interface WebRequest {
  signal: AbortSignal;
  headers?: Record<string, string>;
  /** By default POST with a body, and GET without. */
  method?: "GET" | "HEAD" | "POST";
  body?: string | URLSearchParams | Uint8Array;
}

/** Sends one request and follows no redirect, so that no key and no check is carried to another host. */
export type Send = (url: URL, request: WebRequest) => Promise<Response>;

export interface Transport {
  /** For a URL that a model or a page chose. */
  guarded: Send;
  /** For a service that the user's settings name. */
  trusted: Send;
}

type Undici = typeof import("undici");

const MAX_RATE_LIMIT_RETRIES = 3;
const FIRST_RATE_LIMIT_SECONDS = 2;
/** A site that asks for a longer wait gets none, since the task has better uses for the time. */
const MAX_RATE_LIMIT_SECONDS = 120;

export function openTransport(settings: WebSettings): Transport {
  const { allowHosts, proxy, contact } = settings;
  const userAgent = `Mozilla/5.0 (compatible; gaia-agentbeats/${packageVersion()}${contact ? `; ${contact}` : ""})`;
  const dispatchers = new Map<string, Dispatcher>();

  async function send(url: URL, { signal, method, headers, body }: WebRequest, isGuarded: boolean): Promise<Response> {
    const refusal = isGuarded && urlRefusal(url, allowHosts);
    if (refusal) throw new RefusedAddress(refusal);
    const via = proxyFor(url, proxy);
    if (via && isGuarded) await checkBeforeProxy(url.hostname, portOf(url), allowHosts);

    const undici = await import("undici");
    const route = via ?? (isGuarded ? "guarded" : "trusted");
    const direct = (): Dispatcher => (isGuarded ? guardedAgent(undici, allowHosts) : new undici.Agent());
    const dispatcher = dispatchers.get(route) ?? (via ? proxyAgent(undici, via) : direct());
    dispatchers.set(route, dispatcher);
    return undici.fetch(`${url.origin}${url.pathname}${url.search}`, {
      method: method ?? (body === undefined ? "GET" : "POST"),
      headers: { "user-agent": userAgent, "accept-language": "en", ...basicAuthorization(url), ...headers },
      redirect: "manual",
      body,
      signal,
      dispatcher,
    });
  }

  /** A search is not repeated after a 429, because the next provider can serve at once. */
  async function sendInTurn(url: URL, request: WebRequest, isGuarded: boolean): Promise<Response> {
    const pacer = pacerFor(url, settings);
    if (!pacer) return send(url, request, isGuarded);
    for (let retries = 0; ; retries++) {
      await offTheClock(request.signal, pacer.turn(request.signal));
      const response = await send(url, request, isGuarded);
      const wait = retryAfterSeconds(response.headers.get("retry-after")) ?? FIRST_RATE_LIMIT_SECONDS * 3 ** retries;
      if (response.status !== 429 || wait > MAX_RATE_LIMIT_SECONDS) return response;
      pacer.hold(wait);
      if (!isGuarded || retries === MAX_RATE_LIMIT_RETRIES) return response;
      await response.body?.cancel();
    }
  }

  return {
    guarded: (url, request) => sendInTurn(url, request, true),
    trusted: (url, request) => sendInTurn(url, request, false),
  };
}

/** The check is in the connector because undici's `lookup` hook never sees an IP literal. */
function guardedAgent(undici: Undici, allowed: WebSettings["allowHosts"]): Dispatcher {
  const connect = undici.buildConnector({});
  return new undici.Agent({
    connect(target, done): void {
      const port = Number(target.port || (target.protocol === "https:" ? 443 : 80));
      // `target.host` keeps the name, and the certificate is checked against that.
      checkedAddress(target.hostname, port, allowed)
        .then((address) => connect({ ...target, hostname: address }, done))
        .catch((error: Error) => done(error, null));
    },
  });
}

function proxyAgent(undici: Undici, uri: string): Dispatcher {
  if (!URL.canParse(uri)) throw new GaiaError("HTTPS_PROXY or HTTP_PROXY is not a URL.");
  // Most proxies allow tunnels to port 443 only, so plain http is forwarded.
  return new undici.ProxyAgent({ uri, proxyTunnel: false });
}

function basicAuthorization({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  return { authorization: `Basic ${Buffer.from(percentDecode(`${username}:${password}`)).toString("base64")}` };
}

/** The body, decompressed. The limit counts what comes out, so a small bomb is stopped as a large file is. */
export async function readBody(response: Response, megabytes: number): Promise<Buffer> {
  const limit = megabytes * 2 ** 20;
  const tooLarge = (): GaiaError => new GaiaError(`It is larger than the limit of ${megabytes} MB.`);
  if (Number(response.headers.get("content-length")) > limit) {
    await response.body?.cancel();
    throw tooLarge();
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > limit) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

const NETWORK_FAULTS: Record<string, string> = {
  ENOTFOUND: "No such host",
  EAI_AGAIN: "The host's name could not be looked up; the network may be down",
  ECONNREFUSED: "The connection was refused",
  ECONNRESET: "The connection was cut",
  UND_ERR_SOCKET: "The connection was cut",
  UND_ERR_CONNECT_TIMEOUT: "The host did not answer",
};

/** For each signal of `withinSeconds`, how to stop its clock. That gives how to start it afresh. */
const clocks = new WeakMap<AbortSignal, () => () => void>();

/** Waiting for one's turn is not the site's slowness, so it does not count against the time limit. */
async function offTheClock(signal: AbortSignal, waiting: Promise<void>): Promise<void> {
  const restart = clocks.get(signal)?.();
  await waiting;
  restart?.();
}

/** Runs network work under a time limit. Whatever goes wrong, but for the caller's own abort, becomes a `GaiaError`. */
export async function withinSeconds<T>(
  seconds: number,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  // Node 20 can collect an `AbortSignal.timeout` that only `AbortSignal.any` refers to, and then it never fires.
  const limit = new AbortController();
  const limited = AbortSignal.any([signal, limit.signal]);
  let timer: NodeJS.Timeout | undefined;
  const start = (): void => {
    timer = setTimeout(() => limit.abort(), seconds * 1000);
  };
  clocks.set(limited, () => {
    clearTimeout(timer);
    return start;
  });
  start();
  try {
    return await work(limited);
  } catch (error) {
    signal.throwIfAborted();
    if (limit.signal.aborted) throw new GaiaError(`No whole reply came within ${seconds} seconds.`);
    const cause = rootCause(error);
    if (cause instanceof GaiaError) throw cause;
    throw new GaiaError(`${NETWORK_FAULTS[codeOf(error) ?? ""] ?? messageOf(cause).replace(/\.$/, "")}.`, { cause });
  } finally {
    clearTimeout(timer);
  }
}

/** fetch wraps what went wrong once or twice, in errors that say only that it failed. */
function rootCause(error: unknown): unknown {
  return error instanceof Error && !(error instanceof GaiaError) && error.cause ? rootCause(error.cause) : error;
}
