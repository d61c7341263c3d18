import { messageOf } from "../../../../core/contract/errors.js";
import type { ToolContext } from "../../../../core/contract/tool.js";
import type { PurpleSettings } from "../../../../core/settings/settings.js";
import type { WebSettings } from "../../../../core/settings/web.js";
import { pageRenderer } from "../../browser/render.js";
import { urlRefusal } from "../address-guard.js";
import { LeakWithheld } from "../leak-guard.js";
import { scrape } from "../search/firecrawl.js";
import { type Send, withinSeconds } from "../transport.js";
import { fetchPage, HttpFailure, isHtml, type Page, type Visit, writtenPage } from "./fetch.js";

/** A page with scripts and fewer visible characters than this is taken for a shell that they fill. */
const shellChars = 200;
const wallChars = 1000;
const wallWords =
  /(enable|turn on|requires?|needs?) javascript|just a moment|checking your browser|you are (a )?human|access denied|forbidden|too many requests/i;

/** Gives the page after its scripts ran, or nothing where it cannot. */
type Renderer = (url: string, context: ToolContext) => Promise<Page | undefined>;

export type LivePage = (url: string, visit: Visit, context: ToolContext) => Promise<Page>;

/** Fetches a page plainly, and only when that gives a shell or a wall against robots, in the browser or Firecrawl. */
export function livePages(given: PurpleSettings, settings: WebSettings, trusted: Send): LivePage {
  const renderers = [inBrowser(given), inFirecrawl(settings, trusted)];

  async function rendered(url: string, context: ToolContext, toBeat: number): Promise<Page | undefined> {
    for (const render of renderers) {
      const page = await render(url, context).catch((error: unknown) => {
        context.signal.throwIfAborted();
        if (error instanceof LeakWithheld) throw error;
        context.emit({ type: "note", kind: "info", text: `Could not render ${url}: ${messageOf(error)}` });
      });
      const text = page ? visibleText(page) : "";
      if (page && text.length > toBeat && !isWall(text)) return page;
    }
    return undefined;
  }

  return async (url, visit, context) => {
    const plain = await fetchPage(url, visit).catch((error: unknown) => {
      if (error instanceof HttpFailure && [403, 429, 503].includes(error.status)) return error;
      throw error;
    });
    if (plain instanceof HttpFailure) {
      // The browser reports no status, so only a page of some substance counts as getting through.
      const page = await rendered(url, context, shellChars);
      if (page) return page;
      throw plain;
    }
    if (!isHtml(plain) || !Buffer.from(plain.bytes).includes("<script")) return plain;
    const text = visibleText(plain);
    if (text.length >= shellChars && !isWall(text)) return plain;
    const page = await rendered(plain.url, context, isWall(text) ? 0 : text.length);
    if (page) return { ...page, route: [...plain.route, ...page.route] };
    return {
      ...plain,
      notice: "This page may need scripts that could not be run. If text is missing, look elsewhere.",
    };
  };
}

function inBrowser(given: PurpleSettings): Renderer {
  const render = pageRenderer(given);
  return async (url, context) => {
    const page = await render?.(url, context);
    return page && { ...writtenPage(page.url, page.html), name: "page.html", mediaType: "text/html" };
  };
}

function inFirecrawl({ firecrawl }: WebSettings, send: Send): Renderer {
  return async (url, { signal }) => {
    // An allowed private page is neither within its reach nor its business.
    if (!firecrawl || urlRefusal(url, [])) return undefined;
    const page = await withinSeconds(60, signal, (limited) => scrape(firecrawl, send, url, limited));
    return page.status < 400 ? writtenPage(page.url, page.markdown) : undefined;
  };
}

function isWall(text: string): boolean {
  return text.length < wallChars && wallWords.test(text);
}

/** Rough, since it only has to tell a page from an empty shell. */
function visibleText({ bytes }: Page): string {
  return new TextDecoder()
    .decode(bytes)
    .replace(/<(script|style|svg|template)\b.*?(?:<\/\1>|$)|<!--.*?(?:-->|$)/gis, " ")
    .replace(/<[^<>]*>/g, " ")
    .replace(/\s+/g, " ")
    .trim();
}
