import { unescape as percentDecode } from "node:querystring";
import { z } from "zod";
import { GaiaError } from "../../../../core/contract/errors.js";
import { markdownTable } from "../../../../documents/table.js";
import { WIKIMEDIA_HOST } from "../transport.js";
import type { Visit } from "../visit.js";
import { fetchJson, fetchPage, type Page, writtenPage } from "./fetch.js";

/** The API gives 500 revisions a request. */
const MAX_BATCHES = 4;

interface Article {
  /** The wiki's origin. */
  site: string;
  title: string;
}

const revisionSchema = z.object({
  revid: z.number(),
  timestamp: z.string(),
  user: z.string().default("(hidden)"),
  size: z.number().optional(),
  minor: z.boolean().default(false),
  comment: z.string().default(""),
  tags: z.array(z.string()).default([]),
});
type Revision = z.infer<typeof revisionSchema>;

const replySchema = z.object({
  continue: z.object({ rvcontinue: z.string() }).optional(),
  query: z.object({
    pages: z.tuple([z.object({ missing: z.boolean().default(false), revisions: z.array(revisionSchema).default([]) })]),
  }),
});
type Reply = z.infer<typeof replySchema>;

export function articleOf(url: URL, standIn?: string): Article | undefined {
  if (!WIKIMEDIA_HOST.test(url.hostname) && !(standIn && url.origin === new URL(standIn).origin)) return undefined;
  const path = /^\/wiki\/(.+)/.exec(url.pathname)?.[1];
  const title = url.searchParams.get("title") ?? (path && percentDecode(path));
  const host = url.hostname.replace(".m.", ".").replace(/^(www\.)?wikipedia/, "en.wikipedia");
  return title ? { site: standIn ?? `https://${host}`, title } : undefined;
}

/** The revision that stood at the end of `day`. Undefined when no such article exists today. */
export async function articleOn(article: Article, day: string, visit: Visit): Promise<Page | undefined> {
  const [found] = (await revisions(article, day, { rvlimit: "1" }, visit)).query.pages;
  if (found.missing) return undefined;
  const [revision] = found.revisions;
  if (!revision) throw new GaiaError(`The article did not exist yet on ${day}. Use history=true to see its edits.`);
  const page = await fetchPage(`${article.site}/w/index.php?oldid=${revision.revid}`, visit);
  const notice = `Revision ${revision.revid} of ${revision.timestamp}, the last one up to ${day}. Templates are today's.`;
  return { ...page, notice };
}

export async function historyOf(article: Article, day: string | undefined, visit: Visit): Promise<Page> {
  const edits: Revision[] = [];
  let more: { rvcontinue: string } | undefined;
  for (let batch = 0; batch === 0 || (more && batch < MAX_BATCHES); batch++) {
    const reply = await revisions(article, day, { rvlimit: "500", ...more }, visit);
    if (reply.query.pages[0].missing) throw new GaiaError("Wikipedia has no article of that title. Search for it.");
    edits.push(...reply.query.pages[0].revisions);
    more = reply.continue;
  }
  const until = day ? ` up to ${day}` : "";
  const extent = more
    ? `The latest ${edits.length} edits${until}. For older ones, call again with date=${edits.at(-1)?.timestamp.slice(0, 10)}.`
    : `All ${edits.length} edits${until}, newest first.`;
  const title = `# History of ${article.title.replaceAll("_", " ")}`;
  const table = markdownTable([["#", "Time (UTC)", "ID", "Editor", "Bytes", "Summary"], ...edits.map(row)]);
  const markdown = `${title}\n${extent} To read one: ${article.site}/w/index.php?oldid=ID\n\n${table}`;
  const page = writtenPage(`${article.site}/wiki/${encodeURIComponent(article.title)}`, markdown);
  return more ? { ...page, unread: `edits before the latest ${edits.length}` } : page;
}

function row({ timestamp, revid, user, size, minor, comment, tags }: Revision, position: number): string[] {
  const summary = [minor && "(minor)", comment, tags.length > 0 && `(tags: ${tags.join(", ")})`].filter(Boolean);
  const cells = [position + 1, timestamp, revid, user, size ?? "", summary.join(" ")];
  return cells.map((cell) => String(cell).replace(/\s+/g, " "));
}

function revisions({ site, title }: Article, day: string | undefined, extra: object, visit: Visit): Promise<Reply> {
  const parameters = new URLSearchParams({
    action: "query",
    prop: "revisions",
    format: "json",
    formatversion: "2",
    redirects: "1",
    titles: title,
    rvprop: "ids|timestamp|user|size|flags|comment|tags",
    rvdir: "older",
    ...(day && { rvstart: `${day}T23:59:59Z` }),
    ...extra,
  });
  return fetchJson(`${site}/w/api.php?${parameters}`, replySchema, visit);
}
