import { z } from "zod";
import { defineTool, type ToolContext, type ToolResult } from "../../../core/contract/tool.js";
import { webSettings } from "../../../core/settings/web.js";
import type { Reading } from "../files/media-readers.js";
import { present, tidyView } from "../files/present.js";
import type { ToolMaker } from "../kit.js";
import { pagesInput, type View } from "../paging/paging.js";
import { openWebCache } from "./cache.js";
import { codeRequester } from "./code/open.js";
import { keyOf, type PageRequest, pageRequest, unwrapped } from "./pages/request.js";
import { ShortLinks } from "./pages/short-links.js";
import { type WebReading, webReader } from "./reading.js";

/** How many pages a task keeps whole, so that turning or searching one does not fetch it again. */
const KEPT_PAGES = 8;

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

  async function readAndKeep(request: PageRequest, mayReuse: boolean, context: ToolContext): Promise<WebReading> {
    const kept = await context.workspace.keep(read, async () => new Map<string, WebReading>());
    const key = keyOf(request);
    const reading = (mayReuse && kept.get(key)) || (await read(request, context));
    kept.delete(key);
    kept.set(key, reading);
    for (const old of [...kept.keys()].slice(0, -KEPT_PAGES)) kept.delete(old);
    return reading;
  }

  const tool = defineTool({
    name: "read_page",
    description: "Read a URL: web page, PDF, sheet, image or YouTube video. It is also saved in the task's folder.",
    input: shortInput.extend({
      url: z.string().describe("A URL, or a link's /path as a page showed it"),
      find: z.string().optional().describe("Words to search all pages of the text for"),
      pages: pagesInput.describe('PDF pages: "71-72"'),
      date: z.string().optional().describe("YYYY-MM-DD: the Wikipedia revision or archived copy of that day"),
      video: z.boolean().optional().describe("Download the page's video, to see its frames with read_file"),
    }),
    short: { description: "Read a URL: web page, PDF, sheet, image or YouTube video.", input: shortInput },
    example: {
      question: "According to https://example.org/ferry, how many minutes does the crossing take?",
      input: { url: "https://example.org/ferry" },
      result: "# Ferry\nThe crossing takes 35 minutes.",
      answer: "35",
    },
    repeatable: true,
    restore: () =>
      "Pages that read_page saved are no longer in the folder, and their shortened links work only once they are read again.",
    async run({ page, pages, find, ...input }, context) {
      const view = tidyView({ page, pages, find });
      const links = await context.workspace.keep(ShortLinks, async () => new ShortLinks());
      const path = unwrapped(input.url);
      const resolved = /^\/(?!\/)/.test(path) ? links.resolve(path) : undefined;
      const whence =
        resolved && links.isSurprising(path, resolved) ? [`That link leads to ${resolved.slice(0, 200)}`] : [];
      const request = pageRequest({ ...input, url: resolved ?? input.url });
      const reading = await readAndKeep(request, view.page !== 1 || Boolean(view.find || view.pages), context);
      const part = await reading.partFor(view, context);
      // Code, which reads with no limit, needs whole addresses, and data that it can parse.
      const isForCode = context.maxChars === Infinity;
      const { site, redirect } = reading;
      const markdown = site && !isForCode ? links.shorten(part.markdown, site) : part.markdown;
      const moved = redirect && (site || !isForCode) ? [`Redirected to ${redirect.slice(0, 200)}`] : [];
      const remarks = [...whence, ...moved, ...reading.remarks];
      return resultOf({ ...reading, remarks }, { ...part, markdown }, view, context.maxChars);
    },
  });
  const request = codeRequester(given, settings, cache);
  return { tool, request, facts: { leak_guard: settings.leakGuard, web_cache: cache.mode } };
};

/** A search starts with its count of matches, so there the saved file is named last. */
function resultOf({ remarks, saved }: WebReading, part: Reading, view: View, maxChars: number): ToolResult {
  const endsWithFile = Boolean(view.find) && maxChars !== Infinity;
  const heading = (endsWithFile ? remarks : [...remarks, saved]).map((remark) => `[${remark}]\n`).join("");
  const ending = endsWithFile ? `\n[${saved}]` : "";
  const markdown = part.markdown.trim() || view.find ? part.markdown : "The page has no text.";
  const { text, images } = present({ ...part, markdown }, view, maxChars - heading.length - ending.length);
  return { text: heading + text + ending, images };
}
