import { readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { extname } from "node:path";
import { messageOf } from "../../../core/contract/errors.js";
import { type Listening, listen } from "../../../core/net/listen.js";
import { packagePath } from "../../../core/process/package.js";
import type { GreenSettings } from "../../../core/settings/settings.js";
import { onSitePort } from "../definition.js";
import { refusal, type Served, serveTable } from "./tables.js";

const MEDIA_TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".csv": "text/csv; charset=utf-8",
  ".pdf": "application/pdf",
  ".png": "image/png",
  ".mp4": "video/mp4",
};
const MAX_FORM_CHARS = 16_384;

/** Serves the invented site on loopback. Its `url` is also a SearXNG service that searches the site. */
export function servePracticeWeb(port?: number): Promise<Listening> {
  return listen(async (request, response) => {
    const [status, type, content] = await answer(request).catch((error: unknown) => refusal(500, messageOf(error)));
    response.writeHead(status, { "content-type": type }).end(content);
  }, port);
}

const sites = new Map<number | undefined, { listening: Promise<Listening>; users: number }>();

/** Runs in one process, such as a sweep's cells, use one site, since the pages in a web cache go by their address. */
export async function sharePracticeWeb(settings: GreenSettings): Promise<Pick<Listening, "url" | "close">> {
  const site = sites.get(settings.sitePort) ?? { listening: onSitePort(settings, servePracticeWeb), users: 0 };
  sites.set(settings.sitePort, site);
  site.users++;
  const isLast = (): boolean => --site.users === 0 && sites.delete(settings.sitePort);
  const { url, close } = await site.listening.catch((error: unknown) => {
    isLast();
    throw error;
  });
  return { url, close: async () => (isLast() ? close() : undefined) };
}

async function answer(request: IncomingMessage): Promise<Served> {
  // Results link to the address that the caller used, which differs from ours behind a forwarded port.
  const address = `http://${request.headers.host}${request.url}`;
  if (!URL.canParse(address)) return refusal(400, "The request's address is not valid.");
  const url = new URL(address);
  if (url.pathname === "/search") return answerSearch(url, await fieldsOf(url, request));
  const [, view, table] = /^\/(api|ledger|lookup)\/([a-z]+)$/.exec(url.pathname) ?? [];
  if (view && table) return serveTable(view, table, request.method ?? "", await fieldsOf(url, request));
  const name = url.pathname.slice(1) || "index.html";
  const type = /^[a-z0-9-]+\.[a-z0-9]+$/.test(name) ? MEDIA_TYPES[extname(name)] : undefined;
  const content = type && (await readFile(packagePath(`practice/web/${name}`)).catch(() => undefined));
  return content ? [200, type, content] : refusal(404, "There is no such page.");
}

async function fieldsOf(url: URL, request: IncomingMessage): Promise<URLSearchParams> {
  let form = "";
  for await (const chunk of request.setEncoding("utf8")) form = (form + chunk).slice(0, MAX_FORM_CHARS);
  return new URLSearchParams(`${form}&${url.searchParams}`);
}

async function answerSearch({ origin }: URL, fields: URLSearchParams): Promise<Served> {
  const query = fields.get("q")?.trim();
  if (!query) return refusal(400, "Give a query: /search?q=words&format=json");
  const results = (await import("./search.js")).search(query, Math.max(1, Number(fields.get("pageno")) || 1), origin);
  const reply = { query, number_of_results: results.length, results, answers: [], unresponsive_engines: [] };
  return [200, "application/json", JSON.stringify(reply)];
}
