import { compact } from "es-toolkit";
import type { AttemptContext } from "../../../../core/contract/attempt.js";
import { Failure, isTrouble, kindOf } from "../../../../core/contract/failure.js";
import { adapters } from "../../../../core/model/adapters/index.js";
import { connectEndpoint } from "../../../../core/model/connect.js";
import type { Paid } from "../../../../core/model/endpoint/billing.js";
import type { Wire } from "../../../../core/model/endpoint/endpoint.js";
import type { EndpointModel } from "../../../../core/model/endpoint-model.js";
import { geminiWire } from "../../../../core/model/gemini.js";
import type { HostedSearch } from "../../../../core/settings/web.js";
import { type Json, recordOf, recordsOf, stringOf } from "../../../../core/text/json.js";
import { type Send, UNPACED } from "../transport.js";
import { type Provider, queryRefusal, type SearchResult } from "./provider.js";

// A model provider's own search. What its model writes is thrown away: a summary could carry a leaked answer past the
// guard in other words. Only links, and text that the provider itself quotes from them, are passed on.

interface Hits {
  results: SearchResult[];
  /** Why no search ran, if the provider says. */
  error?: string | undefined;
}
type Searched = Hits & Paid;

/** `isPlain` leaves out what only some models take. */
type SearchWire = (model: string, query: string, isPlain: boolean) => Wire<Searched>;

const ask = (query: string, then: string): string =>
  `Search the web once, for exactly this query, and do not answer it: ${JSON.stringify(query)}\nThen ${then}`;

const openai: SearchWire = (model, query, isPlain) => {
  const request = {
    model,
    input: ask(query, "list the five best results by title, citing each."),
    tools: [{ type: "web_search" }],
    tool_choice: "required",
    max_tool_calls: 1,
    include: ["web_search_call.action.sources", ...(isPlain ? [] : ["web_search_call.results"])],
    ...(!isPlain && { reasoning: { effort: "low" } }),
    store: false,
  };
  return wireOf("responses", request, ({ output }) => {
    const items = recordsOf(output);
    const cited = items.flatMap(({ content }) => recordsOf(content)).flatMap((part) => recordsOf(part.annotations));
    const sources = items.flatMap(({ action }) => recordsOf(recordOf(action).sources));
    const hits = [...items.flatMap(({ results }) => recordsOf(results)), ...cited, ...sources];
    return { results: hits.map((hit) => resultOf(hit, stringOf(hit.snippet))) };
  });
};

const anthropic: SearchWire = (model, query) => {
  const content = ask(query, "cite the most relevant sentence of each of the five best results.");
  const tools = [{ type: "web_search_20250305", name: "web_search", max_uses: 1 }];
  return wireOf("anthropic", { model, max_tokens: 2048, messages: [{ role: "user", content }], tools }, (body) => {
    const blocks = recordsOf(body.content);
    const found = blocks.filter(({ type }) => type === "web_search_tool_result").map((block) => block.content);
    const citations = blocks.flatMap((block) => recordsOf(block.citations));
    const quoted = ({ url }: Json): string[] =>
      citations.filter((citation) => citation.url === url).map(({ cited_text }) => stringOf(cited_text));
    const results = found.flatMap(recordsOf).map((hit) => resultOf(hit, [...new Set(quoted(hit))].join(" … ")));
    return { results, error: stringOf(recordOf(found[0]).error_code) };
  });
};

const gemini: SearchWire = (model, query) => {
  const text = ask(query, "say in a sentence what each of the eight best results is.");
  const wire = geminiWire(model, [{ text }], [{ googleSearch: {} }]);
  return {
    ...wire,
    read(body) {
      const reply = wire.read(body);
      const hits = reply?.grounding?.groundingChunks.flatMap(({ web }) => web ?? []) ?? [];
      const results = hits.map(({ uri, title }) => resultOf({ url: uri, title }, ""));
      return reply && { tokens: reply.tokens, extras: reply.extras, results };
    },
  };
};

function wireOf(route: "responses" | "anthropic", request: object, found: (body: Json) => Hits): Wire<Searched> {
  return {
    route,
    body: Buffer.from(JSON.stringify(request)),
    read(body) {
      const reply = adapters[route].read(body);
      return reply && { tokens: reply.tokens, extras: reply.extras, ...found(recordOf(body)) };
    },
  };
}

function resultOf({ url, title, page_age }: Json, snippet: string): SearchResult {
  const address = stringOf(url).replace(/[?&]utm_source=openai$/, "");
  return { title: stringOf(title) || address, url: address, snippet, date: stringOf(page_age) || undefined };
}

export function hosted({ provider, settings, options }: HostedSearch, send: Send): Provider {
  let model: EndpointModel | undefined;
  let isPlain = false;

  async function search(query: string, context: AttemptContext): Promise<Searched> {
    model ??= await connectEndpoint(settings, options);
    const { endpoint, info } = model;
    const write = (): Wire<Searched> => ({ openai, anthropic, gemini })[provider](info.name, query, isPlain);
    const adapt = ({ detail }: Failure): boolean => {
      const helps = provider === "openai" && !isPlain && /reasoning|include/.test(`${detail.param} ${detail.said}`);
      isPlain ||= helps;
      return helps;
    };
    // The chain has its own way with trouble, and other providers to turn to.
    return endpoint.sendOnce({ purpose: "search", write, adapt }, context).catch((error: unknown) => {
      if (!(error instanceof Failure) || isTrouble(error) || kindOf(error) === "timeout") throw error;
      const isOverQuery = error.kind === "refused" && !/search|tool/i.test(error.detail.said ?? "");
      throw isOverQuery ? error : new Failure("fatal", error.message);
    });
  }

  return {
    pace: UNPACED,
    seconds: 120,
    ignoresDates: true,
    async search(query, context, { page = 1 } = {}) {
      if (page > 1) return [];
      const { results, extras, error } = await search(query, context);
      if (error === "too_many_requests") throw new Failure("limited", "Too many searches.");
      if (error === "query_too_long" || error === "invalid_tool_input") throw queryRefusal(` (${error})`);
      if (results.length === 0 && (error || !extras?.searches))
        throw new Failure("broken", `The model ran no search${error ? ` (${error})` : ""}.`);
      return provider === "gemini" ? withTargets(results, send, context) : results;
    },
  };
}

/** Gemini's links are redirects, which hide the address from the model and from the leak guard. */
async function withTargets(results: SearchResult[], send: Send, context: AttemptContext): Promise<SearchResult[]> {
  const resolve = async (result: SearchResult): Promise<SearchResult | undefined> => {
    if (!result.url.includes("/grounding-api-redirect/")) return result;
    const response = await send(new URL(result.url), { context }).catch(() => undefined);
    response?.body.destroy();
    return response?.headers.location ? { ...result, url: response.headers.location } : undefined;
  };
  const resolved = compact(await Promise.all(results.map(resolve)));
  if (results.length > 0 && resolved.length === 0) throw new Failure("broken", "Its links led nowhere.");
  return resolved;
}
