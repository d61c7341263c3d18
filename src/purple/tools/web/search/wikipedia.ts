import { z } from "zod";
import type { WebSettings } from "../../../../core/settings/web.js";
import type { Send } from "../transport.js";
import { ask, looseText, mostResults, type Provider, Refusal, readJson, rests, withoutMarkup } from "./provider.js";

const replySchema = z.object({
  query: z.object({ search: z.array(z.object({ title: z.string(), snippet: looseText })) }).optional(),
});

export function wikipedia({ wikipediaUrl = "https://en.wikipedia.org", contact }: WebSettings, send: Send): Provider {
  return {
    pace: { requests: contact ? 200 : 10, seconds: 60 },
    narrow: true,
    async search(query, signal) {
      const fixed = { action: "query", list: "search", format: "json", srlimit: String(mostResults) };
      const parameters = new URLSearchParams({ ...fixed, srsearch: query });
      const found = readJson(await ask(send, `${wikipediaUrl}/w/api.php?${parameters}`, { signal }), replySchema);
      // MediaWiki reports an error, such as a query past 300 characters, with status 200.
      if (!found.query) throw new Refusal("It refused the query.", rests.query);
      const urlOf = (title: string): string => `${wikipediaUrl}/wiki/${encodeURIComponent(title.replaceAll(" ", "_"))}`;
      return withoutMarkup(found.query.search.map((result) => ({ ...result, url: urlOf(result.title) })));
    },
  };
}
