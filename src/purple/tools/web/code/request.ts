import { createHash } from "node:crypto";
import { z } from "zod";
import { GaiaError } from "../../../../core/contract/errors.js";
import { checkUrlLength } from "../pages/request.js";

export interface CodeRequest {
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

/** The transport's own, and `Range`, since the leak guard cannot judge a page that comes in slices. */
const DROPPED_HEADERS =
  /^(host|connection|keep-alive|upgrade|expect|te|trailer|proxy-.*|(accept|transfer)-encoding|content-length|(if-)?range)$/;
/** Many sites refuse the default names of Python's clients, so the executor's own is sent in their place. */
const DEFAULT_HEADERS = /^(user-agent: python-(urllib|requests).*|accept: \*\/\*)$/i;

/** A request as the sandbox sends it. It comes from the model's code, so nothing in it is trusted. */
export function parseCodeRequest(input: unknown): CodeRequest {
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
export function cacheKeyOf({ method, url, headers, body }: CodeRequest): string {
  const telling = Object.entries(headers).filter(([name]) => name !== "user-agent");
  if (telling.length === 0 && body.length === 0) return `${method} ${url.href}`;
  const digest = createHash("sha256").update(JSON.stringify(telling)).update(body).digest("hex");
  return `${method} ${url.href} with ${digest.slice(0, 16)}`;
}
