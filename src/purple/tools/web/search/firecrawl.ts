import { z } from "zod";
import type { AttemptContext } from "../../../../core/contract/attempt.js";
import { googleRange, looseText, MAX_RESULTS, type Provider, readJson, type Service } from "./provider.js";

const searchSchema = z.object({
  data: z.object({ web: z.array(z.object({ title: looseText, url: looseText, description: looseText })).nullish() }),
});

const scrapedSchema = z.object({
  markdown: z.string(),
  /** `url` is where its redirects ended, and `statusCode` is the site's own. */
  metadata: z.object({ url: z.url().nullish(), statusCode: z.number().nullish() }).nullish(),
});
type Scraped = z.infer<typeof scrapedSchema>;

export function firecrawl({ key, ask }: Service): Provider {
  return {
    pace: { requests: 2, seconds: 1 },
    async search(query, context, { page = 1, range } = {}) {
      // It has no pages, so a further one is the end of a longer list.
      const json = { query, limit: page * MAX_RESULTS, tbs: googleRange(range) };
      const request = { json, headers: { authorization: `Bearer ${key}` }, context };
      const { data } = readJson(await ask("/v2/search", request), searchSchema, "FIRECRAWL_API_KEY");
      return (data.web ?? [])
        .slice((page - 1) * MAX_RESULTS)
        .map(({ description, ...result }) => ({ ...result, snippet: description }));
    },
  };
}

/** A page as Firecrawl's browser saw it. */
export async function scrape({ key, ask }: Service, page: string, context: AttemptContext): Promise<Scraped> {
  const request = { json: { url: page, formats: ["markdown"] }, headers: { authorization: `Bearer ${key}` }, context };
  return readJson(await ask("/v2/scrape", request), z.object({ data: scrapedSchema }), "FIRECRAWL_API_KEY").data;
}
