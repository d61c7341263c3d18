import { z } from "zod";
import { GaiaError } from "../../../../core/contract/errors.js";
import { fetchJson, fetchPage, type Page, type Visit } from "./fetch.js";

const replySchema = z.object({
  archived_snapshots: z.object({ closest: z.object({ timestamp: z.string().regex(/^\d{14}$/) }).optional() }),
});

/** The Wayback Machine's copy nearest to `day`, which may be from before or after it. */
export async function archivedOn(url: string, day: string, standIn: string | undefined, visit: Visit): Promise<Page> {
  const query = new URLSearchParams({ url, timestamp: day.replaceAll("-", "") });
  const reply = await fetchJson(`${standIn ?? "https://archive.org"}/wayback/available?${query}`, replySchema, visit);
  const closest = reply.archived_snapshots.closest?.timestamp;
  if (!closest) throw new GaiaError("The Wayback Machine has no copy of that page. Leave out date to read today's.");

  // `id_` asks for the page as it was sent, without the archive's toolbar and rewritten links.
  const page = await fetchPage(`${standIn ?? "https://web.archive.org"}/web/${closest}id_/${url}`, visit);
  const [, stamp = closest, original = url] = /\/web\/(\d{14})id_\/(https?:\/\/.*)/.exec(page.url) ?? [];
  const taken = `${stamp.slice(0, 4)}-${stamp.slice(4, 6)}-${stamp.slice(6, 8)}`;
  const notice = `The Wayback Machine's copy of ${taken}${taken === day ? "" : `, its nearest to ${day}`}.`;
  return { ...page, url: original, notice };
}
