import { unescape as percentDecode } from "node:querystring";
import { compact, mapValues, pickBy } from "es-toolkit";
import { z } from "zod";
import type { Pace } from "../../../../core/attempt/pacer.js";
import type { AttemptContext } from "../../../../core/contract/attempt.js";
import { Failure } from "../../../../core/contract/failure.js";
import { basicLogin, retryAfter } from "../../../../core/net/http.js";
import type { KeyedService } from "../../../../core/settings/web.js";
import { parseJson } from "../../../../core/text/json.js";
import { oneLine } from "../../../../core/text/terminal-text.js";
import { readBody, type Send, type WebRequest } from "../transport.js";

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

export interface SearchOptions {
  /** The provider's own page, from 1. */
  page?: number;
  /** Both days count, as YYYY-MM-DD. */
  range?: { from: string; to: string };
}

export interface Provider {
  pace: Pace;
  /** The most that a search takes, where that is unusually long. */
  seconds?: number;
  /** It searches one site, so finding nothing there says nothing of the web. */
  narrow?: boolean;
  /** It cannot be asked for a range of dates. */
  ignoresDates?: boolean;
  /** An empty list means that the provider looked and found nothing. Anything else that goes wrong must throw. */
  search(query: string, context: AttemptContext, options?: SearchOptions): Promise<SearchResult[]>;
}

export function queryRefusal(cause: string): Failure {
  return new Failure("refused", `It refused the query${cause}.`);
}

/** Google's way to ask for a range, which Serper and Firecrawl pass on. */
export function googleRange(range: SearchOptions["range"]): string | undefined {
  const american = (day: string): string => day.replace(/(\d{4})-0?(\d\d?)-0?(\d\d?)/, "$2/$3/$1");
  return range && `cdr:1,cd_min:${american(range.from)},cd_max:${american(range.to)}`;
}

type Fields = Record<string, string | number | false | undefined>;

/** Fields without a value are left out. With `json` or `form`, it is a POST of that. */
type ServiceRequest = WebRequest & { parameters?: Fields; form?: Fields; json?: object };

interface Reply {
  status: number;
  /** That of an error is without the request's credentials, which services echo. */
  text: string;
  refusal(): Failure;
  /** Throws that refusal for any status but 200. */
  read<T>(schema: z.ZodType<T>): T;
}

export interface Service extends KeyedService {
  ask(path: string, request: ServiceRequest): Promise<Reply>;
}

export type ProviderMaker = (service: Service) => Provider;

export function openService(send: Send, { url, key = "" }: { url: string; key?: string }, keyName?: string): Service {
  async function ask(path: string, { parameters, form, json, ...request }: ServiceRequest): Promise<Reply> {
    const target = new URL(url + path + (parameters ? `?${encoded(parameters)}` : ""));
    const body = form ? encoded(form) : json && JSON.stringify(json);
    const type = form ? "application/x-www-form-urlencoded;charset=UTF-8" : "application/json";
    const headers = { ...(body && { "content-type": type }), ...request.headers };
    const reply = await send(target, { ...request, body, headers });
    const { status } = reply;
    const whole = (await readBody(reply, 20)).toString();
    const text = status < 300 ? whole : withoutCredentials(whole, target, key);
    const refusal = (): Failure => refusalOf(status, text, retryAfter(reply.headers, whole), keyName);
    function read<T>(schema: z.ZodType<T>): T {
      if (status !== 200) throw refusal();
      const value = parseJson(schema, text);
      if (!value) throw new Failure("broken", "Its reply was not in the documented form.");
      return value;
    }
    return { status, text, refusal, read };
  }
  return { url, key, ask };
}

function encoded(fields: Fields): string {
  return String(new URLSearchParams(mapValues(pickBy(fields, Boolean), String)));
}

function withoutCredentials(text: string, url: URL, key: string): string {
  const secrets = [key, url.password, percentDecode(url.password), url.password && basicLogin(url)];
  return compact(secrets).reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text);
}

export function outOfCredit(status: number): Failure {
  return new Failure("credit", `The account is out of credit (HTTP ${status}).`);
}

function refusalOf(status: number, text: string, retryAfter?: number, keyName?: string): Failure {
  if (status === 429) return new Failure("limited", "Too many requests (HTTP 429).", { retryAfter });
  if (status === 402) return outOfCredit(status);
  if (status === 401 || status === 403) {
    if (keyName) return new Failure("fatal", `It refused ${keyName} (HTTP ${status}).`);
    return new Failure("blocked", `It blocked the request (HTTP ${status}).`);
  }
  if ([400, 413, 414, 422].includes(status)) return queryRefusal(` (HTTP ${status}${quoted(text)})`);
  if (status >= 300 && status < 400) return new Failure("blocked", `Its URL redirects (HTTP ${status}).`);
  return new Failure(status === 503 ? "busy" : "broken", `It failed (HTTP ${status}${quoted(text)}).`, { retryAfter });
}

/** An API's own words on an error. An error page has none worth reading. */
function quoted(text: string): string {
  return /^\s*(<|$)/.test(text) ? "" : `: ${oneLine(text, MAX_QUOTED_CHARS)}`;
}

export function boxResult(box: SearchResult["box"], title: string, url: string, parts: string[]): SearchResult[] {
  const snippet = parts.filter(Boolean).join(" · ");
  return snippet ? [{ title, url, snippet, box }] : [];
}

export const looseText = z
  .string()
  .nullish()
  .transform((text) => text ?? "");

export const looseDate = looseText.transform((date) => date || undefined);

export async function withoutMarkup(results: SearchResult[]): Promise<SearchResult[]> {
  const { parseHtml, textOf } = await import("../../../../documents/html/dom.js");
  const plain = (html: string): string => textOf(parseHtml(html));
  return results.map((result) => ({ ...result, title: plain(result.title), snippet: plain(result.snippet) }));
}
