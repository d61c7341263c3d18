import { providerNeeds } from "../../../../core/settings/web.js";
import { detect } from "../../../../documents/detect.js";
import type { Doubt } from "../../../../documents/source.js";
import { convertWhole } from "../../files/convert.js";
import type { OpenDocument } from "../../files/pdf-file.js";
import { urlRefusal } from "../../guards/address-guard.js";
import { mainEnd } from "../../paging/pages.js";
import { scrape } from "../search/firecrawl.js";
import { openService } from "../search/provider.js";
import { limitFor, openTransport, withinSeconds } from "../transport.js";
import { explain, type Visit } from "../visit.js";
import { fetchPage, HttpFailure, isHtml, MAX_PAGE_SECONDS, type Page, writtenPage } from "./fetch.js";

/** The browser reports no status, so after a refusal only a page of some substance counts as getting through. */
const MIN_ADMITTED_CHARS = 200;
const WALL_STATUSES = [403, 429, 503];

interface Candidate {
  page: Page;
  text: string;
  doubt: Doubt | undefined;
}

type Test = (candidate: Candidate) => boolean;

/** A page is parsed to tell whether it needs a browser, and not again to be read. */
const parsed = new WeakMap<Uint8Array, Promise<OpenDocument>>();

export function pageText(page: Page, visit: Visit): Promise<OpenDocument> {
  const text = parsed.get(page.bytes) ?? parse(isHtml(page) ? { ...page, name: "page.html" } : page, visit);
  parsed.set(page.bytes, text);
  return text;
}

async function parse(page: Page, visit: Visit): Promise<OpenDocument> {
  return (await detect(page)).format === "html" ? visit.runJob("parse", page) : convertWhole(page, visit);
}

/** Fetches a page plainly, and only when that gives a shell or a wall against robots, in the browser or Firecrawl. */
export async function livePage(url: string, visit: Visit): Promise<Page> {
  const fetched = await fetchPage(url, visit).catch((error: unknown) =>
    error instanceof HttpFailure ? error : Promise.reject(error),
  );
  if (fetched instanceof HttpFailure) return pastRefusal(url, fetched, visit);
  const plain = isHtml(fetched) ? await judged(fetched, visit) : undefined;
  if (!plain?.doubt) return fetched;
  const isPassed: Test = ({ doubt }) => doubt === undefined || doubt === "shell";
  const isBetter: Test = (candidate) =>
    addsText(candidate.text, plain.text) || (!isPassed(plain) && isPassed(candidate));
  const candidate = await rendered(fetched.url, visit, (next) => isBetter(next) && isPassed(next));
  if (!candidate) return fetched;
  if (!isBetter(candidate)) return { ...fetched, scripts: "idle" };
  return { ...candidate.page, route: [...fetched.route, ...candidate.page.route], scripts: "filled" };
}

async function pastRefusal(url: string, refusal: HttpFailure, visit: Visit): Promise<Page> {
  // A paced site's 429 was already waited for, and an API that explains itself is no wall.
  const isFinal = refusal.isFromApi || (refusal.status === 429 && limitFor(new URL(url), visit.web));
  if (!WALL_STATUSES.includes(refusal.status) || isFinal) throw refusal;
  const isAdmitted: Test = ({ text, doubt }) => text.length > MIN_ADMITTED_CHARS && doubt !== "wall";
  const candidate = await rendered(url, visit, isAdmitted);
  if (!candidate || !isAdmitted(candidate)) throw refusal;
  return { ...candidate.page, scripts: "filled" };
}

async function judged(page: Page, visit: Visit): Promise<Candidate> {
  const { markdown, doubt } = await pageText(page, visit);
  return { page, text: markdown.slice(0, mainEnd(markdown)), doubt };
}

/** The first rendering that `isGood`, or else the last that could be had. */
async function rendered(url: string, visit: Visit, isGood: Test): Promise<Candidate | undefined> {
  let candidate: Candidate | undefined;
  for (const render of [inBrowser, inFirecrawl]) {
    try {
      const page = await render(url, visit);
      if (page) candidate = await judged(page, visit);
    } catch (error) {
      visit.emit({ type: "note", kind: "info", text: `Could not render ${url}: ${explain(error, visit)}` });
    }
    if (candidate && isGood(candidate)) break;
  }
  return candidate;
}

/** A rendering that lost most of the plain page, as an error screen does, adds nothing. */
function addsText(rendered: string, plain: string): boolean {
  const known = new Set(plain.split(/\s+/));
  const keepsEnough = plain.length < MIN_ADMITTED_CHARS || rendered.length > plain.length / 2;
  return keepsEnough && rendered.split(/\s+/).some((word) => !known.has(word));
}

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

async function inBrowser(url: string, visit: Visit): Promise<Page | undefined> {
  const page = await visit.render?.(url, visit);
  return page && { ...writtenPage(page.url, page.html), name: "page.html", mediaType: "text/html" };
}

async function inFirecrawl(url: string, visit: Visit): Promise<Page | undefined> {
  const { firecrawl } = visit.web;
  // An allowed private page is neither within its reach nor its business.
  if (!firecrawl || urlRefusal(url, [])) return undefined;
  const service = openService(openTransport(visit.web, "trusted"), firecrawl, providerNeeds.firecrawl);
  const { markdown, metadata } = await withinSeconds(MAX_PAGE_SECONDS, visit, (timed) => scrape(service, url, timed));
  return (metadata?.statusCode ?? 200) < 400 ? writtenPage(metadata?.url ?? url, markdown) : undefined;
}
