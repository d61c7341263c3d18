import type { ToolContext } from "../../../../core/contract/tool.js";
import type { PurpleSettings } from "../../../../core/settings/settings.js";
import type { WebSettings } from "../../../../core/settings/web.js";
import { RefusedAddress, urlRefusal } from "../address-guard.js";
import { leakGuard } from "../leak-guard.js";
import { openTransport } from "../transport.js";
import { videoSource } from "../video/source.js";
import { HttpFailure, type Page, type Visit } from "./fetch.js";
import type { PageRequest } from "./request.js";
import { livePages } from "./scripted.js";
import { archivedOn } from "./wayback.js";
import { articleOf, articleOn, historyOf } from "./wikipedia.js";

export type PageSource = (request: PageRequest, context: ToolContext) => Promise<Page>;

/** Chooses where a request's bytes come from. All of reading's use of the network is behind this. */
export function pageSource(given: PurpleSettings, settings: WebSettings): PageSource {
  const transport = openTransport(settings);
  const live = livePages(given, settings, transport.trusted);
  const videoOf = videoSource(given, settings);

  return async (request, context) => {
    const { url, day: asked, history } = request;
    const refusal = urlRefusal(url, settings.allowHosts);
    if (refusal) throw new RefusedAddress(refusal);
    const guard = leakGuard(settings.leakGuard, context);
    const visit: Visit = { send: transport.guarded, guard, signal: context.signal };
    const day = asked && asked < new Date().toISOString().slice(0, 10) ? asked : undefined;
    const parsed = new URL(url);
    const article = articleOf(parsed, settings.wikipediaUrl);

    if (article && (history || parsed.searchParams.get("action") === "history")) return historyOf(article, day, visit);
    if (history)
      return { ...(await live(url, visit, context)), notice: "Only Wikipedia lists edits. This is today's page." };
    const video = videoOf(request, visit);
    if (video) return video;
    if (!day || namesItsVersion(parsed)) return live(url, visit, context);

    const revision = article && (await articleOn(article, day, visit).catch(unlessSiteFailed));
    if (revision) return revision;
    if (!urlRefusal(url, [])) return archivedOn(url, day, settings.waybackUrl, visit);
    return {
      ...(await live(url, visit, context)),
      notice: "No archive keeps a private site, so this is today's page.",
    };
  };
}

function namesItsVersion({ hostname, searchParams }: URL): boolean {
  return hostname === "web.archive.org" || searchParams.has("oldid");
}

function unlessSiteFailed(error: unknown): undefined {
  if (!(error instanceof HttpFailure)) throw error;
}
