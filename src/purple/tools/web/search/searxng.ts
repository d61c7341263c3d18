import { z } from "zod";
import { Failure } from "../../../../core/contract/failure.js";
import { boxResult, looseDate, looseText, type ProviderMaker } from "./provider.js";

/** Older servers give an answer as a bare string. */
const answerSchema = z.union([
  z.string().transform((answer) => ({ answer, url: "" })),
  z.object({ answer: looseText, url: looseText }),
]);
const factSchema = z
  .object({ label: looseText, value: z.union([z.string(), z.number()]).catch("") })
  .transform(({ label, value }) => (value === "" ? "" : `${label}: ${value}`));
const infoboxSchema = z.object({
  infobox: looseText,
  id: looseText,
  content: looseText,
  attributes: z.array(factSchema).catch([]),
});

const resultSchema = z
  .object({ title: looseText, url: looseText, content: looseText, publishedDate: looseDate.catch(undefined) })
  .transform(({ content, publishedDate, ...hit }) => ({ ...hit, snippet: content, date: publishedDate?.slice(0, 10) }));

const replySchema = z.object({
  results: z.array(resultSchema),
  answers: z.array(answerSchema).catch([]),
  infoboxes: z.array(infoboxSchema).catch([]),
  unresponsive_engines: z.array(z.unknown()).default([]),
});

export const searxng: ProviderMaker = ({ ask }) => ({
  pace: { requests: 10, seconds: 1 },
  ignoresDates: true,
  async search(query, context, { page = 1 } = {}) {
    const reply = await ask("/search", { parameters: { q: query, format: "json", pageno: page > 1 && page }, context });
    if (reply.status === 403) {
      throw new Failure("blocked", "It refused JSON (HTTP 403). Add json to search.formats in its settings.yml.");
    }
    const { results, answers, infoboxes, unresponsive_engines } = reply.read(replySchema);
    const boxes = [
      ...answers.flatMap(({ answer, url }) => boxResult("Answer box", "", url, [answer])),
      ...infoboxes.flatMap((box) => boxResult("Infobox", box.infobox, box.id, [box.content, ...box.attributes])),
    ];
    // SearXNG suspends its own engines. Only a query that is sure to have results shows whether any still answers.
    if (results.length + boxes.length === 0 && unresponsive_engines.length > 0) {
      const usual = await ask("/search?q=encyclopedia&format=json", { context });
      if (usual.read(replySchema).results.length === 0)
        throw new Failure("busy", "It finds nothing, and its engines do not answer.");
    }
    return [...boxes, ...results];
  },
});
