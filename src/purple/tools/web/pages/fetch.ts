import { z } from "zod";
import { GaiaError } from "../../../../core/contract/errors.js";
import { retryAfter } from "../../../../core/net/http.js";
import { parseJson } from "../../../../core/text/json.js";
import type { LeakGuard } from "../../guards/leak-guard.js";
import { decodeUrl } from "../../guards/leak-text.js";
import { readBody, type WebReply, withinSeconds } from "../transport.js";
import type { Visit } from "../visit.js";

export const MAX_PAGE_MEGABYTES = 50;
export const MAX_PAGE_SECONDS = 60;
const ACCEPTED_TYPES = "text/html,application/xhtml+xml,*/*;q=0.8";
const MAX_REDIRECTS = 10;
const MAX_ERROR_MEGABYTES = 1;
const MAX_ERROR_CHARS = 1500;

export const pageSchema = z.object({
  /** What the page's links are relative to. */
  url: z.string(),
  /** Every URL on the way to it, kept so that the leak guard can judge a cached page as it would a fresh one. */
  route: z.array(z.string()),
  name: z.string(),
  mediaType: z.string(),
  charset: z.string().optional(),
  /** A file, which belongs in the task's folder too. */
  download: z.boolean(),
  /** What the model must know about this copy, such as its date. */
  notice: z.string().optional(),
  /** The cookies of the sites on its route, once it was fetched. */
  cookies: z.record(z.string(), z.array(z.string())).optional(),
  /** What the source holds and this copy lacks. */
  unread: z.string().optional(),
  /** Set when a browser ran the page's scripts: whether they added to it. */
  scripts: z.enum(["filled", "idle"]).optional(),
  /** For a downloaded video: what its page says of it. */
  video: z.object({ markdown: z.string(), hasCaptions: z.boolean() }).optional(),
});
export type Page = z.infer<typeof pageSchema> & { bytes: Uint8Array };

export class HttpFailure extends GaiaError {
  override name = "HttpFailure";
  /** `said` is the site's own explanation. One that is no web page comes from an API. */
  constructor(
    readonly status: number,
    said = "",
    readonly isFromApi = false,
  ) {
    const gone = status === 404 || status === 410;
    const advice = gone ? "Search for the page, or give a date for an archived copy" : "Try another source";
    super(`The site answered HTTP ${status}.${isFromApi ? "" : ` ${advice}.`}${said && ` It said: ${said}`}`);
  }
}

