import { compact, partition } from "es-toolkit";
import { z } from "zod";
import { GaiaError } from "../../../core/contract/errors.js";
import { defineTool, type ToolContext, type WorkedExample } from "../../../core/contract/tool.js";
import { webSettings } from "../../../core/settings/web.js";
import { clipped, singleSpaced } from "../../../core/text/shorten.js";
import { leakGuard } from "../guards/leak-guard.js";
import type { ToolMaker } from "../kit.js";
import { openWebCache, SearchBlocked } from "./cache.js";
import { parseDay } from "./pages/request.js";
import { type Found, foundSchema, SIMPLIFY, searchChain } from "./search/chain.js";
import { MAX_RESULTS, type SearchOptions, type SearchResult } from "./search/provider.js";
import { providersOf } from "./search/providers.js";

const DEFAULT_RESULTS = 5;
const MAX_QUERY_CHARS = 2000;
const MAX_PAGE = 10;
const MAX_SNIPPET_CHARS = 500;
const MAX_BOX_CHARS = 1200;
/** Providers want both ends of a range. */
const OPEN_RANGE = { from: "1900-01-01", to: "2099-12-31" };

const shortInput = z.object({ query: z.string(), max_results: z.coerce.number().optional() });

type Wanted = SearchOptions & { page: number; size: number };

interface ResultPage extends Found {
  /** How many results come before these. */
  offset: number;
  withheld: number;
}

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

  async function ask(query: string, options: SearchOptions, context: ToolContext): Promise<Found> {
    const load = async () => ({ ...(await search(query, context, options)), bytes: new Uint8Array() });
    try {
      return await cache.through({ key: keyOf(query, options), schema: foundSchema, load }, context);
    } catch (error) {
      if (error instanceof SearchBlocked) context.emit({ type: "note", kind: "search_blocked", text: error.message });
      throw error;
    }
  }

  /** A provider's page may fill several of the model's. The task keeps those it has, so that none is paid for twice. */
  async function resultPage(query: string, { page, size, range }: Wanted, context: ToolContext): Promise<ResultPage> {
    const kept = await context.workspace.keep(search, async () => new Map<string, Found>());
    const guard = leakGuard(settings.leakGuard, context);
    const seen = new Set<string>();
    for (let own = 1, wanted = page, offset = 0; ; own++) {
      const key = keyOf(query, { page: own, range });
      const found = (page > 1 && kept.get(key)) || (await ask(query, { page: own, range }, context));
      kept.set(key, found);
      const fresh = found.results.filter((result) =>
        result.box ? page === 1 : !seen.has(result.url) && isWithin(result, found, range),
      );
      const honest = fresh.filter(({ url, title, snippet }) => !guard.withholds(url, `${title}\n${snippet}`));
      const [hits, boxes] = partition(honest, ({ box }) => !box);
      const start = (wanted - 1) * size;
      if (start < hits.length || wanted === 1 || hits.length === 0) {
        const results = [...boxes, ...hits.slice(start, start + size)];
        return { ...found, results, offset: offset + start, withheld: fresh.length - honest.length };
      }
      for (const { url } of fresh) seen.add(url);
      wanted -= Math.ceil(hits.length / size);
      offset += hits.length;
    }
  }

  const tool = defineTool({
    name: "web_search",
    description: "Search the web. Gives titles, URLs, dates and snippets, and any answer box or infobox.",
    input: shortInput.extend({
      page: z.coerce.number().optional().describe("2 for the next results"),
      date_from: z.string().optional().describe("Published on or after YYYY-MM-DD"),
      date_to: z.string().optional().describe("Published on or before"),
    }),
    short: { description: "Search the web. Gives titles, URLs and snippets.", input: shortInput },
    example,
    repeatable: true,
    async run({ query, max_results, date_from, date_to, ...input }, context) {
      const page = Math.max(Math.floor(input.page || 1), 1);
      if (page > MAX_PAGE) throw new GaiaError(`A search has at most ${MAX_PAGE} pages. Try other words.`);
      const size = max_results && max_results >= 1 ? Math.min(Math.floor(max_results), MAX_RESULTS) : DEFAULT_RESULTS;
      const found = await resultPage(cleanQuery(query), { page, size, range: rangeOf(date_from, date_to) }, context);
      const first = found.offset + 1 - found.results.filter(({ box }) => box).length;
      const entries = found.results.map((result, at) => entryText(result, first + at));
      return listing(remarksOn(found, page), entries, context.maxChars);
    },
  });
  const hosted = settings.hosted && { hosted_search: settings.hosted.provider };
  return {
    tool,
    facts: { search: settings.chain.join(","), ...hosted, leak_guard: settings.leakGuard, web_cache: cache.mode },
  };
};

function cleanQuery(text: string): string {
  const query = singleSpaced(text.toWellFormed());
  if (!query) throw new GaiaError("The query is empty. Give a few keywords.");
  if (query.length > MAX_QUERY_CHARS) throw new GaiaError("The query is too long. Give a few keywords.");
  return query;
}

function rangeOf(first = "", last = ""): SearchOptions["range"] {
  const [from, to] = [parseDay(first, "start"), parseDay(last)];
  if (from && to && from > to) throw new GaiaError(`date_from (${from}) is after date_to (${to}).`);
  return from || to ? { from: from ?? OPEN_RANGE.from, to: to ?? OPEN_RANGE.to } : undefined;
}

function keyOf(query: string, { page = 1, range }: SearchOptions): string {
  const options = [page > 1 && `page ${page}`, range && `${range.from} to ${range.to}`].filter(Boolean);
  return `search${options.length > 0 ? `(${options.join(", ")})` : ""} ${query}`;
}

/** Where the provider took no range, the results' own dates are all there is to go by. */
function isWithin({ date = "" }: SearchResult, { ignoredDates }: Found, range: SearchOptions["range"]): boolean {
  return !ignoredDates || !range || !/^\d{4}-\d\d-\d\d$/.test(date) || (range.from <= date && date <= range.to);
}

function remarksOn(found: ResultPage, page: number): string[] {
  const { provider, degraded, refusal, ignoredDates, withheld, results } = found;
  const cause = refusal ? "The query was refused" : "Web search is blocked just now";
  return compact([
    degraded && `${cause}, so these results are from ${provider} alone.`,
    refusal && (degraded || results.length === 0) && `${refusal} ${SIMPLIFY}`,
    ignoredDates && `${provider} cannot search by date, so a result without a date may be outside the range.`,
    withheld > 0 && `Withheld as possible copies of the benchmark's answers: ${withheld} of the results.`,
    results.length === 0 &&
      `No ${withheld > 0 ? "other " : page > 1 ? "further " : ""}results. Try fewer or other words.`,
  ]);
}

function entryText({ title, url, snippet, date, box }: SearchResult, number: number): string {
  const name = clipped(title, MAX_SNIPPET_CHARS);
  const heading = box ? `${box}: ${name}`.trim() : `${number}. ${name}`;
  const text = clipped(snippet, box ? MAX_BOX_CHARS : MAX_SNIPPET_CHARS);
  return [heading, url, date ? `${date}: ${text}` : text].filter(Boolean).join("\n").trim();
}

/** Whole entries only, since half a URL is worse than none. */
function listing(remarks: readonly string[], entries: readonly string[], maxChars: number): string {
  for (let shown = entries.length; ; shown--) {
    const rest =
      shown < entries.length ? [`[${entries.length - shown} more do not fit. Use max_results=${shown} and page.]`] : [];
    const text = [...remarks, ...entries.slice(0, shown), ...rest].join("\n\n");
    if (text.length <= maxChars || shown <= 1) return text;
  }
}
