import { z } from "zod";
import { looseDate, looseText, MAX_RESULTS, outOfCredit, type ProviderMaker } from "./provider.js";

const MAX_LIST = 20;

const replySchema = z.object({
  results: z.array(z.object({ title: looseText, url: looseText, content: looseText, published_date: looseDate })),
});

export const tavily: ProviderMaker = ({ key, ask }) => ({
  pace: { requests: 5, seconds: 3 },
  async search(query, context, { page = 1, range } = {}) {
    // It has no pages, so a further one is the end of a longer list.
    if (page * MAX_RESULTS > MAX_LIST) return [];
    const json = { query, max_results: page * MAX_RESULTS, start_date: range?.from, end_date: range?.to };
    const reply = await ask("/search", { json, headers: { authorization: `Bearer ${key}` }, context });
    if (reply.status === 432 || reply.status === 433) throw outOfCredit(reply.status);
    const hits = reply.read(replySchema).results.slice((page - 1) * MAX_RESULTS);
    return hits.map(({ content, published_date, ...hit }) => ({ ...hit, snippet: content, date: published_date }));
  },
});
