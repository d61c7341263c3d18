import { z } from "zod";
import type { KeyedService } from "../../../../core/settings/web.js";
import type { Send } from "../transport.js";
import { ask, looseText, mostResults, type Provider, Refusal, readJson, rests, withoutMarkup } from "./provider.js";

const replySchema = z.object({
  web: z.object({ results: z.array(z.object({ title: looseText, url: looseText, description: looseText })) }).nullish(),
});

export function brave({ url, key }: KeyedService, send: Send): Provider {
  return {
    // The smallest plan allows one request a second.
    pace: { requests: 1, seconds: 1.1 },
    async search(query, signal) {
      const parameters = new URLSearchParams({ q: query, count: String(mostResults) });
      const headers = { accept: "application/json", "x-subscription-token": key };
      const reply = await ask(send, `${url}/res/v1/web/search?${parameters}`, { headers, signal });
      if (reply.status === 422 && reply.text.includes("SUBSCRIPTION_TOKEN_INVALID")) {
        throw new Refusal("It refused BRAVE_API_KEY (HTTP 422).", rests.account);
      }
      const results = readJson(reply, replySchema, "BRAVE_API_KEY").web?.results ?? [];
      return withoutMarkup(results.map(({ description, ...result }) => ({ ...result, snippet: description })));
    },
  };
}
