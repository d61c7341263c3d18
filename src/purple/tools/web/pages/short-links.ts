const MARKDOWN_LINK = /\]\((https?:\/\/(?:[^\s()]|\([^\s()]*\))+)\)/g;
const BARE_LINK = /<(https?:\/\/[^\s<>]+)>/g;

/** Points every link of an archived page into the archive. */
export function archivedLinks(markdown: string, prefix: string): string {
  const archive = new URL(prefix).origin;
  return markdown
    .replace(BARE_LINK, "[$1]($1)")
    .replace(MARKDOWN_LINK, (link, url: string) => (url.startsWith(`${archive}/web/`) ? link : `](${prefix}${url})`));
}

/** The links that one task was shown without their origin. A path stands for one address, whatever is read later. */
export class ShortLinks {
  readonly #addresses = new Map<string, string>();
  #lastOrigin: string | undefined;

  /** Shows the links within the site of `pageUrl` as paths, unless the task knows that path from another site. */
  shorten(markdown: string, pageUrl: string): string {
    const { origin, host } = new URL(pageUrl);
    this.#lastOrigin = origin;
    return markdown.replace(MARKDOWN_LINK, (link, url: string) => {
      const [, linkedHost, path] = /^https?:\/\/([^/]+)(\/(?!\/).*)$/.exec(url) ?? [];
      if (!path || withoutWww(linkedHost) !== withoutWww(host)) return link;
      if (!this.#addresses.has(path)) this.#addresses.set(path, url);
      return this.#addresses.get(path) === url ? `](${path})` : link;
    });
  }

  /** The address of a path as it was shown, or else on the site that was read last. */
  resolve(path: string): string | undefined {
    return this.#addresses.get(path) ?? (this.#lastOrigin && this.#lastOrigin + path);
  }

  isOnLastSite(url: string): boolean {
    return withoutWww(URL.parse(this.#lastOrigin ?? "")?.host) === withoutWww(new URL(url).host);
  }
}

function withoutWww(host: string | undefined): string | undefined {
  return host?.replace(/^www\./, "");
}
