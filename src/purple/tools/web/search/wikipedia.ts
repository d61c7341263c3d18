import { z } from "zod";
import { UNPACED } from "../transport.js";
import { looseText, MAX_RESULTS, type ProviderMaker, queryRefusal, withoutMarkup } from "./provider.js";

const replySchema = z.object({
  query: z.object({ search: z.array(z.object({ title: z.string(), snippet: looseText })) }).optional(),
  error: z.object({ info: looseText }).optional(),
});

export const wikipedia: ProviderMaker = ({ url, ask }) => ({
  // The transport paces it, together with its pages.
  pace: UNPACED,
  narrow: true,
  ignoresDates: true,
  async search(query, context, { page = 1 } = {}) {
    const fixed = { action: "query", list: "search", format: "json", srlimit: MAX_RESULTS };
    const parameters = { ...fixed, srsearch: query, sroffset: (page - 1) * MAX_RESULTS };
    const found = (await ask("/w/api.php", { parameters, context })).read(replySchema);
    // MediaWiki reports an error, such as a query past 300 characters, with status 200.
    if (!found.query) throw queryRefusal(found.error?.info ? ` (${found.error.info})` : "");
    const urlOf = (title: string): string => `${url}/wiki/${encodeURIComponent(title.replaceAll(" ", "_"))}`;
    return withoutMarkup(found.query.search.map((result) => ({ ...result, url: urlOf(result.title) })));
  },
});
