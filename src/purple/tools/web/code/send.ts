import { STATUS_CODES } from "node:http";
import { z } from "zod";
import { GaiaError, messageOf } from "../../../../core/contract/errors.js";
import type { ToolContext } from "../../../../core/contract/tool.js";
import type { Source } from "../../../../documents/source.js";
import { judgeFile, judgeText } from "../../guards/download.js";
import { type LeakGuard, leakGuard } from "../../guards/leak-guard.js";
import type { Kept, WebCache } from "../cache.js";
import { MAX_PAGE_MEGABYTES, MAX_PAGE_SECONDS, pageSchema } from "../pages/fetch.js";
import { keyOf } from "../pages/request.js";
import { readBody, type Send, withinSeconds } from "../transport.js";
import { type CodeRequest, cacheKeyOf, parseCodeRequest } from "./request.js";

/** The parts of `read_page` that a request from code passes through. */
export interface CodeWeb {
  send: Send;
  cache: WebCache;
  guardsLeaks: boolean;
  /** The text of a page or a document, without asking any model. Empty for anything else. */
  textOf(source: Source, signal: AbortSignal): Promise<string>;
}

const headSchema = z.object({ status: z.number(), headers: z.array(z.tuple([z.string(), z.string()])) });
type CodeResponse = Kept<z.infer<typeof headSchema>>;

/** The body is handed over whole and decompressed, so these no longer describe it. */
const FRAMING_HEADERS = /^(connection|keep-alive|transfer-encoding|content-encoding|content-length)$/;

/** A status that a later request may not meet. The cache keeps it as a failure, which only a replay repeats. */
class TransientStatus extends GaiaError {
  constructor(readonly response: CodeResponse) {
    super(`The site answered code with HTTP ${response.meta.status}.`);
  }
}

/** One request, without its redirects: Python's client follows those, so each passes the guards in its turn. */
export async function sendForCode(
  web: CodeWeb,
  input: unknown,
  context: ToolContext,
): Promise<{ value: unknown; bytes: Uint8Array }> {
  const request = parseCodeRequest(input);
  const trace = (outcome: string): void => {
    const text = `Code requested ${request.method} ${request.url.href.slice(0, 500)}: ${outcome}`;
    context.emit({ type: "note", kind: "info", text });
  };
  try {
    const guard = leakGuard(web.guardsLeaks, context);
    guard.checkUrl(request.url.href);
    const { meta, bytes } = await obtain(web, request, context);
    if (web.guardsLeaks) await checkForLeaks(web, request, { meta, bytes }, guard, context.signal);
    trace(`HTTP ${meta.status}, ${bytes.length} bytes`);
    const length = request.method === "HEAD" ? [] : [["content-length", String(bytes.length)]];
    const reason = STATUS_CODES[meta.status] ?? "";
    return { value: { status: meta.status, reason, headers: [...meta.headers, ...length] }, bytes };
  } catch (error) {
    trace(messageOf(error));
    throw error;
  }
}

async function obtain(web: CodeWeb, request: CodeRequest, context: ToolContext): Promise<CodeResponse> {
  const load = (): Promise<CodeResponse> => download(web.send, request, context);
  try {
    return await web.cache.through({ key: cacheKeyOf(request), schema: headSchema, load }, context);
  } catch (error) {
    if (error instanceof TransientStatus) return error.response;
    if (web.cache.mode !== "replay") throw error;
    const status = /^The site answered code with HTTP (\d+)\.$/.exec(messageOf(error))?.[1];
    if (status) return { meta: { status: Number(status), headers: [] }, bytes: new Uint8Array() };
    if (request.method !== "GET") throw error;
    return recordedPage(web.cache, request.url, context).catch(() => Promise.reject(error));
  }
}

/** The recorded run may have read with `read_page` what this one asks for in code. */
async function recordedPage(cache: WebCache, url: URL, { signal, emit }: ToolContext): Promise<CodeResponse> {
  const key = keyOf({ url: url.href, history: false });
  const load = (): Promise<never> => Promise.reject(new Error("A replay loads nothing."));
  const { meta, bytes } = await cache.through({ key, schema: pageSchema, load }, { signal, emit: () => {} });
  emit({ type: "note", kind: "cache_hit", text: key });
  const type = meta.charset ? `${meta.mediaType}; charset=${meta.charset}` : meta.mediaType;
  return {
    meta: {
      status: 200,
      headers: [
        ["content-type", type],
        ["content-location", meta.url],
      ],
    },
    bytes,
  };
}

function download(send: Send, { method, url, headers, body }: CodeRequest, outer: ToolContext): Promise<CodeResponse> {
  return withinSeconds(MAX_PAGE_SECONDS, outer, async (context) => {
    const response = await send(url, { context, method, headers, body: method === "POST" ? body : undefined });
    const { status } = response;
    const kept = [...response.headers].filter(
      ([name]) => !FRAMING_HEADERS.test(name) || (method === "HEAD" && name === "content-length"),
    );
    const bytes = method === "HEAD" ? new Uint8Array() : await readBody(response, MAX_PAGE_MEGABYTES);
    const whole = { meta: { status, headers: kept }, bytes };
    if (status >= 500 || [403, 408, 429].includes(status)) throw new TransientStatus(whole);
    return whole;
  });
}

async function checkForLeaks(
  web: CodeWeb,
  { url, body }: CodeRequest,
  { meta, bytes }: CodeResponse,
  guard: LeakGuard,
  signal: AbortSignal,
): Promise<void> {
  const headers = new Map(meta.headers);
  guard.checkUrl(headers.get("content-location") ?? url.href);
  const sent = [body.toString()];
  const judge = (text: string): void => guard.checkPage(url.href, text, sent);
  judge([...headers.values()].join("\n"));
  await judgeFile(bytes, judge, signal);
  const source = { bytes, name: "download", mediaType: headers.get("content-type"), url: url.href };
  await judgeText(await web.textOf(source, signal), judge);
}
