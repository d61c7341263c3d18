import { z } from "zod";
import { Failure } from "../../../../core/contract/failure.js";
import { boxResult, looseText, MAX_RESULTS, type ProviderMaker, withoutMarkup } from "./provider.js";

const hitSchema = z.object({ title: looseText, url: looseText, description: looseText });
const resultSchema = hitSchema.extend({
  age: looseText,
  page_age: looseText,
  extra_snippets: z.array(z.string()).catch([]),
});
const factSchema = z.array(looseText).transform((pair) => pair.join(": "));
const infoboxSchema = hitSchema.extend({ long_desc: looseText, attributes: z.array(factSchema).catch([]) });

const replySchema = z.object({
  web: z.object({ results: z.array(resultSchema) }).nullish(),
  infobox: z.object({ results: z.array(infoboxSchema) }).catch({ results: [] }),
});

export const brave: ProviderMaker = ({ key, ask }) => ({
  // The smallest plan allows one request a second.
  pace: { requests: 1, seconds: 1.1 },
  async search(query, context, { page = 1, range } = {}) {
    const freshness = range && `${range.from}to${range.to}`;
    const parameters = { q: query, count: MAX_RESULTS, offset: page - 1, extra_snippets: "true", freshness };
    const headers = { accept: "application/json", "x-subscription-token": key };
    const reply = await ask("/res/v1/web/search", { parameters, headers, context });
    if (reply.status === 422 && reply.text.includes("SUBSCRIPTION_TOKEN_INVALID")) {
      throw new Failure("fatal", "It refused BRAVE_API_KEY (HTTP 422).");
    }
    const { web, infobox } = reply.read(replySchema);
    const boxes = infobox.results.flatMap((box) =>
      boxResult("Infobox", box.title, box.url, [box.description, box.long_desc, ...box.attributes]),
    );
    const results = (web?.results ?? []).map((result) => ({
      title: result.title,
      url: result.url,
      snippet: [result.description, ...result.extra_snippets].join(" … "),
      date: result.page_age.slice(0, 10) || result.age || undefined,
    }));
    return withoutMarkup([...boxes, ...results]);
  },
});
