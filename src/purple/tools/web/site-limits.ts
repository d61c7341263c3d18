import type { WebSettings } from "../../../core/settings/web.js";
import { type Pace, Pacer } from "./pacer.js";

export const WIKIMEDIA_HOST =
  /(^|\.)(wikipedia|wiktionary|wikiquote|wikisource|wikibooks|wikivoyage|wikinews|wikimedia|wikidata)\.org$/;

const UNPACED: Pace = { requests: 1, seconds: 0 };

/** By service. A limit counts all that this machine sends, so every transport of the process shares them. */
const pacers = new Map<string, Pacer>();

/** Wikimedia counts searches, pages and revisions together. */
export function wikimediaPace({ contact }: Pick<WebSettings, "contact">): Pace {
  return { requests: contact ? 200 : 10, seconds: 60 };
}

/** The pacer of a site whose 429 means "wait", and not "go away". Undefined for all others. */
export function pacerFor(url: URL, settings: WebSettings): Pacer | undefined {
  const isAt = (standIn: string | undefined, paths: RegExp): boolean =>
    standIn !== undefined && url.href.startsWith(standIn) && paths.test(url.href.slice(standIn.length));
  if (url.hostname === "upload.wikimedia.org") return shared(url.hostname, UNPACED);
  if (WIKIMEDIA_HOST.test(url.hostname)) return shared("wikimedia", wikimediaPace(settings));
  if (isAt(settings.wikipediaUrl, /^\/(wiki|w)\//)) return shared(`wiki ${url.origin}`, wikimediaPace(settings));
  if (/^(web\.)?archive\.org$/.test(url.hostname)) return shared("archive", UNPACED);
  return isAt(settings.waybackUrl, /^\/(web|wayback|cdx)\//) ? shared(`archive ${url.origin}`, UNPACED) : undefined;
}

function shared(service: string, pace: Pace): Pacer {
  const key = `${service} ${pace.requests}`;
  const pacer = pacers.get(key) ?? new Pacer(pace);
  pacers.set(key, pacer);
  return pacer;
}
