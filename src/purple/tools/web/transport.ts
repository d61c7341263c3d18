import { finished } from "node:stream/promises";
import { promisify } from "node:util";
import zlib from "node:zlib";
import { mapValues, Semaphore } from "es-toolkit";
import { badPortsSet } from "undici/lib/web/fetch/constants.js";
import { within } from "../../../core/attempt/context.js";
import { type Pace, Pacer } from "../../../core/attempt/pacer.js";
import type { AttemptContext } from "../../../core/contract/attempt.js";
import { codeOf, GaiaError, messageOf } from "../../../core/contract/errors.js";
import { Failure } from "../../../core/contract/failure.js";
import { basicLogin, type HttpReply, pinnedDispatcher, proxyFor, request, retryAfter } from "../../../core/net/http.js";
import { packageVersion } from "../../../core/process/package.js";
import { portOf } from "../../../core/settings/table/web.js";
import type { WebSettings } from "../../../core/settings/web.js";
import { checkBeforeProxy, checkedAddress, checkSpelling, RefusedAddress } from "../guards/address-guard.js";

export interface WebRequest {
  context: AttemptContext;
  headers?: Record<string, string>;
  method?: "GET" | "HEAD" | "POST";
  body?: string | Uint8Array;
}

/** The caller must read or destroy the body. */
export interface WebReply extends Pick<HttpReply, "status" | "body"> {
  /** Repeated ones are joined. `Set-Cookie` cannot be, so it is in `cookies`. */
  headers: Record<string, string>;
  cookies: string[];
}

/** Sends one request and follows no redirect, so that no key and no check is carried to another host. */
export type Send = (url: URL, request: WebRequest) => Promise<WebReply>;

const MAX_ENCODINGS = 5;
const MAX_RATE_LIMIT_RETRIES = 3;
const FIRST_RATE_LIMIT_SECONDS = 2;
/** A site that asks for a longer wait gets none, since the task has better uses for the time. */
const MAX_RATE_LIMIT_SECONDS = 120;

export const WIKIMEDIA_HOST =
  /(^|\.)(wikipedia|wiktionary|wikiquote|wikisource|wikibooks|wikivoyage|wikinews|wikimedia|wikidata)\.org$/;

export const UNPACED: Pace = { requests: 1, seconds: 0 };
const ARCHIVE_INDEX: Pace = { requests: 24, seconds: 60 };
const WIKIMEDIA_AT_ONCE = 3;

interface SiteLimit {
  name: string;
  pacer: Pacer;
  atOnce: Semaphore;
}

/** By service. A limit counts all that this machine sends, so every transport of the process shares them. */
const limits = new Map<string, SiteLimit>();

/** `guarded` is for URLs that a model or a page chose, and `trusted` for services that the user's settings name. */
export function openTransport(settings: WebSettings, kind: "guarded" | "trusted"): Send {
  const { allowHosts, contact } = settings;
  const pinned = pinnedDispatcher((host, port) => checkedAddress(host, port, allowHosts));
  const usualHeaders = {
    "user-agent": `Mozilla/5.0 (compatible; gaia-agentbeats/${packageVersion()}${contact ? `; ${contact}` : ""})`,
    accept: "*/*",
    "accept-language": "en",
    "accept-encoding": "br, gzip, deflate",
  };

  const send: Send = async (url, { context, body, method = body ? "POST" : "GET", ...own }) => {
    const isProxied = proxyFor(url, settings.proxy) !== undefined;
    if (kind === "guarded") checkSpelling(url, allowHosts);
    if (kind === "guarded" && isProxied) await checkBeforeProxy(url.hostname, portOf(url), allowHosts);
    if (badPortsSet.has(url.port)) throw new RefusedAddress(`Port ${url.port} is not for the web, so it is refused.`);
    const dispatcher = kind === "guarded" && !isProxied ? pinned : undefined;
    const login = basicLogin(url);
    const headers = { ...usualHeaders, ...(login && { authorization: `Basic ${login}` }), ...own.headers };
    const options = { method, headers, body, dispatcher, signal: context.signal, redirect: "manual" } as const;
    const reply = await request(settings, url.href, options);
    const { "set-cookie": cookies = [], ...others } = reply.headers;
    return { ...reply, headers: mapValues(others, (value) => [value].flat().join(", ")), cookies: [cookies].flat() };
  };

  return async (url, request) => {
    const limit = limitFor(url, settings);
    if (!limit) return send(url, request);
    for (let retries = 0; ; retries++) {
      const reply = await inTurn(limit, request.context, () => send(url, request));
      const wait = retryAfter(reply.headers) ?? FIRST_RATE_LIMIT_SECONDS * 2 ** retries;
      if (reply.status !== 429 || wait > MAX_RATE_LIMIT_SECONDS || retries === MAX_RATE_LIMIT_RETRIES) return reply;
      limit.pacer.hold(wait);
      // A search is not repeated, because the next provider can serve at once.
      if (kind === "trusted") return reply;
      reply.body.destroy();
    }
  };
}

