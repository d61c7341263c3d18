import type { Element } from "domhandler";
import { singleSpaced } from "../../core/text/shorten.js";
import { ancestors, children, descendants, textOf } from "./dom.js";
import { block, tidy, wrap } from "./text.js";

const MAX_ICON_PIXELS = 40;
const PLACEHOLDER_IMAGE =
  /(^|[/_-])(blank|spacer|pixel|placeholder|transparent|1x1|lazy|loading)[\w-]{0,100}\.(gif|png|svg)/i;
const LAZY_SOURCE = /^data-(\w+-){0,2}(src|original|lazy|lazyload|echo|url)$|^data-(image|img)$|^(lazy-?|_)src$/;
const SCRIPTED_LINK = /(?:\blocation(?:\.href)?\s*=|\b(?:window\.open|location\.assign)\()\s*(["'])([^"']+)\1(?!\s*\+)/;
const ICON_CLASS = /(?:^|\s)(?:fa|bi|icon|glyphicon|mdi)-(?!(?:solid|regular|light|brands|fw|lg|sm|\dx)\b)([\w-]+)/;

/** Only addresses that a reader can follow: no script, data or place in the same page. */
export function absolute(href: string | undefined, baseUrl: string | undefined): string | undefined {
  const given = href?.trim();
  if (!given || /^#(?![/!].)/.test(given)) return undefined;
  const url = URL.parse(given, baseUrl);
  if (!url) return /^[a-z][\w+.-]*:/i.test(given) ? undefined : given;
  if (!/^(https?|ftp|mailto):$/.test(url.protocol)) return undefined;
  if (url.search.includes("utm_")) {
    const pairs = url.search.slice(1).split("&");
    url.search = pairs.filter((pair) => !pair.startsWith("utm_")).join("&");
  }
  // A bracket without its partner would end a markdown link in the wrong place.
  const isBalanced = !/[()]/.test(url.href.replace(/\([^()]*\)/g, ""));
  return isBalanced ? url.href : url.href.replaceAll("(", "%28").replaceAll(")", "%29");
}

/** Where a click leads on a button, a row or a link that has a script for an address. */
export function scriptedTarget({ attribs }: Element): string | undefined {
  const code = attribs.onclick ?? attribs.href;
  return attribs["data-href"] ?? (code && SCRIPTED_LINK.exec(code)?.[2]);
}

/** `text` is the link's content as markdown. */
export function link(element: Element, text: string, url: string | undefined): string {
  const core = text.trim();
  if (url === undefined || url === `mailto:${core}` || (core.startsWith("![") && core.endsWith(`](${url})`)))
    return text;
  // A thumbnail's own address is of no use beside the full picture's.
  const thumbnail = /^(!\[[^\]]*\])\(\S+\)$/.exec(core);
  if (thumbnail && /^[^?]+\.(jpe?g|png|gif|webp)(\?|$)/i.test(url) && !url.includes("/wiki/"))
    return ` ${thumbnail[1]}(${url}) `;
  if (core === url || `${core}/` === url) return wrap(text, "<", ">");
  if (core === "") return ` [${labelOf(element) || "link"}](${url}) `;
  if (!/^#+ |\n|^- /.test(core)) return wrap(text, "[", `](${url})`);
  return block(linkedCard(tidy(text), url));
}

/** A link around several blocks goes on their heading, or else on their first line of text. */
function linkedCard(text: string, url: string): string {
  const line = /^(#+ )(.+)$/m.exec(text) ?? /^(- |(?![|>`]|!\[))(.+)$/m.exec(text);
  if (!line || line[0].includes("](")) return `${text}\n\n[link](${url})`;
  return `${text.slice(0, line.index)}${line[1]}[${line[2]}](${url})${text.slice(line.index + line[0].length)}`;
}

/** What an element with no text stands for: its label or tooltip, or the name of its icon. */
export function labelOf(element: Element): string {
  const all = [element, ...descendants(element)];
  const labels = all.map(({ attribs }) => attribs["aria-label"] || attribs.title || attribs.alt);
  const icons = all.map(({ attribs }) => ICON_CLASS.exec(attribs.class ?? "")?.[1]);
  return singleSpaced([...labels, ...icons].find(Boolean) ?? "");
}

export function isFormula({ attribs }: Element): boolean {
  return /math|\b(la|ka)?tex\b|formula|equation|\beqn?\b/i.test(`${attribs.class} ${attribs.src?.slice(0, 200)}`);
}

/** An icon is worth its label, such as a flag's country, but not its address. So is a formula whose label spells it out. */
export function image(element: Element, baseUrl: string | undefined): string {
  const { attribs } = element;
  const alt = singleSpaced(attribs.alt || attribs.title || "");
  const url = imageSources(element)
    .map((source) => absolute(source, baseUrl))
    .find(Boolean);
  const isIcon = /^\d+(px)?$/.test(attribs.width ?? "") && Number.parseInt(attribs.width ?? "", 10) <= MAX_ICON_PIXELS;
  if (isFormula(element) && /^(math|formula|equation|image|img)?$|\.(png|gif|svg)$/i.test(alt))
    return url ? `![${alt}](${url})` : " [a formula's picture, which a screenshot in the browser shows] ";
  if (url === undefined || isIcon || attribs.class?.includes("math")) return alt && ` ${alt} `;
  const figure = ancestors(element).find(({ name }) => name === "figure");
  const isCaptioned = figure && singleSpaced(textOf(figure)).includes(alt);
  return `![${isCaptioned ? "" : alt}](${url})`;
}

/** The likeliest first: a script that loads images late keeps the real address in an attribute of its own. */
function imageSources({ attribs, parent }: Element): (string | undefined)[] {
  const lazy = Object.keys(attribs).filter((name) => LAZY_SOURCE.test(name));
  const siblings = parent && "name" in parent && parent.name === "picture" ? descendants(parent, "source") : [];
  const sets = [attribs, ...siblings.map((source) => source.attribs)].map(
    (all) => all["data-srcset"] ?? all["data-lazy-srcset"] ?? all.srcset,
  );
  const own = PLACEHOLDER_IMAGE.test(attribs.src ?? "") ? undefined : attribs.src;
  return [...lazy.map((name) => attribs[name]), own, ...sets.map(widestSource)];
}

function widestSource(srcset: string | undefined): string | undefined {
  const candidates = srcset?.split(/,\s+|(?<=\s[\d.]+[wx]),/).map((candidate) => candidate.trim().split(/\s+/)) ?? [];
  const size = ([, descriptor = "1"]: string[]): number => Number.parseFloat(descriptor);
  return candidates.sort((a, b) => size(b) - size(a))[0]?.[0];
}

/** A link to what a frame, a player or an embedded document shows. */
export function embedded(element: Element, baseUrl: string | undefined): string {
  const { attribs } = element;
  const name = element.name.replace("amp-", "");
  const sources = [attribs["data-src"], attribs["data-lazy-src"], attribs.src, attribs.data];
  const inner = descendants(element, "source").map((source) => source.attribs.src);
  const url = [...sources, ...inner].map((source) => absolute(source, baseUrl)).find(Boolean);
  if (!url || [attribs.width, attribs.height].some((size) => /^[01](px)?$/.test(size ?? ""))) return "";
  const kind = { iframe: "frame", object: "embedded", embed: "embedded" }[name] ?? name;
  const title = singleSpaced(attribs.title ?? attribs.name ?? "");
  const tracks = descendants(element, "track").flatMap((track) => absolute(track.attribs.src, baseUrl) ?? []);
  return block(
    [`[${title ? `${kind}: ${title}` : kind}](${url})`, ...tracks.map((src) => `[captions](${src})`)].join(" "),
  );
}

/** The labels and links of a chart or a map. An icon has only a title, if that. */
export function svgText(svg: Element, baseUrl: string | undefined): string {
  const labelsIn = (parent: Element): string[] =>
    children(parent).flatMap((part) => {
      if (/^(text|title|foreignObject)$/.test(part.name))
        return singleSpaced(part.children.map(textOf).join(part.name === "text" ? " " : ""));
      const url = part.name === "a" && absolute(part.attribs.href, baseUrl);
      return url ? `[${labelsIn(part).join(" ") || "link"}](${url})` : labelsIn(part);
    });
  const labels = labelsIn(svg);
  const text = labels.filter(Boolean).join("; ") || (svg.attribs["aria-label"] ?? "");
  const isDecoration = svg.attribs["aria-hidden"] === "true" && descendants(svg, "text").length === 0;
  return text && !isDecoration ? ` ${text} ` : "";
}
