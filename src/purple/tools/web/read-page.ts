import { z } from "zod";
import { defineTool, type ToolContext } from "../../../core/contract/tool.js";
import { webSettings } from "../../../core/settings/web.js";
import type { ToolMaker } from "../kit.js";
import { paginate } from "../paging/paging.js";
import { openWebCache } from "./cache.js";
import { codeRequester } from "./code/open.js";
import { type Reading, webReader } from "./pages/reading.js";
import { keyOf, type PageRequest, pageRequest } from "./pages/request.js";

/** How many pages a task keeps whole, so that turning or searching one does not fetch it again. */
const keptPages = 8;

const shortInput = z.object({
  url: z.string(),
  page: z.coerce.number().optional(),
  find: z.string().optional().describe("Words to search for"),
  date: z.string().optional().describe("YYYY-MM-DD, for a past version"),
  history: z.boolean().optional().describe("List Wikipedia edits"),
});

export const readPage: ToolMaker = async ({ settings: given, model }) => {
  const settings = webSettings(given);
  const cache = await openWebCache(settings.cache);
  const read = webReader(given, settings, cache, model.vision);

  async function readAndKeep(request: PageRequest, goesOn: boolean, context: ToolContext): Promise<Reading> {
    const kept = await context.workspace.keep(read, async () => new Map<string, Reading>());
    const key = keyOf(request);
    const reading = (goesOn && kept.get(key)) || (await read(request, context));
    kept.delete(key);
    kept.set(key, reading);
    for (const old of [...kept.keys()].slice(0, -keptPages)) kept.delete(old);
    return reading;
  }

  const tool = defineTool({
    name: "read_page",
    description: "Read a URL: web page, PDF, sheet, image or YouTube video. It is also saved in the task's folder.",
    input: shortInput.extend({
      video: z.boolean().optional().describe("Download the page's video, to see its frames with read_file"),
    }),
    short: { description: "Read a URL: web page, PDF, sheet, image or YouTube video.", input: shortInput },
    example: {
      question: "According to https://example.org/ferry, how many minutes does the crossing take?",
      input: { url: "https://example.org/ferry" },
      result: "# Ferry\nThe crossing takes 35 minutes.",
      answer: "35",
    },
    async run({ page = 1, find, ...input }, context) {
      const goesOn = page > 1 || Boolean(find);
      const { remarks, markdown, images } = await readAndKeep(pageRequest(input), goesOn, context);
      const heading = remarks.map((remark) => `[${remark}]\n`).join("");
      const body = markdown.trim() ? markdown : "The page has no text.";
      const text = heading + paginate(body, { page, find, maxChars: context.maxChars - heading.length });
      return { text, images: page > 1 ? undefined : images };
    },
  });
  const request = codeRequester(given, settings, cache);
  return { tool, request, facts: { leak_guard: settings.leakGuard, web_cache: cache.mode } };
};