/** The limits of a site whose 429 means "wait", and not "go away". Undefined for all others. */
export function limitFor(url: URL, { contact, wikipediaUrl, waybackUrl }: WebSettings): SiteLimit | undefined {
  const isAt = (standIn: string | undefined, paths: RegExp): boolean =>
    standIn !== undefined && url.href.startsWith(standIn) && paths.test(url.href.slice(standIn.length));
  // Wikimedia counts searches, pages and revisions together.
  const wikimedia = { requests: contact ? 200 : 10, seconds: 60 };
  const archive = url.pathname.includes("/cdx/") ? ARCHIVE_INDEX : UNPACED;
  if (url.hostname === "upload.wikimedia.org") return shared(url.hostname, UNPACED, WIKIMEDIA_AT_ONCE);
  if (WIKIMEDIA_HOST.test(url.hostname)) return shared("Wikimedia", wikimedia, WIKIMEDIA_AT_ONCE);
  if (isAt(wikipediaUrl, /^\/(wiki|w)\//)) return shared(`the wiki at ${url.host}`, wikimedia, WIKIMEDIA_AT_ONCE);
  if (/^(web\.)?archive\.org$/.test(url.hostname)) return shared("the Wayback Machine", archive);
  return isAt(waybackUrl, /^\/(web|wayback|cdx)\//) ? shared(`the archive at ${url.host}`, archive) : undefined;
}

function shared(name: string, pace: Pace, atOnce = Infinity): SiteLimit {
  const key = `${name} ${pace.requests}`;
  const limit = limits.get(key) ?? { name, pacer: new Pacer(pace, name), atOnce: new Semaphore(atOnce) };
  limits.set(key, limit);
  return limit;
}

/** A request keeps its place among those at once until its body has been read. */
async function inTurn(limit: SiteLimit, context: AttemptContext, send: () => Promise<WebReply>): Promise<WebReply> {
  const entered = limit.atOnce.acquire();
  const leave = (): void => void entered.then(() => limit.atOnce.release());
  try {
    await context.wait({ kind: "rate_limit", reason: `Requests to ${limit.name} take turns.` }, () => entered);
    await limit.pacer.turn(context);
    const reply = await send();
    finished(reply.body).then(leave, leave);
    return reply;
  } catch (error) {
    leave();
    throw error;
  }
}

/** The body, decompressed. The limit counts what comes out too, so a small bomb is stopped as a large file is. */
export async function readBody({ headers, body }: WebReply, megabytes: number): Promise<Buffer> {
  const limit = megabytes * 2 ** 20;
  const tooLarge = (): GaiaError => new GaiaError(`It is larger than the limit of ${megabytes} MB.`);
  if (Number(headers["content-length"]) > limit) {
    body.destroy();
    throw tooLarge();
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > limit) throw tooLarge();
    chunks.push(chunk);
  }
  return decompress(Buffer.concat(chunks), headers["content-encoding"] ?? "", limit).catch((error: unknown) => {
    throw codeOf(error) === "ERR_BUFFER_TOO_LARGE" ? tooLarge() : error;
  });
}

/** As lenient as browsers: a stream may lack its end, `deflate` may lack its wrapper, and an unknown name means none. */
async function decompress(packed: Buffer, encodings: string, maxOutputLength: number): Promise<Buffer> {
  const zip = { maxOutputLength, finishFlush: zlib.constants.Z_SYNC_FLUSH };
  const brotli = { maxOutputLength, finishFlush: zlib.constants.BROTLI_OPERATION_FLUSH };
  const names = encodings.toLowerCase().match(/[\w-]+/g) ?? [];
  let bytes = packed;
  for (const name of names.slice(-MAX_ENCODINGS).reverse()) {
    const isWrapped = (bytes[0] ?? 0) % 16 === 8;
    if (name === "gzip" || name === "x-gzip") bytes = await promisify(zlib.gunzip)(bytes, zip);
    else if (name === "deflate") bytes = await promisify(isWrapped ? zlib.inflate : zlib.inflateRaw)(bytes, zip);
    else if (name === "br") bytes = await promisify(zlib.brotliDecompress)(bytes, brotli);
  }
  return bytes;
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
export async function withinSeconds<Context extends AttemptContext, T>(
  seconds: number,
  context: Context,
  work: (context: Context) => Promise<T>,
): Promise<T> {
  context.signal.throwIfAborted();
  return within(context, seconds, work, "worked").catch((error: unknown) => {
    context.signal.throwIfAborted();
    if (error instanceof GaiaError) throw error;
    throw new Failure("broken", `${NETWORK_FAULTS[codeOf(error) ?? ""] ?? messageOf(error).replace(/\.$/, "")}.`);
  });
}
