import { unescape as percentDecode } from "node:querystring";
import { z } from "zod";
import { GaiaError } from "../../../../core/contract/errors.js";
import { oneLine } from "../../../../core/text/terminal-text.js";
import { type Pace, retryAfterSeconds } from "../pacer.js";
import { readBody, type Send, type WebRequest } from "../transport.js";
import type { SearchOptions } from "./query.js";

export const resultSchema = z.object({
  title: z.string(),
  url: z.string(),
  snippet: z.string(),
  /** As the provider writes it. */
  date: z.string().optional(),
  /** Set for what a provider shows beside its results. A box may have no URL. */
  box: z.enum(["Answer box", "Infobox"]).optional(),
});
export type SearchResult = z.infer<typeof resultSchema>;

/** Every provider is asked for this many, so that one cache entry serves any `max_results`. */
export const MAX_RESULTS = 10;
const MAX_QUOTED_CHARS = 300;

export interface Provider {
  pace: Pace;
  /** It searches one site, so finding nothing there says nothing of the web. */
  narrow?: boolean;
  /** It cannot be asked for a range of dates. */
  ignoresDates?: boolean;
  /** An empty list means that the provider looked and found nothing. Anything else that goes wrong must throw. */
  search(query: string, signal: AbortSignal, options?: SearchOptions): Promise<SearchResult[]>;
}

/** How long a provider is first skipped after each kind of refusal. */
export const SKIP_SECONDS = { query: 0, fault: 1, rate: 2, block: 60, account: 600 } as const;

export class Refusal extends GaiaError {
  override name = "Refusal";
  constructor(
    message: string,
    readonly skipSeconds: number,
    readonly isOfQuery = false,
  ) {
    super(message);
  }
}

/** The provider works, and this query is what it will not take. */
export function queryRefusal(cause: string): Refusal {
  return new Refusal(`It refused the query${cause}.`, SKIP_SECONDS.query, true);
}

export interface Reply {
  status: number;
  /** That of an error is without the request's credentials, which services echo. */
  text: string;
  retryAfter?: number;
}

export async function ask(send: Send, url: string, request: WebRequest): Promise<Reply> {
  const response = await send(new URL(url), request);
  const retryAfter = retryAfterSeconds(response.headers.get("retry-after")) || undefined;
  const text = (await readBody(response, 20)).toString();
  return { status: response.status, text: response.ok ? text : withoutCredentials(text, url, request), retryAfter };
}

function withoutCredentials(text: string, url: string, { headers = {} }: WebRequest): string {
  const { username, password } = new URL(url);
  const keys = Object.entries(headers).flatMap(([name, value]) =>
    /key|token|authorization/.test(name) ? [value.replace(/^Bearer /, "")] : [],
  );
  const basic = password && Buffer.from(percentDecode(`${username}:${password}`)).toString("base64");
  const secrets = [...keys, password, percentDecode(password), basic].filter(Boolean);
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text);
}

export function jsonRequest(body: unknown, headers: Record<string, string>, signal: AbortSignal): WebRequest {
  return { body: JSON.stringify(body), headers: { "content-type": "application/json", ...headers }, signal };
}

/** The reply's JSON, or the refusal that it amounts to. */
export function readJson<T>(reply: Reply, schema: z.ZodType<T>, keyName?: string): T {
  if (reply.status !== 200) throw refusalOf(reply, keyName);
  try {
    return schema.parse(JSON.parse(reply.text));
  } catch {
    throw new Refusal("Its reply was not in the documented form.", SKIP_SECONDS.fault);
  }
}

export function outOfCredit(status: number): Refusal {
  return new Refusal(`The account is out of credit (HTTP ${status}).`, SKIP_SECONDS.account);
}

export function refusalOf({ status, text, retryAfter }: Reply, keyName?: string): Refusal {
  // Firecrawl names its wait in the body.
  const named = Number(/retry after (\d+)\s?s/i.exec(text)?.[1]) || undefined;
  if (status === 429) return new Refusal("Too many requests (HTTP 429).", retryAfter ?? named ?? SKIP_SECONDS.rate);
  if (status === 402) return outOfCredit(status);
  if (status === 401 || status === 403) {
    if (keyName) return new Refusal(`It refused ${keyName} (HTTP ${status}).`, SKIP_SECONDS.account);
    return new Refusal(`It blocked the request (HTTP ${status}).`, SKIP_SECONDS.block);
  }
  if ([400, 413, 414, 422].includes(status)) return queryRefusal(` (HTTP ${status}${quoted(text)})`);
  if (status >= 300 && status < 400) return new Refusal(`Its URL redirects (HTTP ${status}).`, SKIP_SECONDS.block);
  return new Refusal(`It failed (HTTP ${status}${quoted(text)}).`, retryAfter ?? SKIP_SECONDS.fault);
}

/** An API's own words on an error. An error page has none worth reading. */
function quoted(text: string): string {
  return /^\s*(<|$)/.test(text) ? "" : `: ${oneLine(text, MAX_QUOTED_CHARS)}`;
}

/** A box as a result, or none when it says nothing. */
export function boxResult(box: SearchResult["box"], title: string, url: string, parts: string[]): SearchResult[] {
  const snippet = parts.filter(Boolean).join(" · ");
  return snippet ? [{ title, url, snippet, box }] : [];
}

/** A field that a provider may leave out. */
export const looseText = z
  .string()
  .nullish()
  .transform((text) => text ?? "");

/** For the providers whose titles and snippets are HTML. */
export async function withoutMarkup(results: SearchResult[]): Promise<SearchResult[]> {
  const { parseHtml, textOf } = await import("../../../../documents/html/dom.js");
  const plain = (html: string): string => textOf(parseHtml(html));
  return results.map((result) => ({ ...result, title: plain(result.title), snippet: plain(result.snippet) }));
}
