import { z } from "zod";
import type { AttemptContext } from "../../../../core/contract/attempt.js";
import type { KeyedService } from "../../../../core/settings/web.js";
import type { Send } from "../transport.js";
import { ask, looseText, MAX_RESULTS, type Provider, readJson } from "./provider.js";
import { googleRange } from "./query.js";

const searchSchema = z.object({
  data: z.object({ web: z.array(z.object({ title: looseText, url: looseText, description: looseText })).nullish() }),
});

const scrapeSchema = z.object({
  data: z.object({
    markdown: z.string(),
    metadata: z.object({ url: z.url().nullish(), statusCode: z.number().nullish() }).nullish(),
  }),
});

export function firecrawl({ url, key }: KeyedService, send: Send): Provider {
  return {
    pace: { requests: 2, seconds: 1 },
    async search(query, context, { page = 1, range } = {}) {
      // It has no pages, so a further one is the end of a longer list.
      const json = { query, limit: page * MAX_RESULTS, tbs: googleRange(range) };
      const request = { json, headers: { authorization: `Bearer ${key}` }, context };
      const { data } = readJson(await ask(send, `${url}/v2/search`, request), searchSchema, "FIRECRAWL_API_KEY");
      return (data.web ?? [])
        .slice((page - 1) * MAX_RESULTS)
        .map(({ description, ...result }) => ({ ...result, snippet: description }));
    },
  };
}

/** A page as Firecrawl's browser saw it. `url` is where its redirects ended, and `status` is the site's own. */
export async function scrape(
  { url, key }: KeyedService,
  send: Send,
  page: string,
  context: AttemptContext,
): Promise<{ url: string; status: number; markdown: string }> {
  const request = { json: { url: page, formats: ["markdown"] }, headers: { authorization: `Bearer ${key}` }, context };
  const { data } = readJson(await ask(send, `${url}/v2/scrape`, request), scrapeSchema, "FIRECRAWL_API_KEY");
  return { url: data.metadata?.url ?? page, status: data.metadata?.statusCode ?? 200, markdown: data.markdown };
}
