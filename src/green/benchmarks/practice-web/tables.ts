import { readFile } from "node:fs/promises";
import escapeHtml from "escape-html";
import { packagePath } from "../../../core/process/package.js";

export type Served = [status: number, type: string, content: string | Buffer];
type Row = Record<string, string | number>;

const ROWS_PER_PAGE = 100;

/**
 * A table of the site, a page at a time: as JSON (`api`), as HTML (`ledger`), or as the JSON rows that match a posted
 * form (`lookup`).
 */
export async function serveTable(view: string, name: string, method: string, fields: URLSearchParams): Promise<Served> {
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
