import { Semaphore } from "es-toolkit";
import { type Pace, Pacer } from "../../../core/attempt/pacer.js";
import type { WebSettings } from "../../../core/settings/web.js";

export const WIKIMEDIA_HOST =
  /(^|\.)(wikipedia|wiktionary|wikiquote|wikisource|wikibooks|wikivoyage|wikinews|wikimedia|wikidata)\.org$/;

export const UNPACED: Pace = { requests: 1, seconds: 0 };
const ARCHIVE_INDEX: Pace = { requests: 24, seconds: 60 };
const WIKIMEDIA_AT_ONCE = 3;

export interface SiteLimit {
  name: string;
  pacer: Pacer;
  atOnce: Semaphore;
}

/** By service. A limit counts all that this machine sends, so every transport of the process shares them. */
const limits = new Map<string, SiteLimit>();

/** The limits of a site whose 429 means "wait", and not "go away". Undefined for all others. */
export function limitFor(url: URL, settings: WebSettings): SiteLimit | undefined {
  const isAt = (standIn: string | undefined, paths: RegExp): boolean =>
    standIn !== undefined && url.href.startsWith(standIn) && paths.test(url.href.slice(standIn.length));
  // Wikimedia counts searches, pages and revisions together.
  const wikimedia = { requests: settings.contact ? 200 : 10, seconds: 60 };
  const archive = url.pathname.includes("/cdx/") ? ARCHIVE_INDEX : UNPACED;
  if (url.hostname === "upload.wikimedia.org") return shared(url.hostname, UNPACED, WIKIMEDIA_AT_ONCE);
  if (WIKIMEDIA_HOST.test(url.hostname)) return shared("Wikimedia", wikimedia, WIKIMEDIA_AT_ONCE);
  if (isAt(settings.wikipediaUrl, /^\/(wiki|w)\//))
    return shared(`the wiki at ${url.host}`, wikimedia, WIKIMEDIA_AT_ONCE);
  if (/^(web\.)?archive\.org$/.test(url.hostname)) return shared("the Wayback Machine", archive);
  return isAt(settings.waybackUrl, /^\/(web|wayback|cdx)\//)
    ? shared(`the archive at ${url.host}`, archive)
    : undefined;
}

function shared(name: string, pace: Pace, atOnce = Infinity): SiteLimit {
  const key = `${name} ${pace.requests}`;
  const limit = limits.get(key) ?? { name, pacer: new Pacer(pace, name), atOnce: new Semaphore(atOnce) };
  limits.set(key, limit);
  return limit;
}
