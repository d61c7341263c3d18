/** One task's cookies. Each goes back only to the origin that set it. */
export class CookieJar {
  readonly #byOrigin = new Map<string, Map<string, string>>();

  /** `lines` are `Set-Cookie` headers. */
  keep(origin: string, lines: readonly string[]): void {
    const cookies = this.#byOrigin.get(origin) ?? new Map<string, string>();
    for (const line of lines) {
      const name = line.replace(/=.*/, "");
      const expires = Date.parse(/;\s*expires=([^;]+)/i.exec(line)?.[1] ?? "");
      if (/;\s*max-age=(0|-)/i.test(line) || expires < Date.now()) cookies.delete(name);
      else cookies.set(name, line.replace(/;.*/, ""));
    }
    this.#byOrigin.set(origin, cookies);
  }

  pairs(origin: string): string[] {
    return [...(this.#byOrigin.get(origin)?.values() ?? [])];
  }

  names(origin: string): string[] {
    return [...(this.#byOrigin.get(origin)?.keys() ?? [])].sort();
  }

  /** Those of the sites on a route, for the cache: a page that it serves must leave the cookies that a fresh one would. */
  stored(route: readonly string[]): Record<string, string[]> | undefined {
    const origins = route.map((url) => new URL(url).origin).filter((origin) => this.pairs(origin).length > 0);
    return origins.length > 0 ? Object.fromEntries(origins.map((origin) => [origin, this.pairs(origin)])) : undefined;
  }
}
