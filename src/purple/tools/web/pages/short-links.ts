import { createHash } from "node:crypto";
import { GaiaError } from "../../../../core/contract/errors.js";

const MARKDOWN_LINK = /\]\((https?:\/\/(?:[^\s()]|\([^\s()]*\))+)\)/g;
const BARE_LINK = /<(https?:\/\/[^\s<>]+)>/g;
/** A longer address is shown as a reference, such as `/~k3f9a~/annual-report.pdf`. */
const MAX_ADDRESS_CHARS = 64;
const MAX_TAIL_CHARS = { link: 32, image: 16 };
const REFERENCE = /^\/~[\w-]{5}~/;

export function archivedLinks(markdown: string, prefix: string): string {
  const archive = new URL(prefix).origin;
  return markdown
    .replace(BARE_LINK, "[$1]($1)")
    .replace(MARKDOWN_LINK, (link, url: string) => (url.startsWith(`${archive}/web/`) ? link : `](${prefix}${url})`));
}

/** The links that one task was shown short. A path stands for one address, whatever is read later. */
export class ShortLinks {
  readonly #addresses = new Map<string, string>();
  #lastPage: URL | undefined;

  shorten(markdown: string, pageUrl: string): string {
    this.#lastPage = new URL(pageUrl);
    const { host } = this.#lastPage;
    return markdown.replace(MARKDOWN_LINK, (link, url: string) => {
      const [, linkedHost, path] = /^https?:\/\/([^/]+)(\/(?!\/).*)$/.exec(url) ?? [];
      const isOwn = withoutWww(linkedHost) === withoutWww(host);
      const full = path && isOwn ? path : url;
      const short = full.length > MAX_ADDRESS_CHARS ? referenceTo(url, isOwn) : full;
      if (short === url) return link;
      if (!this.#addresses.has(keyOf(short))) this.#addresses.set(keyOf(short), url);
      return this.#addresses.get(keyOf(short)) === url ? `](${short})` : link;
    });
  }

  /** The address of a path as it was shown, or else on the site that was read last. */
  resolve(path: string): string | undefined {
    const known = this.#addresses.get(keyOf(path));
    if (known || !REFERENCE.test(path)) return known ?? (this.#lastPage && this.#lastPage.origin + path);
    throw new GaiaError("That short link is not known. Read the page that showed it again, and copy it exactly.");
  }

  /** Whether the model could not tell this address from the path that it gave. */
  isSurprising(path: string, url: string): boolean {
    return REFERENCE.test(path) || withoutWww(this.#lastPage?.host) !== withoutWww(new URL(url).host);
  }
}

/** A reference is known by its code alone. */
function keyOf(path: string): string {
  return REFERENCE.exec(path)?.[0] ?? path;
}

/** The code comes from the address, so it is the same in every run. The host and the path's end say what it leads to. */
function referenceTo(url: string, isOwn: boolean): string {
  const [address = ""] = url.split(/[?#]/, 1);
  const [, , host, ...segments] = address.replace(/[()]/g, "").split("/");
  const path = segments.filter(Boolean).join("/");
  const isImage = /\.(jpe?g|png|gif|webp|avif|svg)$/i.test(path);
  const most = MAX_TAIL_CHARS[isImage ? "image" : "link"];
  const last = path.slice(path.lastIndexOf("/") + 1);
  // A file's name is kept whole where it is not very long, since a model picks a download by it.
  const tail = /\.(pdf|csv|xlsx?|docx?|pptx?|zip|json)$/i.test(last) ? last.slice(-60) : path.slice(-most);
  const code = createHash("sha256").update(url).digest("base64url").slice(0, 5);
  return `/~${code}~${isOwn || isImage ? "" : withoutWww(host)}/${tail.replace(/^\//, "")}`;
}

function withoutWww(host: string | undefined): string | undefined {
  return host?.replace(/^www\./, "");
}
