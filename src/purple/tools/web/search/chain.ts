import { z } from "zod";
import { GaiaError, messageOf } from "../../../../core/contract/errors.js";
import type { ToolContext } from "../../../../core/contract/tool.js";
import { SearchBlocked } from "../cache.js";
import { Pacer, sleepUntil } from "../pacer.js";
import { withinSeconds } from "../transport.js";
import { type Provider, Refusal, resultSchema, type SearchResult, SKIP_SECONDS } from "./provider.js";
import type { SearchOptions } from "./query.js";

export const SEARCH_SECONDS = 20;
const MAX_SKIP_SECONDS = 900;
/** A search that every provider refused waits this long at most for one to be available, and tries once more. */
const MAX_WAIT_SECONDS = 5;
/** Some providers give more than they are asked for. The rest serves as further pages. */
const MAX_KEPT_RESULTS = 50;
export const SIMPLIFY = "Simplify the query: a few plain keywords, without quotation marks or operators such as site:.";

export const foundSchema = z.object({
  provider: z.string(),
  /** Only a narrow provider could serve, because the others refused. */
  degraded: z.boolean(),
  results: z.array(resultSchema),
  /** The provider could not be asked for the range of dates. */
  ignoredDates: z.boolean().optional(),
  /** Why a provider earlier in the chain would not take this query. */
  refusal: z.string().optional(),
});
export type Found = z.infer<typeof foundSchema>;

type Context = Pick<ToolContext, "signal" | "emit">;
export type Search = (query: string, context: Context, options?: SearchOptions) => Promise<Found>;

/** What all tasks share of one provider. Times are milliseconds of `performance.now()`. */
interface ProviderState {
  name: string;
  provider: Provider;
  pacer: Pacer;
  /** A narrow provider that serves only when those before it do not. */
  isLastResort: boolean;
  skippedUntil: number;
  refusals: number;
  reason: string;
}

/** One search on its way along the chain. */
interface SearchRun extends Context {
  query: string;
  options: SearchOptions;
  /** What each provider that would not take the query said. */
  refusals: Map<ProviderState, string>;
}

export function searchChain(providers: ReadonlyMap<string, Provider>): Search {
  const states = [...providers].map(([name, provider], position): ProviderState => {
    const isLastResort = position > 0 && provider.narrow === true;
    return { name, provider, pacer: new Pacer(provider.pace), isLastResort, skippedUntil: 0, refusals: 0, reason: "" };
  });
  return async (query, { signal, emit }, options = {}) => {
    const run: SearchRun = { query, options, signal, emit, refusals: new Map() };
    const asked = performance.now();
    const found = await firstToServe(states, run);
    if (found) return found;

    const returning = states.filter(
      ({ skippedUntil }) => skippedUntil > asked && skippedUntil - performance.now() <= MAX_WAIT_SECONDS * 1000,
    );
    await sleepUntil(Math.max(0, ...returning.map(({ skippedUntil }) => skippedUntil)), signal);
    const second = await firstToServe(returning, run);
    if (second) return second;
    throw failureOf(states, run);
  };
}

/** Search is not blocked while a provider of the whole web would take a simpler query. */
function failureOf(states: readonly ProviderState[], { refusals }: SearchRun): GaiaError {
  const reasons = states.map((state) => `${state.name}: ${refusals.get(state) ?? state.reason}`).join(" ");
  if ([...refusals.keys()].some((state) => !state.isLastResort)) return new GaiaError(`${SIMPLIFY} ${reasons}`);
  const advice = refusals.size > 0 ? ` ${SIMPLIFY}` : "";
  return new SearchBlocked(`Search is unavailable. Try later, or read a URL that you know. ${reasons}${advice}`);
}

async function firstToServe(states: readonly ProviderState[], run: SearchRun): Promise<Found | undefined> {
  for (const state of states) {
    const results = await tryProvider(state, run);
    if (!results) continue;
    if (results.length > 0 || !state.isLastResort) {
      const refusal = [...run.refusals].map(([{ name }, reason]) => `${name}: ${reason}`)[0];
      const ignoredDates = run.options.range && state.provider.ignoresDates;
      return { provider: state.name, degraded: state.isLastResort, results, ignoredDates, refusal };
    }
    state.reason = "It has no match, but covers only its own site.";
  }
  return undefined;
}

async function tryProvider(state: ProviderState, run: SearchRun): Promise<SearchResult[] | undefined> {
  const { query, options, signal } = run;
  if (isSkipped(state)) return undefined;
  await state.pacer.turn(signal);
  if (isSkipped(state)) return undefined;
  try {
    const results = await withinSeconds(SEARCH_SECONDS, signal, (limited) =>
      state.provider.search(query, limited, options),
    );
    state.refusals = 0;
    return tidy(results);
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof Refusal && error.isOfQuery) run.refusals.set(state, error.message);
    else skip(state, error);
    run.emit({ type: "note", kind: "info", text: `${state.name} did not serve a search. ${messageOf(error)}` });
    return undefined;
  }
}

function isSkipped({ skippedUntil }: ProviderState): boolean {
  return skippedUntil > performance.now();
}

/** Each refusal in a row doubles the time. Requests that were under way together count as one. */
function skip(state: ProviderState, error: unknown): void {
  state.reason = messageOf(error);
  const seconds = error instanceof Refusal ? error.skipSeconds : SKIP_SECONDS.fault;
  if (seconds === 0 || isSkipped(state)) return;
  state.skippedUntil = performance.now() + Math.min(seconds * 2 ** state.refusals++, MAX_SKIP_SECONDS) * 1000;
}

function tidy(results: readonly SearchResult[]): SearchResult[] {
  const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();
  const isWeb = (url: string): boolean => /^https?:\/\//i.test(url);
  return results
    .filter(
      ({ url, box }, at) => box || (isWeb(url) && results.findIndex((other) => !other.box && other.url === url) === at),
    )
    .slice(0, MAX_KEPT_RESULTS)
    .map(({ title, url, snippet, ...rest }) => ({
      title: oneLine(title),
      url: isWeb(url) ? oneLine(url) : "",
      snippet: oneLine(snippet),
      ...rest,
    }));
}
