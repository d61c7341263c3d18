import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import type { ToolContext } from "../../../core/contract/tool.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";
import type { WebSettings } from "../../../core/settings/web.js";
import { detect } from "../../../documents/detect.js";
import { openMediaReaders, type Reading } from "../files/media-readers.js";
import type { OpenDocument } from "../files/pdf-file.js";
import { partFor } from "../files/present.js";
import { openReader } from "../files/reader.js";
import { judgeFile, judgeText } from "../guards/download.js";
import { leakGuard } from "../guards/leak-guard.js";
import type { View } from "../paging/paging.js";
import type { WebCache } from "./cache.js";
import { CookieJar } from "./pages/cookies.js";
import { isHtml, type Page, pageSchema } from "./pages/fetch.js";
import { keyOf, type PageRequest } from "./pages/request.js";
import { savedName, savePage } from "./pages/save.js";
import { doubtRemark } from "./pages/scripted.js";
import { archivedLinks } from "./pages/short-links.js";
import { archivePrefix } from "./pages/wayback.js";
import { pageSource } from "./source.js";

/** A whole page that the leak guard has passed. */
export interface WebReading {
  /** What the model must know before the text: where it came from, and what may be missing. */
  remarks: string[];
  /** Where the request ended, if a redirect took it elsewhere. */
  redirect?: string;
  /** The remark that names the saved file. */
  saved: string;
  /** The part that a view is about. What is parsed only now, such as a scanned page, passes the guard too. */
  partFor(view: View, context: ToolContext): Promise<Reading>;
  /** For a web page, a URL on the site whose links may be shown short. */
  site?: string;
}

export type ReadWeb = (request: PageRequest, context: ToolContext) => Promise<WebReading>;

export function webReader(given: PurpleSettings, settings: WebSettings, cache: WebCache, vision: boolean): ReadWeb {
  // A replay sends no download to a hosted parser either.
  const reader = openReader(cache.mode === "replay" ? { ...given, chunkrKey: undefined } : given, { vision });

  const { pool } = openMediaReaders(given, vision);
  const source = pageSource(given, settings, pageText);
  /** A page is parsed to tell whether it needs a browser, and not again to be read. */
  const parsed = new WeakMap<Uint8Array, Promise<OpenDocument>>();

  async function parse(page: Page, context: ToolContext): Promise<OpenDocument> {
    const isPage = (await detect(page)).format === "html";
    return isPage ? pool("parse", [page, Infinity], context.signal) : reader.convert(page, context);
  }

  function pageText(page: Page, context: ToolContext): Promise<OpenDocument> {
    const text = parsed.get(page.bytes) ?? parse(isHtml(page) ? { ...page, name: "page.html" } : page, context);
    parsed.set(page.bytes, text);
    return text;
  }

  /**
   * Nearly every site sets cookies, so they are no part of a page's key. Only a second reading is stored apart, since
   * it is how a model gets past a page that wanted its terms accepted.
   */
  async function obtain(request: PageRequest, context: ToolContext): Promise<Page> {
    const jar = await CookieJar.of(context.workspace);
    const asked = await context.workspace.keep(obtain, async () => new Set<string>());
    const load = async () => {
      const { bytes, ...meta } = await source(request, context);
      return { meta: { ...meta, cookies: jar.stored(meta.route) }, bytes };
    };
    const through = (key: string) => cache.through({ key, schema: pageSchema, load }, context);
    const key = keyOf(request);
    const names = asked.has(key) ? jar.names(new URL(request.url).origin).join(", ") : "";
    asked.add(key);
    const { meta, bytes } = await through(names ? `${key} with cookies ${names}` : key).catch((error: unknown) =>
      names && cache.mode === "replay" ? through(key) : Promise.reject(error),
    );
    for (const [origin, cookies] of Object.entries(meta.cookies ?? {})) jar.keep(origin, cookies);
    return { ...meta, bytes };
  }

  async function convert(page: Page, request: PageRequest, context: ToolContext): Promise<OpenDocument> {
    if (!page.download) return pageText(page, context);
    const file = { ...page, name: await savedName(page, request) };
    const content = await reader
      .convert(file, context, { hasCaptions: page.video?.hasCaptions })
      .catch((error: unknown) => {
        context.signal.throwIfAborted();
        if (!(error instanceof GaiaError)) throw error;
        const markdown = `It could not be read as text. ${messageOf(error)}`;
        return { markdown, unread: `all of it. ${markdown.replace(/\.$/, "")}` };
      });
    return page.video ? { ...content, markdown: `${content.markdown}\n\n${page.video.markdown}` } : content;
  }

  return async (request, context) => {
    const guard = leakGuard(settings.leakGuard, context);
    guard.checkUrl(request.url);
    const page = await obtain(request, context);
    for (const url of page.route) guard.checkUrl(url);

    const judge = (text: string): void => guard.checkPage(page.url, text, [request.url]);
    // Code can open the saved file, so what a reader leaves out of it is judged too.
    if (settings.leakGuard) {
      judge(page.name);
      await judgeFile(page.bytes, judge, context.signal);
    }
    const content = await convert(page, request, context);
    await judgeText(content.markdown, judge);
    const archive = archivePrefix(page);
    const markdown = archive ? archivedLinks(content.markdown, archive) : content.markdown;
    const judgedPart = async (view: View, context: ToolContext): Promise<Reading> => {
      const part = await partFor({ ...content, markdown, unread: content.unread ?? page.unread }, view, context);
      if (content.pdf) await judgeText(part.markdown, judge);
      return part;
    };
    if (content.pdf) await judgedPart({}, context);

    // Only now, so that a leak never reaches the folder.
    const saved = await savePage(context.workspace.folder, await savedName(page, request), page.bytes);
    const moved = !page.notice && page.route.length > 1 && page.url !== request.url;
    const remarks = [page.notice, doubtRemark(page, content.doubt)];
    return {
      remarks: remarks.filter((remark) => typeof remark === "string"),
      redirect: moved ? page.url : undefined,
      saved,
      partFor: judgedPart,
      site: page.download ? undefined : (archive ?? page.url),
    };
  };
}
