import type { ToolContext } from "../../../core/contract/tool.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";
import type { WebSettings } from "../../../core/settings/web.js";
import { RefusedAddress, urlRefusal } from "../guards/address-guard.js";
import { leakGuard } from "../guards/leak-guard.js";
import { CookieJar } from "./pages/cookies.js";
import { HttpFailure, type Page, type Visit } from "./pages/fetch.js";
import type { PageRequest } from "./pages/request.js";
import { livePages, type PageText } from "./pages/scripted.js";
import { archivedOn, captureAt, fetchCapture } from "./pages/wayback.js";
import { articleOf, articleOn, historyOf } from "./pages/wikipedia.js";
import { openTransport } from "./transport.js";
import { videoSource } from "./video/source.js";

export type PageSource = (request: PageRequest, context: ToolContext) => Promise<Page>;

/** Chooses where a request's bytes come from. All of reading's use of the network is behind this. */
export function pageSource(given: PurpleSettings, settings: WebSettings, textOf: PageText): PageSource {
  const transport = openTransport(settings);
  const live = livePages(given, settings, transport.trusted, textOf);
  const videoOf = videoSource(given, settings);

  async function onDay(url: string, day: string, visit: Visit, context: ToolContext): Promise<Page> {
    const article = articleOf(new URL(url), settings.wikipediaUrl);
    const revision = article && (await articleOn(article, day, visit).catch(unlessSiteFailed));
    if (revision) return revision;
    if (!urlRefusal(url, [])) return archivedOn(url, day, settings.waybackUrl, visit);
    return noting(await live(url, visit, context), "No archive keeps a private site, so this is today's page.");
  }

  return async (request, context) => {
    const { url, day: asked, history } = request;
    const refusal = urlRefusal(url, settings.allowHosts);
    if (refusal) throw new RefusedAddress(refusal);
    const guard = leakGuard(settings.leakGuard, context);
    const cookies = await CookieJar.of(context.workspace);
    const visit: Visit = { send: transport.guarded, guard, cookies, context };
    const today = new Date().toISOString().slice(0, 10);
    const day = asked && asked < today ? asked : undefined;
    const parsed = new URL(url);
    const article = articleOf(parsed, settings.wikipediaUrl);

    if (article && (history || parsed.searchParams.get("action") === "history")) return historyOf(article, day, visit);
    if (history) return noting(await live(url, visit, context), "Only Wikipedia lists edits. This is today's page.");
    const video = videoOf(request, visit);
    if (video) return noting(await video, day && "The date was not used: a video is read only as it is today.");
    const capture = captureAt(url, settings.waybackUrl);
    if (capture)
      return day ? archivedOn(capture.url, day, settings.waybackUrl, visit) : fetchCapture(capture, day, visit);
    if (day && !namesItsVersion(parsed)) return onDay(url, day, visit, context);
    const page = await live(url, visit, context);
    if (day) return noting(page, "The date was not used, since this URL names a version of its own.");
    return noting(page, asked && asked > today && `The date ${asked} is in the future, so this is today's page.`);
  };
}

function noting(page: Page, notice: string | false | undefined): Page {
  return notice ? { ...page, notice: page.notice ? `${notice} ${page.notice}` : notice } : page;
}

function namesItsVersion({ hostname, searchParams }: URL): boolean {
  return hostname === "web.archive.org" || searchParams.has("oldid") || searchParams.has("diff");
}

function unlessSiteFailed(error: unknown): undefined {
  if (!(error instanceof HttpFailure)) throw error;
}
