import { messageOf } from "../../../../core/contract/errors.js";
import type { ToolContext } from "../../../../core/contract/tool.js";
import type { PurpleSettings } from "../../../../core/settings/settings.js";
import type { WebSettings } from "../../../../core/settings/web.js";
import type { Doubt, Parsed } from "../../../../documents/source.js";
import { pageRenderer } from "../../browser/render.js";
import { urlRefusal } from "../../guards/address-guard.js";
import { LeakWithheld } from "../../guards/leak-guard.js";
import { mainEnd } from "../../paging/pages.js";
import { scrape } from "../search/firecrawl.js";
import { limitFor } from "../site-limits.js";
import { type Send, withinSeconds } from "../transport.js";
import { fetchPage, HttpFailure, isHtml, MAX_PAGE_SECONDS, type Page, type Visit, writtenPage } from "./fetch.js";

/** The browser reports no status, so after a refusal only a page of some substance counts as getting through. */
const MIN_ADMITTED_CHARS = 200;
const WALL_STATUSES = [403, 429, 503];

/** Gives the page after its scripts ran, or nothing where it cannot. */
type Renderer = (url: string, context: ToolContext) => Promise<Page | undefined>;

export type PageText = (page: Page, context: ToolContext) => Promise<Pick<Parsed, "markdown" | "doubt">>;
export type LivePage = (url: string, visit: Visit, context: ToolContext) => Promise<Page>;

interface Candidate {
  page: Page;
  /** Its main content. */
  text: string;
  doubt: Doubt | undefined;
}

/** Fetches a page plainly, and only when that gives a shell or a wall against robots, in the browser or Firecrawl. */
export function livePages(given: PurpleSettings, settings: WebSettings, trusted: Send, textOf: PageText): LivePage {
  const renderers = [inBrowser(given), inFirecrawl(settings, trusted)];

  async function judged(page: Page, context: ToolContext): Promise<Candidate> {
    const { markdown, doubt } = await textOf(page, context);
    return { page, text: markdown.slice(0, mainEnd(markdown)), doubt };
  }

  /** The first rendering that `isGood`, or else the last that could be had. */
  async function rendered(
    url: string,
    context: ToolContext,
    isGood: (candidate: Candidate) => boolean,
  ): Promise<Candidate | undefined> {
    let candidate: Candidate | undefined;
    for (const render of renderers) {
      try {
        const page = await render(url, context);
        if (page) candidate = await judged(page, context);
      } catch (error) {
        context.signal.throwIfAborted();
        if (error instanceof LeakWithheld) throw error;
        context.emit({ type: "note", kind: "info", text: `Could not render ${url}: ${messageOf(error)}` });
      }
      if (candidate && isGood(candidate)) break;
    }
    return candidate;
  }

  async function pastRefusal(url: string, refusal: HttpFailure, context: ToolContext): Promise<Page> {
    // A paced site's 429 was already waited for, and an API that explains itself is no wall.
    const isFinal = refusal.isFromApi || (refusal.status === 429 && limitFor(new URL(url), settings));
    if (!WALL_STATUSES.includes(refusal.status) || isFinal) throw refusal;
    const isAdmitted = ({ text, doubt }: Candidate): boolean => text.length > MIN_ADMITTED_CHARS && doubt !== "wall";
    const candidate = await rendered(url, context, isAdmitted);
    if (!candidate || !isAdmitted(candidate)) throw refusal;
    return { ...candidate.page, scripts: "filled" };
  }

  return async (url, visit, context) => {
    const fetched = await fetchPage(url, visit).catch((error: unknown) => {
      if (error instanceof HttpFailure) return error;
      throw error;
    });
    if (fetched instanceof HttpFailure) return pastRefusal(url, fetched, context);
    const plain = isHtml(fetched) ? await judged(fetched, context) : undefined;
    if (!plain?.doubt) return fetched;
    const isPassed = ({ doubt }: Candidate): boolean => doubt === undefined || doubt === "shell";
    const isBetter = (candidate: Candidate): boolean =>
      addsText(candidate.text, plain.text) || (!isPassed(plain) && isPassed(candidate));
    const candidate = await rendered(fetched.url, context, (next) => isBetter(next) && isPassed(next));
    if (!candidate) return fetched;
    if (!isBetter(candidate)) return { ...fetched, scripts: "idle" };
    return { ...candidate.page, route: [...fetched.route, ...candidate.page.route], scripts: "filled" };
  };
}

/** A rendering that lost most of the plain page, as an error screen does, adds nothing. */
function addsText(rendered: string, plain: string): boolean {
  const known = new Set(plain.split(/\s+/));
  const keepsEnough = plain.length < MIN_ADMITTED_CHARS || rendered.length > plain.length / 2;
  return keepsEnough && rendered.split(/\s+/).some((word) => !known.has(word));
}

/** What to tell the model of a page that may not be what a visitor sees. */
export function doubtRemark({ scripts, notice }: Page, doubt: Doubt | undefined): string | undefined {
  // A cache of an earlier release has the remark in the page's notice.
  if (!doubt || notice?.includes("may need")) return undefined;
  if (doubt === "wall") {
    return "This page may need a check that could not be passed: it looks like a wall against robots. If so, give a date for an archived copy, or look elsewhere.";
  }
  if (!scripts) return "This page may need scripts that could not be run. If text is missing, look elsewhere.";
  if (doubt === "shell" && scripts === "filled") return undefined;
  return "This page may need a click, a login or more time: it has little text even after its scripts ran. If text is missing, use the browser or look elsewhere.";
}

function inBrowser(given: PurpleSettings): Renderer {
  const render = pageRenderer(given);
  return async (url, context) => {
    const page = await render?.(url, context);
    return page && { ...writtenPage(page.url, page.html), name: "page.html", mediaType: "text/html" };
  };
}

function inFirecrawl({ firecrawl }: WebSettings, send: Send): Renderer {
  return async (url, context) => {
    // An allowed private page is neither within its reach nor its business.
    if (!firecrawl || urlRefusal(url, [])) return undefined;
    const page = await withinSeconds(MAX_PAGE_SECONDS, context, (limited) => scrape(firecrawl, send, url, limited));
    return page.status < 400 ? writtenPage(page.url, page.markdown) : undefined;
  };
}
