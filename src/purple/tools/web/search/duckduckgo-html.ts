import { LRUCache } from "lru-cache";
import { Failure } from "../../../../core/contract/failure.js";
import { type Provider, parametersOf, refusalOf, type Service } from "./provider.js";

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
      const headers = { "content-type": "application/x-www-form-urlencoded;charset=UTF-8" };
      const reply = await ask("/html/", { headers, body: parametersOf(form), context });
      if (reply.status >= 300) throw refusalOf(reply);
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
