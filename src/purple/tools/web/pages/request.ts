import { GaiaError } from "../../../../core/contract/errors.js";

/** What to read, in one spelling, so that it can name a cache entry. */
export interface PageRequest {
  url: string;
  /** YYYY-MM-DD: the page as it was at the end of that day, UTC. */
  day?: string;
  history?: boolean;
  video?: boolean;
}

const MAX_URL_CHARS = 8192;
const FILE_NAME = /^[^/:]+\.(pdf|xlsx?|docx?|pptx?|csv|txt|jsonl?|png|jpe?g|mp[34]|wav|zip|html?|xml)$/i;
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

export function pageRequest(input: { url: string; date?: string; history?: boolean; video?: boolean }): PageRequest {
  return { ...input, url: parseUrl(input.url), day: parseDay(input.date ?? "") };
}

export function keyOf({ url, day, history, video }: PageRequest): string {
  return `${history ? "history" : video ? "video" : "page"} ${url}${day ? ` on ${day}` : ""}`;
}

/** Models write a URL in brackets or quotes, or as a markdown link. */
export function unwrapped(url: string): string {
  return url
    .trim()
    .replace(/^!?\[[^\]]*\]\((.*)\)$/, "$1")
    .replace(/^[<"'`](.*)[>"'`]$/, "$1");
}

export function checkUrlLength({ length }: string): void {
  if (length > MAX_URL_CHARS) throw new GaiaError(`The URL is longer than the limit of ${MAX_URL_CHARS} characters.`);
}

function parseUrl(given: string): string {
  checkUrlLength(given);
  const text = unwrapped(given);
  if (FILE_NAME.test(text)) throw new GaiaError("That is a file's name, not a URL. Read task files with read_file.");
  const hasScheme = /^[a-z][a-z\d+.-]*:(?!\d+(\/|$))/i.test(text);
  const scheme = /^[^/]+:\d+(\/|$)/.test(text) ? "http" : "https";
  const full = hasScheme ? text : `${scheme}://${text.replace(/^\/\//, "")}`;
  if (!URL.canParse(full) || /^\/(?!\/)/.test(text)) {
    throw new GaiaError("That is not a URL. Give a full one, such as https://example.org/page, or use web_search.");
  }
  const url = new URL(full);
  // Only a script's route makes a fragment another page.
  if (!/^#[/!]/.test(url.hash)) url.hash = "";
  return url.href;
}

/** A year or a month means its last day, or its first at the start of a range. */
export function parseDay(given: string, side: "start" | "end" = "end"): string | undefined {
  const text = given.trim().toLowerCase();
  if (/^(|now|today|current|latest|none|null|n\/a)$/.test(text)) return undefined;
  const [year = Number.NaN, month = side === "start" ? 1 : 12, day = side === "start" ? 1 : undefined] =
    numericDate(text) ?? spelledDate(text) ?? [];
  const lastDay = new Date(Date.UTC(year, month, 0)).getUTCDate();
  if (!(year >= 1000 && month >= 1 && month <= 12 && (day ?? 1) >= 1 && (day ?? 1) <= lastDay)) {
    throw new GaiaError("Write the date as YYYY-MM-DD, or leave it out.");
  }
  return new Date(Date.UTC(year, month - 1, day ?? lastDay)).toISOString().slice(0, 10);
}

type DateParts = (number | undefined)[];

function numericDate(text: string): DateParts | undefined {
  const match =
    /^(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?)(?:[t ]\d.*)?)?)?$/.exec(text) ??
    /^(\d{4})(\d\d)(\d\d)(?:\d{6})?$/.exec(text);
  return match?.slice(1).map((part) => (part ? Number(part) : undefined));
}

function spelledDate(text: string): DateParts | undefined {
  const match = /^(?:(\d\d?)(?:st|nd|rd|th)? )?([a-z]{3})[a-z]*\.?(?: (\d\d?)(?:st|nd|rd|th)?)?,? (\d{4})$/.exec(text);
  if (!match) return undefined;
  const day = match[1] ?? match[3];
  return [Number(match[4]), MONTHS.indexOf(match[2] ?? "") + 1, day ? Number(day) : undefined];
}
