import { unescape as percentDecode } from "node:querystring";
import { finished } from "node:stream/promises";
import type { Dispatcher, Response } from "undici";
import { within } from "../../../core/attempt/context.js";
import type { AttemptContext } from "../../../core/contract/attempt.js";
import { codeOf, GaiaError, messageOf } from "../../../core/contract/errors.js";
import { Failure } from "../../../core/contract/failure.js";
import { dispatcherFor, proxyFor, retryAfter } from "../../../core/net/http.js";
import { packageVersion } from "../../../core/process/package.js";
import { portOf } from "../../../core/settings/table/web.js";
import type { WebSettings } from "../../../core/settings/web.js";
import { checkBeforeProxy, checkedAddress, RefusedAddress, urlRefusal } from "../guards/address-guard.js";
import { limitFor, type SiteLimit } from "./site-limits.js";

export interface WebRequest {
  context: AttemptContext;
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
  let guarded: Dispatcher | undefined;

  async function send(url: URL, { context, method, headers, body }: WebRequest, isGuarded: boolean): Promise<Response> {
    const refusal = isGuarded && urlRefusal(url, allowHosts);
    if (refusal) throw new RefusedAddress(refusal);
    const via = proxyFor(url, proxy);
    if (via && isGuarded) await checkBeforeProxy(url.hostname, portOf(url), allowHosts);

    const undici = await import("undici");
    guarded ??= guardedAgent(undici, allowHosts);
    const dispatcher = isGuarded && !via ? guarded : await dispatcherFor(via);
    // Pages need what only a real fetch does, such as decompressing.
    return undici.fetch(`${url.origin}${url.pathname}${url.search}`, {
      method: method ?? (body === undefined ? "GET" : "POST"),
      headers: { "user-agent": userAgent, "accept-language": "en", ...basicAuthorization(url), ...headers },
      redirect: "manual",
      body,
      signal: context.signal,
      dispatcher,
    });
  }

  /** A search is not repeated after a 429, because the next provider can serve at once. */
  async function sendInTurn(url: URL, request: WebRequest, isGuarded: boolean): Promise<Response> {
    const limit = limitFor(url, settings);
    if (!limit) return send(url, request, isGuarded);
    for (let retries = 0; ; retries++) {
      const response = await inTurn(limit, request.context, () => send(url, request, isGuarded));
      const wait = retryAfter(response.headers) ?? FIRST_RATE_LIMIT_SECONDS * 2 ** retries;
      if (response.status !== 429 || wait > MAX_RATE_LIMIT_SECONDS) return response;
      if (retries < MAX_RATE_LIMIT_RETRIES) limit.pacer.hold(wait);
      if (!isGuarded || retries === MAX_RATE_LIMIT_RETRIES) return response;
      await response.body?.cancel();
    }
  }

  return {
    guarded: (url, request) => sendInTurn(url, request, true),
    trusted: (url, request) => sendInTurn(url, request, false),
  };
}

/** A request keeps its place among those at once until its body has been read. */
async function inTurn(
  { name, pacer, atOnce }: SiteLimit,
  context: AttemptContext,
  send: () => Promise<Response>,
): Promise<Response> {
  let leave = (): void => {};
  const left = new Promise<void>((resolve) => (leave = resolve));
  const entered = new Promise<void>((enter) => atOnce(() => Promise.resolve(enter()).then(() => left)));
  try {
    await context.wait({ kind: "rate_limit", reason: `Requests to ${name} take turns.` }, () => entered);
    await pacer.turn(context);
    const response = await send();
    if (response.body) finished(response.body as never).then(leave, leave);
    else leave();
    return response;
  } catch (error) {
    leave();
    throw error;
  }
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

/**
 * Runs network work under a time limit, in which waiting for one's turn does not count. Whatever goes wrong, but for the
 * caller's own abort, becomes a `GaiaError`.
 */
export async function withinSeconds<T>(
  seconds: number,
  context: AttemptContext,
  work: (context: AttemptContext) => Promise<T>,
): Promise<T> {
  context.signal.throwIfAborted();
  return within(context, seconds, work, "worked").catch((error: unknown) => {
    context.signal.throwIfAborted();
    const cause = rootCause(error);
    if (cause instanceof GaiaError) throw cause;
    throw new Failure("broken", `${NETWORK_FAULTS[codeOf(error) ?? ""] ?? messageOf(cause).replace(/\.$/, "")}.`);
  });
}

/** fetch wraps what went wrong once or twice, in errors that say only that it failed. */
function rootCause(error: unknown): unknown {
  return error instanceof Error && !(error instanceof GaiaError) && error.cause ? rootCause(error.cause) : error;
}
