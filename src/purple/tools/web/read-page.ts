import { LRUCache } from "lru-cache";
import { z } from "zod";
import { defineTool, type ToolContext, type ToolResult } from "../../../core/contract/tool.js";
import { webSettings } from "../../../core/settings/web.js";
import { pageRenderer } from "../browser/render.js";
import { openMediaReaders, type Reading, readContext } from "../files/media-readers.js";
import { present, tidyView } from "../files/present.js";
import { leakGuard } from "../guards/leak-guard.js";
import type { CodeRequester, ToolMaker } from "../kit.js";
import { pagesInput, type View } from "../paging/paging.js";
import { openWebCache } from "./cache.js";
import { sendForCode } from "./code-requests.js";
import { CookieJar } from "./pages/cookies.js";
import { keyOf, type PageRequest, pageRequest, unwrapped } from "./pages/request.js";
import { ShortLinks } from "./pages/short-links.js";
import { readWeb, type WebReading } from "./reading.js";
import { openTransport } from "./transport.js";
import type { Visit } from "./visit.js";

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
  const web = webSettings(given);
  const cache = await openWebCache(web.cache);
  // A replay sends no download to a hosted parser either.
  const readers = openMediaReaders(cache.mode === "replay" ? { ...given, chunkrKey: undefined } : given, model.vision);
  const shared = { web, cache, send: openTransport(web, "guarded"), render: pageRenderer(given) };

  async function visitOf(context: ToolContext): Promise<Visit> {
    const cookies = await context.workspace.keep(CookieJar, async () => new CookieJar());
    return { ...readContext(readers, context), ...shared, cookies, guard: leakGuard(web.leakGuard, context) };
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
      const visit = await visitOf(context);
      const reading = await readAndKeep(request, view.page !== 1 || Boolean(view.find || view.pages), visit);
      const part = await reading.partFor(view, visit);
      // Code, which reads with no limit, needs whole addresses, and data that it can parse.
      const isForCode = context.maxChars === Infinity;
      const { site, redirect } = reading;
      const markdown = site && !isForCode ? links.shorten(part.markdown, site) : part.markdown;
      const moved = redirect && (site || !isForCode) ? [`Redirected to ${redirect.slice(0, 200)}`] : [];
      const remarks = [...whence, ...moved, ...reading.remarks];
      return resultOf({ ...reading, remarks }, { ...part, markdown }, view, context.maxChars);
    },
  });
  const request: CodeRequester = async (input, context) => sendForCode(input, await visitOf(context));
  return { tool, request, facts: { leak_guard: web.leakGuard, web_cache: cache.mode } };
};

async function readAndKeep(request: PageRequest, mayReuse: boolean, visit: Visit): Promise<WebReading> {
  const kept = await visit.workspace.keep(visit.web, async () => new LRUCache<string, WebReading>({ max: KEPT_PAGES }));
  const reading = (mayReuse && kept.get(keyOf(request))) || (await readWeb(request, visit));
  kept.set(keyOf(request), reading);
  return reading;
}

/** A search starts with its count of matches, so there the saved file is named last. */
function resultOf({ remarks, saved }: WebReading, part: Reading, view: View, maxChars: number): ToolResult {
  const endsWithFile = Boolean(view.find) && maxChars !== Infinity;
  const heading = (endsWithFile ? remarks : [...remarks, saved]).map((remark) => `[${remark}]\n`).join("");
  const ending = endsWithFile ? `\n[${saved}]` : "";
  const markdown = part.markdown.trim() || view.find ? part.markdown : "The page has no text.";
  const { text, images } = present({ ...part, markdown }, view, maxChars - heading.length - ending.length);
  return { text: heading + text + ending, images };
}
