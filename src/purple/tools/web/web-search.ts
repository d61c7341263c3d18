import { z } from "zod";
import { GaiaError } from "../../../core/contract/errors.js";
import { defineTool, type ToolContext, type WorkedExample } from "../../../core/contract/tool.js";
import { webSettings } from "../../../core/settings/web.js";
import type { ToolMaker } from "../kit.js";
import { openWebCache, SearchBlocked } from "./cache.js";
import { leakGuard } from "./leak-guard.js";
import { type Found, foundSchema, searchChain } from "./search/chain.js";
import { mostResults, type SearchResult } from "./search/provider.js";
import { providersOf } from "./search/providers.js";

const usualResults = 5;
const longestQuery = 2000;
const longestSnippet = 500;

const example: WorkedExample[] = [
  {
    question: "In which year did the Orvane Tramway open?",
    input: { query: "Orvane Tramway opening year" },
    result: "1. Orvane Tramway\nhttps://example.org/orvane\nBegun in 1902, the line opened on 9 June 1907.",
    answer: "1907",
  },
  {
    question: "What is the depth of Lake Orrin?",
    input: { query: "Lake Orrin depth" },
    result: "1. Lake Orrin\nhttps://example.org/orrin\nIt is 6 km long and 84 m deep.",
    answer: "84",
  },
  {
    question: "How many more rooms than towers does Castle Imber have?",
    input: { query: "Castle Imber rooms towers" },
    result: "1. Castle Imber\nhttps://example.org/imber\nIt has 17 towers and 213 rooms.",
    next: { tool: "python_calculator", input: { expression: "213 - 17" }, result: "196" },
    answer: "196",
  },
  {
    question: "Which architect designed the Halden Gate?",
    input: { query: "Halden Gate architect" },
    result: "1. Halden Gate\nhttps://example.org/gate\nA stone arch designed by Piet Marrow, restored by Una Bell.",
    answer: "Piet Marrow",
  },
];

export const webSearch: ToolMaker = async ({ settings: given }) => {
  const settings = webSettings(given);
  const cache = await openWebCache(settings.cache);
  const search = searchChain(providersOf(settings));

  async function find(query: string, context: ToolContext): Promise<Found> {
    const load = async () => ({ meta: await search(query, context), bytes: new Uint8Array() });
    try {
      return (await cache.through({ key: `search ${query}`, schema: foundSchema, load }, context)).meta;
    } catch (error) {
      if (error instanceof SearchBlocked) context.emit({ type: "note", kind: "search_blocked", text: error.message });
      throw error;
    }
  }

  const tool = defineTool({
    name: "web_search",
    description: "Search the web. Gives titles, URLs and snippets.",
    input: z.object({ query: z.string(), max_results: z.coerce.number().optional() }),
    example,
    async run({ query, max_results }, context) {
      const { results, provider, degraded } = await find(cleanQuery(query), context);
      const guard = leakGuard(settings.leakGuard, context);
      const honest = results.filter(({ url, title, snippet }) => !guard.withholds(url, `${title}\n${snippet}`));
      const withheld = results.length - honest.length;
      const remarks = [
        degraded && `Web search is blocked just now, so these results are from ${provider} alone.`,
        withheld > 0 && `Withheld as possible copies of the benchmark's answers: ${withheld} of the results.`,
        honest.length === 0 && `No ${withheld > 0 ? "other " : ""}results. Try fewer or other words.`,
      ].filter((remark) => remark !== false);
      const wanted = max_results && max_results >= 1 ? Math.min(max_results, mostResults) : usualResults;
      return fitting(remarks, honest.slice(0, wanted).map(entry), context.maxChars);
    },
  });
  return { tool, facts: { search: settings.chain.join(","), leak_guard: settings.leakGuard, web_cache: cache.mode } };
};

function cleanQuery(text: string): string {
  const query = text.toWellFormed().replace(/\s+/g, " ").trim();
  if (!query) throw new GaiaError("The query is empty. Give a few keywords.");
  if (query.length > longestQuery) throw new GaiaError("The query is too long. Give a few keywords.");
  return query;
}

function entry({ title, url, snippet }: SearchResult, position: number): string {
  const cut = (text: string): string =>
    text.length > longestSnippet ? `${text.slice(0, longestSnippet).toWellFormed()}…` : text;
  return `${position + 1}. ${cut(title)}\n${url}\n${cut(snippet)}`.trim();
}

/** Whole entries only, since half a URL is worse than none. */
function fitting(remarks: readonly string[], entries: string[], maxChars: number): string {
  const text = [...remarks, ...entries].join("\n\n");
  return text.length <= maxChars || entries.length <= 1 ? text : fitting(remarks, entries.slice(0, -1), maxChars);
}
