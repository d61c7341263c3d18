import type { Send } from "../transport.js";
import { ask, type Provider, Refusal, refusalOf, rests } from "./provider.js";

export function duckduckgoHtml(url: string, send: Send): Provider {
  return {
    pace: { requests: 1, seconds: 2 },
    async search(query, signal) {
      const reply = await ask(send, `${url}/html/`, { body: new URLSearchParams({ q: query }), signal });
      if (reply.status >= 300) throw refusalOf(reply);
      const { document } = (await import("linkedom")).parseHTML(reply.text);
      const results = [...document.querySelectorAll(".web-result")].flatMap((result) => {
        const link = result.querySelector("a.result__a");
        const target = targetOf(link?.getAttribute("href") ?? "");
        const snippet = result.querySelector(".result__snippet")?.textContent ?? "";
        return target ? [{ title: link?.textContent ?? "", url: target, snippet }] : [];
      });
      // A challenge comes with status 200 or 202, so only a page that says that it found nothing is believed.
      if (results.length > 0 || document.querySelector(".no-results, .result--no-result")) return results;
      throw new Refusal("It sent a challenge in place of results.", rests.block);
    },
  };
}

/** Where a result leads, without DuckDuckGo's redirect. An advertisement leads nowhere. */
function targetOf(href: string): string | undefined {
  const base = "https://duckduckgo.com";
  if (!href || !URL.canParse(href, base)) return undefined;
  const link = new URL(href, base);
  const target = link.searchParams.get("uddg") ?? link.href;
  return target.includes("duckduckgo.com/y.js") ? undefined : target;
}
