import { z } from "zod";
import type { Send } from "../transport.js";
import { ask, looseText, type Provider, Refusal, readJson, rests } from "./provider.js";

const replySchema = z.object({
  results: z.array(z.object({ title: looseText, url: looseText, content: looseText })),
  unresponsive_engines: z.array(z.unknown()).default([]),
});

export function searxng(url: string, send: Send): Provider {
  return {
    pace: { requests: 10, seconds: 1 },
    async search(query, signal) {
      const reply = await ask(send, `${url}/search?${new URLSearchParams({ q: query, format: "json" })}`, { signal });
      if (reply.status === 403) {
        throw new Refusal("It refused JSON (HTTP 403). Add json to search.formats in its settings.yml.", rests.block);
      }
      const { results, unresponsive_engines } = readJson(reply, replySchema);
      // SearXNG rests its own engines, and the next query may well find another one awake.
      if (results.length === 0 && unresponsive_engines.length > 0) {
        throw new Refusal("It found nothing, and some of its engines did not answer.", rests.query);
      }
      return results.map(({ content, ...result }) => ({ ...result, snippet: content }));
    },
  };
}
