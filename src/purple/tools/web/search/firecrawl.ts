import { z } from "zod";
import type { AttemptContext } from "../../../../core/contract/attempt.js";
import { googleRange, looseText, MAX_RESULTS, type ProviderMaker, type Service } from "./provider.js";

const searchSchema = z.object({
  data: z.object({ web: z.array(z.object({ title: looseText, url: looseText, description: looseText })).nullish() }),
});

const scrapedSchema = z.object({
  markdown: z.string(),
  /** `url` is where its redirects ended, and `statusCode` is the site's own. */
  metadata: z.object({ url: z.url().nullish(), statusCode: z.number().nullish() }).nullish(),
});
type Scraped = z.infer<typeof scrapedSchema>;

export const firecrawl: ProviderMaker = ({ key, ask }) => ({
  pace: { requests: 2, seconds: 1 },
  async search(query, context, { page = 1, range } = {}) {
    // It has no pages, so a further one is the end of a longer list.
    const json = { query, limit: page * MAX_RESULTS, tbs: googleRange(range) };
    const reply = await ask("/v2/search", { json, headers: { authorization: `Bearer ${key}` }, context });
    const hits = reply.read(searchSchema).data.web ?? [];
    return hits.slice((page - 1) * MAX_RESULTS).map(({ description, ...hit }) => ({ ...hit, snippet: description }));
  },
});

export async function scrape({ key, ask }: Service, page: string, context: AttemptContext): Promise<Scraped> {
  const request = { json: { url: page, formats: ["markdown"] }, headers: { authorization: `Bearer ${key}` }, context };
  return (await ask("/v2/scrape", request)).read(z.object({ data: scrapedSchema })).data;
}
