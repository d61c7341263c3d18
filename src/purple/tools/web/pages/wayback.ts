import { z } from "zod";
import { GaiaError } from "../../../../core/contract/errors.js";
import { explain, type Visit } from "../visit.js";
import { fetchJson, fetchPage, HttpFailure, type Page } from "./fetch.js";

/** A page in the archive. `stamp` is the leading digits of YYYYMMDDhhmmss. */
interface Capture {
  archive: string;
  stamp: string;
  url: string;
}

const ARCHIVE = "https://web.archive.org";
const CAPTURE_URL = /^(https?:\/\/.+?)\/web\/(\d{4,14})([a-z]{2}_)?\/(.+)/;

const availableSchema = z.object({
  archived_snapshots: z.object({ closest: z.object({ timestamp: z.string().regex(/^\d{14}$/) }).optional() }),
});
const indexSchema = z.array(z.array(z.string()));

export function captureAt(url: string, standIn: string | undefined): Capture | undefined {
  const [, archive = "", stamp = "", , original = ""] = CAPTURE_URL.exec(url) ?? [];
  if (archive !== standIn && archive.replace("http:", "https:") !== ARCHIVE) return undefined;
  return { archive: standIn ?? ARCHIVE, stamp, url: /^https?:\/\//.test(original) ? original : `http://${original}` };
}

/** What a link on an archived page must start with to stay in the archive. Undefined for any other page. */
export function archivePrefix({ route, url }: Page): string | undefined {
  const [, archive, stamp, form] = CAPTURE_URL.exec(route.at(-1) ?? "") ?? [];
  return form === "id_" && route.at(-1) !== url ? `${archive}/web/${stamp}/` : undefined;
}

/**
 * The Wayback Machine's copy nearest to `day`, which may be from before or after it. Its availability API often says
 * nothing of a page that it has, so the archive itself and then its index are asked too.
 */
export async function archivedOn(url: string, day: string, visit: Visit): Promise<Page> {
  const archive = visit.web.waybackUrl ?? ARCHIVE;
  const stamp = day.replaceAll("-", "");
  const lookups = [
    () => availableStamp(url, stamp, visit),
    async () => stamp,
    () => indexedStamp({ archive, stamp, url }, visit),
  ];
  let trouble: string | undefined;
  for (const lookup of lookups) {
    try {
      const found = await lookup();
      if (found) return await fetchCapture({ archive, stamp: found, url }, visit, day);
    } catch (error) {
      const status = error instanceof HttpFailure && error.status;
      if (status !== 404) trouble = explain(error, visit);
      // Its limit has been waited for already, and holds for its other routes too.
      if (status === 429) break;
    }
  }
  if (trouble) throw new GaiaError(`The Wayback Machine gave no copy, but may have one. ${trouble}`);
  throw new GaiaError("The Wayback Machine has no copy of that page. Leave out date to read today's.");
}

/** The archive redirects to the copy nearest to the stamp. `day` is the date that was asked for, if any. */
export async function fetchCapture({ archive, stamp, url }: Capture, visit: Visit, day?: string): Promise<Page> {
  // `id_` asks for the page as it was sent, without the archive's toolbar and rewritten links.
  const page = await fetchPage(`${archive}/web/${stamp}id_/${url}`, visit);
  const [, , reached = stamp, form, original] = CAPTURE_URL.exec(page.url) ?? [];
  const taken = dayOf(reached);
  const wanted = day ?? dayOf(stamp);
  const notice = `The Wayback Machine's copy of ${taken}${taken === wanted ? "" : `, its nearest to ${wanted}`}.`;
  return { ...page, url: form === "id_" && original ? original : page.url, notice };
}

function dayOf(stamp: string): string {
  return [stamp.slice(0, 4), stamp.slice(4, 6), stamp.slice(6, 8)].filter(Boolean).join("-");
}

async function availableStamp(url: string, timestamp: string, visit: Visit): Promise<string | undefined> {
  const query = new URLSearchParams({ url, timestamp });
  const api = `${visit.web.waybackUrl ?? "https://archive.org"}/wayback/available?${query}`;
  return (await fetchJson(api, availableSchema, visit)).archived_snapshots.closest?.timestamp;
}

/** The nearest capture that was a page, and not an error or a redirect, by the CDX API. */
async function indexedStamp({ archive, stamp, url }: Capture, visit: Visit): Promise<string | undefined> {
  const fixed = { output: "json", fl: "timestamp", filter: "statuscode:200", sort: "closest", limit: "20" };
  const query = new URLSearchParams({ url, closest: stamp, ...fixed });
  const rows = await fetchJson(`${archive}/cdx/search/cdx?${query}`, indexSchema, visit);
  const distance = (other: string): number => Math.abs(Date.parse(dayOf(other)) - Date.parse(dayOf(stamp)));
  const stamps = rows.flat().filter((cell) => /^\d{14}$/.test(cell));
  return stamps.sort((a, b) => distance(a) - distance(b))[0];
}
