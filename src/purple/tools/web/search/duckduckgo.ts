import { LRUCache } from "lru-cache";
import { messageOf } from "../../../../core/contract/errors.js";
import { Failure } from "../../../../core/contract/failure.js";
import { proxyFor } from "../../../../core/net/http.js";
import type { WebSettings } from "../../../../core/settings/web.js";
import { MAX_RESULTS, type Provider, type Service, withoutMarkup } from "./provider.js";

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

export function duckduckgoHtml({ ask }: Service): Provider {
  /** A later page must be asked for with the form of the one before, which holds a token (`vqd`), or we are blocked. */
  const nextForms = new LRUCache<string, Record<string, string>>({ max: 1000 });
  return {
    pace: { requests: 1, seconds: 2 },
    async search(query, context, { page = 1, range } = {}) {
      const first = { q: query, df: range && `${range.from}..${range.to}` };
      const keyOf = (number: number): string => JSON.stringify([first, number]);
      const form = page === 1 ? first : nextForms.get(keyOf(page));
      if (!form) return [];
      const reply = await ask("/html/", { form, context });
      if (reply.status >= 300) throw reply.refusal();
      const { descendants, parseHtml, textOf, withClass } = await import("../../../../documents/html/dom.js");
      const document = parseHtml(reply.text);
      const forms = descendants(document, "form").map((each) =>
        descendants(each, "input").map(({ attribs }) => attribs),
      );
      const fields = forms.find((inputs) => inputs.some(({ value }) => value === "Next")) ?? [];
      const next = Object.fromEntries(fields.flatMap(({ name, value = "" }) => (name ? [[name, value]] : [])));
      if (next.vqd) nextForms.set(keyOf(page + 1), next);
      const results = withClass(document, "web-result").flatMap((result) => {
        const [link] = withClass(result, "result__a");
        const target = targetOf(link?.attribs.href ?? "");
        const snippet = textOf(withClass(result, "result__snippet")[0]);
        const date = /\d{4}-\d\d-\d\d(?=T\d\d:)/.exec(textOf(withClass(result, "result__extras__url")[0]))?.[0];
        return target ? [{ title: textOf(link), url: target, snippet, date }] : [];
      });
      // A challenge comes with status 200 or 202, so only a page that says that it found nothing is believed.
      if (results.length > 0 || withClass(document, "no-results", "result--no-result").length > 0) return results;
      throw new Failure("blocked", "It sent a challenge in place of results.");
    },
  };
}

/** Where a result leads, without DuckDuckGo's redirect. An advertisement leads nowhere. */
function targetOf(href: string): string | undefined {
  const link = href && URL.parse(href, "https://duckduckgo.com");
  if (!link) return undefined;
  const target = link.searchParams.get("uddg") ?? link.href;
  return target.includes("duckduckgo.com/y.js") ? undefined : target;
}
