import { z } from "zod";
import type { KeyedService } from "../../../../core/settings/web.js";
import type { Send } from "../transport.js";
import { ask, jsonRequest, looseText, mostResults, outOfCredit, type Provider, readJson } from "./provider.js";

const replySchema = z.object({ results: z.array(z.object({ title: looseText, url: looseText, content: looseText })) });

export function tavily({ url, key }: KeyedService, send: Send): Provider {
  return {
    pace: { requests: 5, seconds: 3 },
    async search(query, signal) {
      const request = jsonRequest({ query, max_results: mostResults }, { authorization: `Bearer ${key}` }, signal);
      const reply = await ask(send, `${url}/search`, request);
      if (reply.status === 432 || reply.status === 433) throw outOfCredit(reply.status);
      const { results } = readJson(reply, replySchema, "TAVILY_API_KEY");
      return results.map(({ content, ...result }) => ({ ...result, snippet: content }));
    },
  };
}
