import { readFile } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import { extname } from "node:path";
import { messageOf } from "../../../core/contract/errors.js";
import { type Listening, listen } from "../../../core/net/listen.js";
import { packagePath } from "../../../core/process/package.js";
import type { GreenSettings } from "../../../core/settings/settings.js";
import { onSitePort } from "../definition.js";
import { serveTable } from "./tables.js";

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
  return listen((request, response) => {
    answer(request, response).catch((error: unknown) => refuse(response, 500, messageOf(error)));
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

async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
  // Results link to the address that the caller used, which differs from ours behind a forwarded port.
  const address = `http://${request.headers.host}${request.url}`;
  if (!URL.canParse(address)) return refuse(response, 400, "The request's address is not valid.");
  const url = new URL(address);
  if (url.pathname === "/search") return answerSearch(url, request, response);
  const [, view, table] = /^\/(api|ledger|lookup)\/([a-z]+)$/.exec(url.pathname) ?? [];
  if (view && table) {
    const { status, type, content } = await serveTable(view, table, request.method ?? "", await fieldsOf(url, request));
    return void response.writeHead(status, { "content-type": type }).end(content);
  }
  const name = url.pathname.slice(1) || "index.html";
  const type = /^[a-z0-9-]+\.[a-z0-9]+$/.test(name) ? MEDIA_TYPES[extname(name)] : undefined;
  const content = type && (await readFile(packagePath(`practice/web/${name}`)).catch(() => undefined));
  if (!content) return refuse(response, 404, "There is no such page.");
  response.writeHead(200, { "content-type": type }).end(content);
}

async function fieldsOf(url: URL, request: IncomingMessage): Promise<URLSearchParams> {
  let form = "";
  for await (const chunk of request.setEncoding("utf8")) form = (form + chunk).slice(0, MAX_FORM_CHARS);
  return new URLSearchParams(`${form}&${url.searchParams}`);
}

async function answerSearch(url: URL, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const fields = await fieldsOf(url, request);
  const query = fields.get("q")?.trim();
  if (!query) return refuse(response, 400, "Give a query: /search?q=words&format=json");
  const { search } = await import("./search.js");
  const results = search(query, Math.max(1, Number(fields.get("pageno")) || 1)).map(({ path, ...hit }) => ({
    url: `${url.origin}/${path}`,
    ...hit,
    engine: "practice",
  }));
  const reply = { query, number_of_results: results.length, results, answers: [], unresponsive_engines: [] };
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply));
}

function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(message);
}
