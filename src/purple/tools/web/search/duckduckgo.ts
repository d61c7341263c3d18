import { messageOf } from "../../../../core/contract/errors.js";
import { Failure } from "../../../../core/contract/failure.js";
import { proxyFor } from "../../../../core/net/http.js";
import type { WebSettings } from "../../../../core/settings/web.js";
import { MAX_RESULTS, type Provider, withoutMarkup } from "./provider.js";

/** DuckDuckGo through duck-duck-scrape, which has an HTTP client of its own (needle). */
export function duckduckgo({ duckduckgoUrl, proxy }: WebSettings): Provider {
  return {
    pace: { requests: 1, seconds: 2 },
    async search(query, { signal }, { page = 1, range } = {}) {
      // needle cannot tunnel https through a proxy, and going around the user's proxy is not ours to decide.
      if (proxyFor(new URL(duckduckgoUrl ?? "https://duckduckgo.com"), proxy)) {
        throw new Failure("fatal", "It cannot work through a proxy.");
      }
      const { search } = await import("duck-duck-scrape");
      // Options of our own replace the browser headers that the library sends by default.
      const { COMMON_HEADERS } = await import("duck-duck-scrape/lib/util.js");
      const options = {
        signal,
        headers: COMMON_HEADERS,
        use_proxy_from_env_var: false,
        uri_modifier: (uri: string): string => uri.replace(/^https:\/\/[^/]+/, (origin) => duckduckgoUrl ?? origin),
      };
      const wanted = { offset: (page - 1) * MAX_RESULTS, ...(range && { time: `${range.from}..${range.to}` }) };
      const found = await search(query, wanted, options).catch((error: unknown) => {
        throw refusalFor(error);
      });
      return withoutMarkup(
        found.results.map(({ title, url, rawDescription }) => ({ title, url, snippet: rawDescription })),
      );
    },
  };
}

/** The library's own messages quote the query, and a changed page gives a bare TypeError. */
function refusalFor(error: unknown): unknown {
  const message = messageOf(error);
  if (message.startsWith("Failed to get the VQD")) return new Failure("blocked", "It is blocked or out of reach.");
  if (message.includes("anomaly")) return new Failure("blocked", "It blocked the request as a robot's.");
  if (error instanceof TypeError || error instanceof SyntaxError) {
    return new Failure("blocked", "Its reply held no list of results.");
  }
  return error;
}
