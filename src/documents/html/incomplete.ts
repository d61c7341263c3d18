import { type Element, isText, type ParentNode } from "domhandler";
import { sumBy } from "es-toolkit";
import { singleSpaced } from "../../core/text/shorten.js";
import type { Doubt } from "../source.js";
import { ancestors, children, descendants, textOf } from "./dom.js";
import type { Layout } from "./main-content.js";
import { MIN_ARTICLE_CHARS } from "./sizes.js";

/** With scripts and less prose than this, a page is taken for a shell. */
const SHELL_CHARS = 170;
/** With less prose than this, one more sign is enough. */
const THIN_CHARS = 1000;
const MAX_WALL_LINKS = 8;
const MAX_DEAD_END_LINKS = 2;

const WALL_WORDS =
  /just a moment|checking (if|your)|(you are|you're|are you) (not )?(a )?(human|robot|bot)|not a (ro)?bot|access (is |has been )?(denied|blocked|restricted)|403 forbidden|too many requests|(unusual|suspicious|automated) (traffic|activity|requests|access|clients|queries)|security check|(been|was|request) (blocked|rejected)|verify(ing)? (that )?you|(are|were) a bot|pardon our interruption|enable cookies|(ray|incident|reference) id|press (&|and) hold|captcha|kein roboter|zugriff verweigert|pas un robot|accès refusé|eres (un )?(humano|robot)|acceso denegado|не робот|人机验证|安全验证|ロボットでは/i;
/** The makers of walls name themselves in their markup, whatever language the visitor gets. */
const WALL_MARKUP =
  /cf[-_]chl|challenge-(form|running|stage)|cf-turnstile|captcha-delivery|px-captcha|_Incapsula_Resource|awswaf|anubis_challenge|ddos-guard|sec-cpt|[gh]-(re)?captcha/i;
const SCRIPT_WORDS = /(enable|turn on|requires?|needs?|activate) javascript|javascript (is )?(required|disabled)/i;
const PLACEHOLDER = /^\W*(loading|please wait|fetching|lädt|wird geladen|chargement|cargando)\b.{0,40}$|\{\{[^{]+\}\}/i;
const SMALL_PRINT = /©|\bcopyright\b|rights reserved|rechte vorbehalten|droits réservés|\buses? cookies/i;
const MOUNT_ID = /^_*(app|root|next|nuxt|gatsby|main|content|results?|application)([-_]\w+)?$/i;

/** Signs that are gone once the page is reduced to what it shows. */
interface PageCode {
  /** The text of the scripts that a browser would run. Undefined when there are none. */
  scripts: string | undefined;
  /** It leads almost nowhere, and has a challenge's markup or is a stop on the way that wants something done. */
  isGate: boolean;
  /** It runs code and leads nowhere, as a wall does whatever its words. */
  isDeadEnd: boolean;
}

export function pageCode(document: ParentNode, elements: Element[], html: string): PageCode {
  const scripts = elements.filter(
    ({ name, attribs }) => name === "script" && /^$|script|module/i.test(attribs.type ?? ""),
  );
  const isInterstitial = elements.some(
    ({ name, attribs }) =>
      name === "meta" && (/refresh/i.test(attribs["http-equiv"] ?? "") || /noindex/i.test(attribs.content ?? "")),
  );
  const code = scripts.length > 0 ? scripts.map(textOf).join("\n") : undefined;
  const controls = descendants(document, "a", "form", "iframe");
  const count = (...names: string[]): number => controls.filter(({ name }) => names.includes(name)).length;
  const wantsAction = code !== undefined || count("form", "iframe") > 0;
  const sendsOn = /document\.cookie\s*=|location\.reload|\.submit\(\)/.test(code ?? "");
  const isGate = count("a") <= MAX_WALL_LINKS && (WALL_MARKUP.test(html) || sendsOn || (isInterstitial && wantsAction));
  const runsCode = Boolean(code?.trim()) || scripts.some(({ attribs }) => attribs.src);
  return { scripts: code, isGate, isDeadEnd: runsCode && count("a") <= MAX_DEAD_END_LINKS };
}

export function doubtAbout(code: PageCode, { main, proseChars }: Layout, title: string): Doubt | undefined {
  if (proseChars >= THIN_CHARS) return undefined;
  const elements = descendants(main);
  const text = singleSpaced(textOf(main));
  const hasFewLinks = descendants(main, "a").length <= MAX_WALL_LINKS;
  if (code.isGate || (hasFewLinks && WALL_WORDS.test(`${title} ${text}`))) return "wall";
  if (code.scripts === undefined) return undefined;
  if (elements.some(isPlaceholder)) return "placeholder";
  const isListing = text.length - proseChars > THIN_CHARS;
  // A footer that no tag or class gives away.
  const smallPrint = elements.filter((each) =>
    each.children.some((node) => isText(node) && SMALL_PRINT.test(node.data)),
  );
  const ownChars = proseChars - sumBy(smallPrint, (note) => textOf(note).replace(/\s/g, "").length);
  if ((ownChars < SHELL_CHARS && !isListing) || code.isDeadEnd || SCRIPT_WORDS.test(text)) return "shell";
  const isBrief = ownChars < MIN_ARTICLE_CHARS && !isListing;
  return elements.some((element) => awaitsContent(element, code.scripts ?? "", isBrief)) ? "shell" : undefined;
}

function isPlaceholder(element: Element): boolean {
  if (children(element).length > 0 || !PLACEHOLDER.test(textOf(element).trim())) return false;
  return ![element, ...ancestors(element)].some(({ name }) => /^(pre|code|h\d|a)$/.test(name));
}

/** A linked script may fill any empty element that has an id. That is likely where the page says little else. */
function awaitsContent(element: Element, scripts: string, isBrief: boolean): boolean {
  const { name, attribs } = element;
  if (children(element).length > 0) return name === "table" && descendants(element, "td").length === 0;
  if (textOf(element).trim()) return false;
  if (!/^(div|main|section|article|ul|ol|tbody|p|span)$|-/.test(name)) return false;
  if (name === "main" || name === "tbody" || /-(root|app)$/.test(name) || attribs["aria-busy"] === "true") return true;
  const id = attribs.id ?? "";
  if (isBrief && id !== "" && name === "div") return true;
  return (
    MOUNT_ID.test(id) || (id !== "" && [`"${id}"`, `'${id}'`, `#${id}`, `${id}.`].some((use) => scripts.includes(use)))
  );
}
