import { z } from "zod";
import type { KeyedService } from "../../../../core/settings/web.js";
import type { Send } from "../transport.js";
import { ask, jsonRequest, looseText, mostResults, outOfCredit, type Provider, readJson } from "./provider.js";

const replySchema = z.object({
  organic: z.array(z.object({ title: looseText, link: looseText, snippet: looseText, date: looseText })),
});

export function serper({ url, key }: KeyedService, send: Send): Provider {
  return {
    pace: { requests: 5, seconds: 1 },
    async search(query, signal) {
      const request = jsonRequest({ q: query, num: mostResults }, { "x-api-key": key }, signal);
      const reply = await ask(send, `${url}/search`, request);
      if (reply.status === 400 && /credit/i.test(reply.text)) throw outOfCredit(reply.status);
      return readJson(reply, replySchema, "SERPER_API_KEY").organic.map(({ title, link, snippet, date }) => ({
        title,
        url: link,
        snippet: date ? `${date}: ${snippet}` : snippet,
      }));
    },
  };
}
