import { checkSpelling, urlRefusal } from "../guards/address-guard.js";
import { HttpFailure, type Page } from "./pages/fetch.js";
import type { PageRequest } from "./pages/request.js";
import { livePage } from "./pages/scripted.js";
import { archivedOn, captureAt, fetchCapture } from "./pages/wayback.js";
import { articleOf, articleOn, historyOf } from "./pages/wikipedia.js";
import { videoPage } from "./video/source.js";
import type { Visit } from "./visit.js";

/** Chooses where a request's bytes come from. All of reading's use of the network is behind this. */
export async function loadPage(request: PageRequest, visit: Visit): Promise<Page> {
  const { url, day: asked, history } = request;
  checkSpelling(url, visit.web.allowHosts);
  const today = new Date().toISOString().slice(0, 10);
  const day = asked && asked < today ? asked : undefined;
  const parsed = new URL(url);
  const article = articleOf(parsed, visit.web.wikipediaUrl);
  const live = async (notice: Notice): Promise<Page> => noting(await livePage(url, visit), notice);

  if (article && (history || parsed.searchParams.get("action") === "history")) return historyOf(article, day, visit);
  if (history) return live("Only Wikipedia lists edits. This is today's page.");
  const video = await videoPage(request, visit);
  if (video) return noting(video, day && "The date was not used: a video is read only as it is today.");
  const capture = captureAt(url, visit.web.waybackUrl);
  if (capture) return day ? archivedOn(capture.url, day, visit) : fetchCapture(capture, visit);
  if (!day) return live(asked && asked > today && `The date ${asked} is in the future, so this is today's page.`);
  if (namesItsVersion(parsed)) return live("The date was not used, since this URL names a version of its own.");
  const revision = article && (await articleOn(article, day, visit).catch(unlessSiteFailed));
  if (revision) return revision;
  if (urlRefusal(url, [])) return live("No archive keeps a private site, so this is today's page.");
  return archivedOn(url, day, visit);
}

type Notice = string | false | undefined;

function noting(page: Page, notice: Notice): Page {
  return notice ? { ...page, notice: page.notice ? `${notice} ${page.notice}` : notice } : page;
}

function namesItsVersion({ hostname, searchParams }: URL): boolean {
  return hostname === "web.archive.org" || searchParams.has("oldid") || searchParams.has("diff");
}

function unlessSiteFailed(error: unknown): undefined {
  if (!(error instanceof HttpFailure)) throw error;
}
