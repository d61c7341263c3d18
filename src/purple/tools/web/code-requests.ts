import { createHash } from "node:crypto";
import { STATUS_CODES } from "node:http";
import { z } from "zod";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import { detect } from "../../../documents/detect.js";
import { judgeFile, judgeText } from "../guards/download.js";
import type { Kept } from "./cache.js";
import { MAX_PAGE_MEGABYTES, MAX_PAGE_SECONDS, pageSchema } from "./pages/fetch.js";
import { checkUrlLength, keyOf } from "./pages/request.js";
import { readBody, withinSeconds } from "./transport.js";
import type { Visit } from "./visit.js";

interface CodeRequest {
  method: "GET" | "HEAD" | "POST";
  url: URL;
  headers: Record<string, string>;
  body: Buffer;
}

const inputSchema = z.object({
  method: z.string(),
  url: z.string(),
  headers: z.record(z.string(), z.string()),
  body: z.string(),
});
const methodSchema = z.enum(["GET", "HEAD", "POST"]);

const headSchema = z.object({ status: z.number(), headers: z.array(z.tuple([z.string(), z.string()])) });
type CodeResponse = Kept<z.infer<typeof headSchema>>;

/** The transport's own, and `Range`, since the leak guard cannot judge a page that comes in slices. */
const DROPPED_HEADERS =
  /^(host|connection|keep-alive|upgrade|expect|te|trailer|proxy-.*|(accept|transfer)-encoding|content-length|(if-)?range)$/;
/** Many sites refuse the default names of Python's clients, so the executor's own is sent in their place. */
const DEFAULT_HEADERS = /^(user-agent: python-(urllib|requests).*|accept: \*\/\*)$/i;
/** The body is handed over whole and decompressed, so these no longer describe it. */
const FRAMING_HEADERS = /^(connection|keep-alive|transfer-encoding|content-encoding|content-length)$/;

/** Formats whose text cannot be judged from their bytes alone. */
const PARSED_FORMATS = ["html", "pdf", "compound"];

/** A status that a later request may not meet. The cache keeps it as a failure, which only a replay repeats. */
class TransientStatus extends GaiaError {
  constructor(readonly response: CodeResponse) {
    super(`The site answered code with HTTP ${response.status}.`);
  }
}

/** One request, without its redirects: Python's client follows those, so each passes the guards in its turn. */
export async function sendForCode(input: unknown, visit: Visit): Promise<{ value: unknown; bytes: Uint8Array }> {
  const request = parseCodeRequest(input);
  const trace = (outcome: string): void => {
    const text = `Code requested ${request.method} ${request.url.href.slice(0, 500)}: ${outcome}`;
    visit.emit({ type: "note", kind: "info", text });
  };
  try {
    visit.guard.checkUrl(request.url.href);
    const response = await obtain(request, visit);
    if (visit.web.leakGuard) await checkForLeaks(request, response, visit);
    const { status, headers, bytes } = response;
    trace(`HTTP ${status}, ${bytes.length} bytes`);
    const length = request.method === "HEAD" ? [] : [["content-length", String(bytes.length)]];
    return { value: { status, reason: STATUS_CODES[status] ?? "", headers: [...headers, ...length] }, bytes };
  } catch (error) {
    trace(messageOf(error));
    throw error;
  }
}

/** A request as the sandbox sends it. It comes from the model's code, so nothing in it is trusted. */
function parseCodeRequest(input: unknown): CodeRequest {
  const given = inputSchema.parse(input);
  const method = methodSchema.safeParse(given.method).data;
  if (!method) throw new GaiaError("Code may send only GET, HEAD and POST requests.");
  checkUrlLength(given.url);
  if (!URL.canParse(given.url)) throw new GaiaError("That is not a URL. Give a full one, such as https://example.org.");
  const headers = Object.entries(given.headers)
    .map(([name, value]) => [name.trim().toLowerCase(), value] as const)
    .filter(([name, value]) => !DROPPED_HEADERS.test(name) && !DEFAULT_HEADERS.test(`${name}: ${value}`))
    .sort(([a], [b]) => (a < b ? -1 : 1));
  const body = Buffer.from(method === "POST" ? given.body : "", "base64");
  return { method, url: new URL(given.url), headers: Object.fromEntries(headers), body };
}

