import { readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { extname } from "node:path";
import escapeHtml from "escape-html";
import { messageOf } from "../../../core/contract/errors.js";
import { type Listening, listen } from "../../../core/net/listen.js";
import { packagePath } from "../../../core/process/package.js";
import type { GreenSettings } from "../../../core/settings/settings.js";
import { onSitePort } from "../definition.js";

const MEDIA_TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".csv": "text/csv; charset=utf-8",
  ".pdf": "application/pdf",
  ".png": "image/png",
  ".mp4": "video/mp4",
};
const MAX_FORM_CHARS = 16_384;

type Served = [status: number, type: string, content: string | Buffer];
type Row = Record<string, string | number>;

const ROWS_PER_PAGE = 100;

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
  let form = "";
  for await (const chunk of request.setEncoding("utf8")) form = (form + chunk).slice(0, MAX_FORM_CHARS);
  const fields = new URLSearchParams(`${form}&${url.searchParams}`);
  if (url.pathname === "/search") return answerSearch(url, fields);
  const [, view, table] = /^\/(api|ledger|lookup)\/([a-z]+)$/.exec(url.pathname) ?? [];
  if (view && table) return serveTable(view, table, request.method ?? "", fields);
  const name = url.pathname.slice(1) || "index.html";
  const type = /^[a-z0-9-]+\.[a-z0-9]+$/.test(name) ? MEDIA_TYPES[extname(name)] : undefined;
  const content = type && (await readFile(packagePath(`practice/web/${name}`)).catch(() => undefined));
  return content ? [200, type, content] : refusal(404, "There is no such page.");
}

async function answerSearch({ origin }: URL, fields: URLSearchParams): Promise<Served> {
  const query = fields.get("q")?.trim();
  if (!query) return refusal(400, "Give a query: /search?q=words&format=json");
  const results = (await import("./search.js")).search(query, Math.max(1, Number(fields.get("pageno")) || 1), origin);
  const reply = { query, number_of_results: results.length, results, answers: [], unresponsive_engines: [] };
  return [200, "application/json", JSON.stringify(reply)];
}

/**
 * A table of the site, a page at a time: as JSON (`api`), as HTML (`ledger`), or as the JSON rows that match a posted
 * form (`lookup`).
 */
async function serveTable(view: string, name: string, method: string, fields: URLSearchParams): Promise<Served> {
  const all = await readTable(name);
  if (!all) return refusal(404, "There is no such table.");
  if (view === "lookup" && method !== "POST") return refusal(405, "This lookup answers only POST.");
  const filters = view === "lookup" ? [...fields].filter(([field]) => field !== "page") : [];
  const matching = all.filter((row) => filters.every(([field, value]) => String(row[field]) === value));
  const pages = Math.max(Math.ceil(matching.length / ROWS_PER_PAGE), 1);
  const page = Number(fields.get("page") ?? 1);
  if (!Number.isInteger(page) || page < 1 || page > pages) return refusal(404, `The pages are 1 to ${pages}.`);
  const rows = matching.slice((page - 1) * ROWS_PER_PAGE, page * ROWS_PER_PAGE);
  if (view === "ledger") return [200, "text/html; charset=utf-8", ledger(rows, page, pages)];
  return [200, "application/json", JSON.stringify({ page, pages, rows })];
}

export function refusal(status: number, content: string): Served {
  return [status, "text/plain; charset=utf-8", content];
}

/** The generator writes no comma or quote in a value. */
async function readTable(name: string): Promise<Row[] | undefined> {
  const text = await readFile(packagePath(`practice/web/${name}.table`), "utf8").catch(() => undefined);
  const lines = text?.trim().split(/\r?\n/) ?? [];
  const [head, ...rows] = lines.map((line) => line.split(","));
  const typed = (value = ""): string | number => (/^\d+$/.test(value) ? Number(value) : value);
  return head && rows.map((cells) => Object.fromEntries(head.map((field, at) => [field, typed(cells[at])])));
}

function ledger(rows: Row[], page: number, pages: number): string {
  const line = (tag: string, cells: unknown[]): string =>
    `<tr>${cells.map((cell) => `<${tag}>${escapeHtml(String(cell))}</${tag}>`).join("")}</tr>`;
  const lines = [line("th", Object.keys(rows[0] ?? {})), ...rows.map((row) => line("td", Object.values(row)))];
  const next = page < pages ? `<p><a href="?page=${page + 1}">Next page</a></p>` : "";
  return `<!doctype html><title>Ledger</title><h1>Page ${page} of ${pages}</h1><table>${lines.join("\n")}</table>${next}`;
}
