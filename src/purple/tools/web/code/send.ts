import { STATUS_CODES } from "node:http";
import { z } from "zod";
import { GaiaError, messageOf } from "../../../../core/contract/errors.js";
import { detect } from "../../../../documents/detect.js";
import { judgeFile, judgeText } from "../../guards/download.js";
import type { Kept } from "../cache.js";
import { MAX_PAGE_MEGABYTES, MAX_PAGE_SECONDS, pageSchema } from "../pages/fetch.js";
import { keyOf } from "../pages/request.js";
import { readBody, withinSeconds } from "../transport.js";
import type { Visit } from "../visit.js";
import { type CodeRequest, cacheKeyOf, parseCodeRequest } from "./request.js";

const headSchema = z.object({ status: z.number(), headers: z.array(z.tuple([z.string(), z.string()])) });
type CodeResponse = Kept<z.infer<typeof headSchema>>;

/** The body is handed over whole and decompressed, so these no longer describe it. */
const FRAMING_HEADERS = /^(connection|keep-alive|transfer-encoding|content-encoding|content-length)$/;

/** Formats whose text cannot be judged from their bytes alone. */
const PARSED_FORMATS = ["html", "pdf", "compound"];

/** A status that a later request may not meet. The cache keeps it as a failure, which only a replay repeats. */
class TransientStatus extends GaiaError {
  constructor(readonly response: CodeResponse) {
    super(`The site answered code with HTTP ${response.meta.status}.`);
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
    const { meta, bytes } = await obtain(request, visit);
    if (visit.web.leakGuard) await checkForLeaks(request, { meta, bytes }, visit);
    trace(`HTTP ${meta.status}, ${bytes.length} bytes`);
    const length = request.method === "HEAD" ? [] : [["content-length", String(bytes.length)]];
    const reason = STATUS_CODES[meta.status] ?? "";
    return { value: { status: meta.status, reason, headers: [...meta.headers, ...length] }, bytes };
  } catch (error) {
    trace(messageOf(error));
    throw error;
  }
}

async function obtain(request: CodeRequest, visit: Visit): Promise<CodeResponse> {
  const load = (): Promise<CodeResponse> => withinSeconds(MAX_PAGE_SECONDS, visit, (timed) => download(request, timed));
  try {
    return await visit.cache.through({ key: cacheKeyOf(request), schema: headSchema, load }, visit);
  } catch (error) {
    if (error instanceof TransientStatus) return error.response;
    if (visit.cache.mode !== "replay") throw error;
    const status = /^The site answered code with HTTP (\d+)\.$/.exec(messageOf(error))?.[1];
    if (status) return { meta: { status: Number(status), headers: [] }, bytes: new Uint8Array() };
    if (request.method !== "GET") throw error;
    return recordedPage(request.url, visit).catch(() => Promise.reject(error));
  }
}

/** The recorded run may have read with `read_page` what this one asks for in code. */
async function recordedPage(url: URL, { cache, signal, emit }: Visit): Promise<CodeResponse> {
  const key = keyOf({ url: url.href });
  const load = (): Promise<never> => Promise.reject(new Error("A replay loads nothing."));
  const { meta, bytes } = await cache.through({ key, schema: pageSchema, load }, { signal, emit: () => {} });
  emit({ type: "note", kind: "cache_hit", text: key });
  const type = meta.charset ? `${meta.mediaType}; charset=${meta.charset}` : meta.mediaType;
  const headers = Object.entries({ "content-type": type, "content-location": meta.url });
  return { meta: { status: 200, headers }, bytes };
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
  const whole = { meta: { status, headers }, bytes };
  if (status >= 500 || [403, 408, 429].includes(status)) throw new TransientStatus(whole);
  return whole;
}

async function checkForLeaks({ url, body }: CodeRequest, { meta, bytes }: CodeResponse, visit: Visit): Promise<void> {
  const { guard, signal } = visit;
  const headers = new Map(meta.headers);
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
