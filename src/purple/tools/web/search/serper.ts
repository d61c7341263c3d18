import { z } from "zod";
import type { KeyedService } from "../../../../core/settings/web.js";
import type { Send } from "../transport.js";
import {
  ask,
  boxResult,
  jsonRequest,
  looseText,
  MAX_RESULTS,
  outOfCredit,
  type Provider,
  readJson,
} from "./provider.js";
import { googleRange } from "./query.js";

const hitSchema = z.object({ title: looseText, link: looseText, snippet: looseText, date: looseText });
const attributesSchema = z.record(z.string(), z.unknown()).default({});

const replySchema = z.object({
  organic: z.array(hitSchema.extend({ attributes: attributesSchema.catch({}) })),
  answerBox: hitSchema
    .extend({ answer: looseText, list: z.array(z.string()).catch([]) })
    .optional()
    .catch(undefined),
  knowledgeGraph: z
    .object({
      title: looseText,
      type: looseText,
      description: looseText,
      descriptionLink: looseText,
      website: looseText,
      attributes: attributesSchema,
    })
    .optional()
    .catch(undefined),
});

export function serper({ url, key }: KeyedService, send: Send): Provider {
  return {
    pace: { requests: 5, seconds: 1 },
    async search(query, context, { page = 1, range } = {}) {
      const body = { q: query, num: MAX_RESULTS, page: page > 1 ? page : undefined, tbs: googleRange(range) };
      const reply = await ask(send, `${url}/search`, jsonRequest(body, { "x-api-key": key }, context));
      if (reply.status === 400 && /credit/i.test(reply.text)) throw outOfCredit(reply.status);
      const { organic, answerBox: answer, knowledgeGraph: graph } = readJson(reply, replySchema, "SERPER_API_KEY");
      const facts = (attributes: Record<string, unknown>): string[] =>
        Object.entries(attributes).map(([name, value]) => `${name}: ${value}`);
      return [
        ...(answer
          ? boxResult("Answer box", answer.title, answer.link, [
              answer.answer,
              answer.snippet,
              ...answer.list,
              answer.date,
            ])
          : []),
        ...(graph
          ? boxResult("Infobox", graph.title, graph.descriptionLink || graph.website, [
              graph.type,
              graph.description,
              ...facts(graph.attributes),
            ])
          : []),
        ...organic.map(({ title, link, snippet, date, attributes }) => ({
          title,
          url: link,
          snippet: [snippet, ...facts(attributes)].join(" · "),
          date: date || undefined,
        })),
      ];
    },
  };
}
