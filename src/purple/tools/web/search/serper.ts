import { z } from "zod";
import { boxResult, googleRange, looseText, MAX_RESULTS, outOfCredit, type ProviderMaker } from "./provider.js";

const hitSchema = z.object({ title: looseText, link: looseText, snippet: looseText, date: looseText });
const factsSchema = z
  .record(z.string(), z.unknown())
  .transform((facts) => Object.entries(facts).map(([name, value]) => `${name}: ${value}`))
  .default([]);
const answerSchema = hitSchema
  .extend({ answer: looseText, list: z.array(z.string()).catch([]) })
  .transform((box) => boxResult("Answer box", box.title, box.link, [box.answer, box.snippet, ...box.list, box.date]));
const graphSchema = z
  .object({
    title: looseText,
    type: looseText,
    description: looseText,
    descriptionLink: looseText,
    website: looseText,
    attributes: factsSchema,
  })
  .transform(({ title, type, description, descriptionLink, website, attributes }) =>
    boxResult("Infobox", title, descriptionLink || website, [type, description, ...attributes]),
  );

const resultSchema = hitSchema.extend({ attributes: factsSchema.catch([]) }).transform((hit) => {
  const snippet = [hit.snippet, ...hit.attributes].join(" · ");
  return { title: hit.title, url: hit.link, snippet, date: hit.date || undefined };
});

const replySchema = z.object({
  organic: z.array(resultSchema),
  answerBox: answerSchema.catch([]),
  knowledgeGraph: graphSchema.catch([]),
});

export const serper: ProviderMaker = ({ key, ask }) => ({
  pace: { requests: 5, seconds: 1 },
  async search(query, context, { page = 1, range } = {}) {
    const json = { q: query, num: MAX_RESULTS, page: page > 1 ? page : undefined, tbs: googleRange(range) };
    const reply = await ask("/search", { json, headers: { "x-api-key": key }, context });
    if (reply.status === 400 && /credit/i.test(reply.text)) throw outOfCredit(reply.status);
    const { organic, answerBox, knowledgeGraph } = reply.read(replySchema);
    return [...answerBox, ...knowledgeGraph, ...organic];
  },
});
