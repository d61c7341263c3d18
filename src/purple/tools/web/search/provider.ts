import { z } from "zod";
import { GaiaError } from "../../../../core/contract/errors.js";
import { readBody, type Send, type WebRequest } from "../transport.js";

export const resultSchema = z.object({ title: z.string(), url: z.string(), snippet: z.string() });
export type SearchResult = z.infer<typeof resultSchema>;

/** Every provider is asked for this many, so that one cache entry serves any `max_results`. */
export const mostResults = 10;

export interface Provider {
  /** At most `requests` start in any span of `seconds`. */
  pace: { requests: number; seconds: number };
  /** It searches one site, so finding nothing there says nothing of the web. */
  narrow?: boolean;
  /** An empty list means that the provider looked and found nothing. Anything else that goes wrong must throw. */
  search(query: string, signal: AbortSignal): Promise<SearchResult[]>;
}

/** How long a provider first rests after each kind of refusal, in seconds. */
export const rests = { query: 0, fault: 1, rate: 2, block: 60, account: 600 } as const;

export class Refusal extends GaiaError {
  override name = "Refusal";
  constructor(
    message: string,
    readonly restSeconds: number,
  ) {
    super(message);
  }
}

export interface Reply {
  status: number;
  text: string;
  retryAfter?: number;
}

export async function ask(send: Send, url: string, request: WebRequest): Promise<Reply> {
  const response = await send(new URL(url), request);
  const wait = response.headers.get("retry-after") ?? "";
  const retryAfter = /^\d+$/.test(wait) ? Number(wait) : (Date.parse(wait) - Date.now()) / 1000;
  const text = (await readBody(response, 20)).toString();
  return { status: response.status, text, retryAfter: retryAfter > 0 ? retryAfter : undefined };
}

export function jsonRequest(body: unknown, headers: Record<string, string>, signal: AbortSignal): WebRequest {
  return { body: JSON.stringify(body), headers: { "content-type": "application/json", ...headers }, signal };
}

/** The reply's JSON, or the refusal that it amounts to. No message quotes the reply, since services echo keys. */
export function readJson<T>(reply: Reply, schema: z.ZodType<T>, keyName?: string): T {
  if (reply.status !== 200) throw refusalOf(reply, keyName);
  try {
    return schema.parse(JSON.parse(reply.text));
  } catch {
    throw new Refusal("Its reply was not in the documented form.", rests.fault);
  }
}

export function outOfCredit(status: number): Refusal {
  return new Refusal(`The account is out of credit (HTTP ${status}).`, rests.account);
}

export function refusalOf({ status, retryAfter }: Reply, keyName?: string): Refusal {
  if (status === 429) return new Refusal("Too many requests (HTTP 429).", retryAfter ?? rests.rate);
  if (status === 402) return outOfCredit(status);
  if (status === 401 || status === 403) {
    if (keyName) return new Refusal(`It refused ${keyName} (HTTP ${status}).`, rests.account);
    return new Refusal(`It blocked the request (HTTP ${status}).`, rests.block);
  }
  if ([400, 413, 414, 422].includes(status)) return new Refusal(`It refused the query (HTTP ${status}).`, rests.query);
  if (status >= 300 && status < 400) return new Refusal(`Its URL redirects (HTTP ${status}).`, rests.block);
  return new Refusal(`It failed (HTTP ${status}).`, retryAfter ?? rests.fault);
}

/** A field that a provider may leave out. */
export const looseText = z
  .string()
  .nullish()
  .transform((text) => text ?? "");

/** For the providers whose titles and snippets are HTML. */
export async function withoutMarkup(results: SearchResult[]): Promise<SearchResult[]> {
  const { document } = (await import("linkedom")).parseHTML("<html></html>");
  const plain = (html: string): string => Object.assign(document.createElement("div"), { innerHTML: html }).textContent;
  return results.map(({ title, url, snippet }) => ({ title: plain(title), url, snippet: plain(snippet) }));
}
