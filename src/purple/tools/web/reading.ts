import { compact } from "es-toolkit";
import { GaiaError } from "../../../core/contract/errors.js";
import { convertWhole } from "../files/convert.js";
import type { Reading } from "../files/media-readers.js";
import type { OpenDocument } from "../files/pdf-file.js";
import { partFor } from "../files/present.js";
import { checkSpelling, urlRefusal } from "../guards/address-guard.js";
import { judgeFile, judgeText } from "../guards/download.js";
import type { View } from "../paging/paging.js";
import { HttpFailure, type Page, pageSchema } from "./pages/fetch.js";
import { keyOf, type PageRequest } from "./pages/request.js";
import { savedName, savePage } from "./pages/save.js";
import { doubtRemark, livePage, pageText } from "./pages/scripted.js";
import { archivedLinks } from "./pages/short-links.js";
import { archivedOn, archivePrefix, captureAt, fetchCapture } from "./pages/wayback.js";
import { articleOf, articleOn, historyOf } from "./pages/wikipedia.js";
import { videoPage } from "./video/page.js";
import type { Visit } from "./visit.js";

/** A whole page that the leak guard has passed. */
export interface WebReading {
  /** What the model must know before the text: where it came from, and what may be missing. */
  remarks: string[];
  /** Where the request ended, if a redirect took it elsewhere. */
  redirect?: string;
  /** The remark that names the saved file. */
  saved: string;
  /** The part that a view is about. What is parsed only now, such as a scanned page, passes the guard too. */
  partFor(view: View, visit: Visit): Promise<Reading>;
  /** For a web page, a URL on the site whose links may be shown short. */
  site?: string;
}

type Notice = string | false | undefined;

export async function readWeb(request: PageRequest, visit: Visit): Promise<WebReading> {
  const { guard, signal, workspace } = visit;
  guard.checkUrl(request.url);
  const page = await obtain(request, visit);
  for (const url of page.route) guard.checkUrl(url);

  const judge = (text: string): void => guard.checkPage(page.url, text, [request.url]);
  // Code can open the saved file, so what a reader leaves out of it is judged too.
  if (visit.web.leakGuard) {
    judge(page.name);
    await judgeFile(page.bytes, judge, signal);
  }
  const name = await savedName(page, request);
  const content = await (page.download ? downloadText({ ...page, name }, visit) : pageText(page, visit));
  await judgeText(content.markdown, judge);
  const archive = archivePrefix(page);
  const markdown = archive ? archivedLinks(content.markdown, archive) : content.markdown;
  const judgedPart = async (view: View, visit: Visit): Promise<Reading> => {
    const part = await partFor({ ...content, markdown, unread: content.unread ?? page.unread }, view, visit);
    if (content.pdf) await judgeText(part.markdown, judge);
    return part;
  };
  if (content.pdf) await judgedPart({}, visit);

  const moved = !page.notice && page.route.length > 1 && page.url !== request.url;
  return {
    remarks: compact([page.notice, doubtRemark(page, content.doubt)]),
    redirect: moved ? page.url : undefined,
    // Only now, so that a leak never reaches the folder.
    saved: await savePage(workspace.folder, name, page.bytes),
    partFor: judgedPart,
    site: page.download ? undefined : (archive ?? page.url),
  };
}

/**
 * Nearly every site sets cookies, so they are no part of a page's key. Only a second reading is stored apart, since
 * it is how a model gets past a page that wanted its terms accepted.
 */
async function obtain(request: PageRequest, visit: Visit): Promise<Page> {
  const { cache, cookies, workspace } = visit;
  const asked = await workspace.keep(cache, async () => new Set<string>());
  const load = () => loadPage(request, visit).then((page) => ({ ...page, cookies: cookies.stored(page.route) }));
  const through = (key: string) => cache.through({ key, schema: pageSchema, load }, visit);
  const key = keyOf(request);
  const names = asked.has(key) ? cookies.names(new URL(request.url).origin).join(", ") : "";
  asked.add(key);
  const page = await through(names ? `${key} with cookies ${names}` : key).catch((error: unknown) =>
    names && cache.mode === "replay" ? through(key) : Promise.reject(error),
  );
  for (const [origin, lines] of Object.entries(page.cookies ?? {})) cookies.keep(origin, lines);
  return page;
}

async function downloadText(file: Page, visit: Visit): Promise<OpenDocument> {
  const content = await convertWhole(file, visit, { hasCaptions: file.video?.hasCaptions }).catch((error: unknown) => {
    visit.signal.throwIfAborted();
    if (!(error instanceof GaiaError)) throw error;
    const markdown = `It could not be read as text. ${error.message}`;
    return { markdown, unread: `all of it. ${markdown.replace(/\.$/, "")}` };
  });
  return file.video ? { ...content, markdown: `${content.markdown}\n\n${file.video.markdown}` } : content;
}

/** Chooses where a request's bytes come from. All of reading's use of the network is behind this. */
async function loadPage(request: PageRequest, visit: Visit): Promise<Page> {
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

function noting(page: Page, notice: Notice): Page {
  return notice ? { ...page, notice: page.notice ? `${notice} ${page.notice}` : notice } : page;
}

function namesItsVersion({ hostname, searchParams }: URL): boolean {
  return hostname === "web.archive.org" || searchParams.has("oldid") || searchParams.has("diff");
}

function unlessSiteFailed(error: unknown): undefined {
  if (!(error instanceof HttpFailure)) throw error;
}