/** Names the request in the cache. Headers and the body go in as a digest, since they may be long. */
function cacheKeyOf({ method, url, headers, body }: CodeRequest): string {
  const telling = Object.entries(headers).filter(([name]) => name !== "user-agent");
  if (telling.length === 0 && body.length === 0) return `${method} ${url.href}`;
  const digest = createHash("sha256").update(JSON.stringify(telling)).update(body).digest("hex");
  return `${method} ${url.href} with ${digest.slice(0, 16)}`;
}

async function obtain(request: CodeRequest, visit: Visit): Promise<CodeResponse> {
  const load = (): Promise<CodeResponse> => withinSeconds(MAX_PAGE_SECONDS, visit, (timed) => download(request, timed));
  try {
    return await visit.cache.through({ key: cacheKeyOf(request), schema: headSchema, load }, visit);
  } catch (error) {
    if (error instanceof TransientStatus) return error.response;
    if (visit.cache.mode !== "replay") throw error;
    const status = /^The site answered code with HTTP (\d+)\.$/.exec(messageOf(error))?.[1];
    if (status) return { status: Number(status), headers: [], bytes: new Uint8Array() };
    if (request.method !== "GET") throw error;
    return recordedPage(request.url, visit).catch(() => Promise.reject(error));
  }
}

/** The recorded run may have read with `read_page` what this one asks for in code. */
async function recordedPage(url: URL, { cache, signal, emit }: Visit): Promise<CodeResponse> {
  const key = keyOf({ url: url.href });
  const load = (): Promise<never> => Promise.reject(new Error("A replay loads nothing."));
  const page = await cache.through({ key, schema: pageSchema, load }, { signal, emit: () => {} });
  emit({ type: "note", kind: "cache_hit", text: key });
  const type = page.charset ? `${page.mediaType}; charset=${page.charset}` : page.mediaType;
  const headers = Object.entries({ "content-type": type, "content-location": page.url });
  return { status: 200, headers, bytes: page.bytes };
}

async function download({ url, ...request }: CodeRequest, context: Visit): Promise<CodeResponse> {
  const reply = await context.send(url, { ...request, context });
  const { status, cookies } = reply;
  const isHead = request.method === "HEAD";
  const kept = Object.entries(reply.headers).filter(
    ([name]) => !FRAMING_HEADERS.test(name) || (isHead && name === "content-length"),
  );
  const headers = [...kept, ...cookies.map((cookie): [string, string] => ["set-cookie", cookie])];
  // The headers of a HEAD describe a body that does not come.
  const bytes = await readBody(isHead ? { ...reply, headers: {} } : reply, MAX_PAGE_MEGABYTES);
  if (status >= 500 || [403, 408, 429].includes(status)) throw new TransientStatus({ status, headers, bytes });
  return { status, headers, bytes };
}

async function checkForLeaks({ url, body }: CodeRequest, response: CodeResponse, visit: Visit): Promise<void> {
  const { guard, signal } = visit;
  const { bytes } = response;
  const headers = new Map(response.headers);
  guard.checkUrl(headers.get("content-location") ?? url.href);
  const sent = [body.toString()];
  const judge = (text: string): void => guard.checkPage(url.href, text, sent);
  judge([...headers.values()].join("\n"));
  await judgeFile(bytes, judge, signal);
  const source = { bytes, name: "download", mediaType: headers.get("content-type"), url: url.href };
  if (bytes.length === 0 || !PARSED_FORMATS.includes((await detect(source)).format)) return;
  const parsed = await visit.runJob("parse", source).catch(() => signal.throwIfAborted());
  await judgeText(parsed?.markdown ?? "", judge);
}