/** An API says in its body what was wrong with the request. Of an error page, only a bad request's is worth reading. */
async function failureOf(response: WebReply, url: URL, guard: LeakGuard): Promise<HttpFailure> {
  const { status, headers } = response;
  const body = (await readBody(response, MAX_ERROR_MEGABYTES).catch(() => Buffer.alloc(0))).toString();
  const type = headers["content-type"] ?? "";
  const isPage = /^\s*<(!doctype html|html)/i.test(body) || (/html/.test(type) && !/^\s*[{[]/.test(body));
  if (body.includes("\0") || (isPage && status !== 400 && status !== 422)) return new HttpFailure(status);
  const html = isPage && (await import("../../../../documents/html/html.js"));
  const text = (html ? html.htmlToMarkdown(body.slice(0, 50_000)) : body).trim();
  guard.checkPage(url.href, text);
  const seconds = status === 429 ? retryAfter(headers) : undefined;
  const wait = seconds === undefined ? "" : ` (Retry-After: ${Math.ceil(seconds)})`;
  const said = text.length > MAX_ERROR_CHARS ? `${text.slice(0, MAX_ERROR_CHARS).toWellFormed()}… (cut short)` : text;
  const isData = /json|xml/.test(type) || /^[{[]/.test(text);
  return new HttpFailure(status, said && said + wait, !isPage && isData && text !== "");
}

/** One GET, through its redirects, each of which passes both guards before it is requested. */
export function fetchPage(url: string, visit: Visit): Promise<Page> {
  const { send, guard, cookies } = visit;
  return withinSeconds(MAX_PAGE_SECONDS, visit, async (context) => {
    const route: string[] = [];
    for (let target = new URL(url); route.length <= MAX_REDIRECTS; ) {
      guard.checkUrl(target.href);
      route.push(target.href);
      const cookie = cookies.pairs(target.origin).join("; ");
      const response = await send(target, { context, headers: { accept: ACCEPTED_TYPES, ...(cookie && { cookie }) } });
      cookies.keep(target.origin, response.cookies);
      if (response.status >= 400) throw await failureOf(response, target, guard);
      const page = response.status < 300 ? await pageOf(response, target, route) : undefined;
      if (!page) response.body.destroy();
      const next = page ? refreshTarget(page) : response.headers.location;
      const onward = next && URL.parse(next, target.href);
      if (page && (!onward || route.includes(onward.href))) return page;
      if (!onward) throw new HttpFailure(response.status);
      target = onward;
    }
    throw new GaiaError(`The page redirects more than ${MAX_REDIRECTS} times. Try another source.`);
  });
}

export async function fetchText(url: string, visit: Visit): Promise<string> {
  return new TextDecoder().decode((await fetchPage(url, visit)).bytes);
}

export async function fetchJson<T>(url: string, schema: z.ZodType<T>, visit: Visit): Promise<T> {
  const text = await fetchText(url, visit);
  const value = parseJson(schema, text);
  if (value) return value;
  // MediaWiki reports an error with status 200.
  const said = /^\s*\{\s*"error/.test(text) ? `It said: ${text.slice(0, MAX_ERROR_CHARS)}` : "Try again later.";
  throw new GaiaError(`${new URL(url).host} did not reply in its documented form. ${said}`);
}

export function writtenPage(url: string, markdown: string): Page {
  const bytes = Buffer.from(markdown);
  return { url, route: [url], name: "page.md", mediaType: "text/markdown", charset: "utf-8", download: false, bytes };
}

export function isHtml({ mediaType }: Pick<Page, "mediaType">): boolean {
  return mediaType === "text/html" || mediaType === "application/xhtml+xml";
}

async function pageOf(response: WebReply, url: URL, route: string[]): Promise<Page> {
  const bytes = await readBody(response, MAX_PAGE_MEGABYTES);
  const contentType = response.headers["content-type"] ?? "";
  const mediaType = mediaTypeOf(contentType, bytes.toString("latin1", 0, 256));
  const charset = /charset\s*=\s*["']?([\w.:-]+)/i.exec(contentType)?.[1];
  const name = fileName(response.headers["content-disposition"] ?? "", url);
  return { url: url.href, route, name, mediaType, charset, download: !isHtml({ mediaType }), bytes };
}

/** Servers send files as text/html, and pages with no type at all. */
function mediaTypeOf(contentType: string, head: string): string {
  if (head.startsWith("%PDF-")) return "application/pdf";
  const mediaType = /^[^;,]*/.exec(contentType.toLowerCase())?.[0].trim() ?? "";
  if (isHtml({ mediaType }) && head.startsWith("PK\x03\x04")) return "application/octet-stream";
  return mediaType || (/<!doctype html|<html/i.test(head) ? "text/html" : "application/octet-stream");
}

function fileName(disposition: string, url: URL): string {
  const encoded = /filename\*\s*=\s*utf-8'[^']*'([^;]+)/i.exec(disposition)?.[1];
  const plain = /filename\s*=\s*(?:"([^"]*)"|([^;]+))/i.exec(disposition);
  return decodeUrl(encoded ?? plain?.[1] ?? plain?.[2] ?? url.pathname.split("/").pop() ?? "").trim();
}

/** Where a stub that only forwards its reader leads. Publishers answer DOIs so. */
function refreshTarget(page: Page): string | undefined {
  if (!isHtml(page) || page.bytes.length > 8192) return undefined;
  const html = new TextDecoder().decode(page.bytes).replace(/<noscript.*?<\/noscript>/gis, "");
  const tag = /<meta\b[^<>]*http-equiv\s*=\s*["']?refresh[^<>]*>/i.exec(html)?.[0] ?? "";
  return /content\s*=\s*["']\s*[0-5]\s*;\s*url\s*=\s*["']?([^"'>]+)/i.exec(tag)?.[1]?.replaceAll("&amp;", "&");
}
