import { partition, uniqBy } from "es-toolkit";
import { z } from "zod";
import { Pacer } from "../../../../core/attempt/pacer.js";
import { SharedService } from "../../../../core/attempt/service.js";
import type { AttemptContext } from "../../../../core/contract/attempt.js";
import { GaiaError, messageOf } from "../../../../core/contract/errors.js";
import { Failure, type FailureKind, kindOf } from "../../../../core/contract/failure.js";
import { SEARCH_ADVICE } from "../../../../core/settings/web.js";
import { singleSpaced } from "../../../../core/text/shorten.js";
import { SearchBlocked } from "../cache.js";
import { withinSeconds } from "../transport.js";
import { type Provider, resultSchema, type SearchOptions, type SearchResult } from "./provider.js";

const SEARCH_SECONDS = 20;
const TEST_QUERY = "encyclopedia";
/** Under another team's evaluator, a search that every provider refused waits this long at most, and tries once more. */
const MAX_WAIT_SECONDS = 5;
/** Some providers give more than they are asked for. The rest serves as further pages. */
const MAX_KEPT_RESULTS = 50;
export const SIMPLIFY = "Simplify the query: a few plain keywords, without quotation marks or operators such as site:.";

/** How long a provider is first skipped after a failure, and how far that doubles, in seconds. */
const SKIPS: Partial<Record<FailureKind, [first: number, most: number]>> = {
  limited: [2, 16],
  blocked: [60, 240],
  credit: [600, 900],
  fatal: [600, 900],
};
const USUAL_SKIP = [1, 8];

export const foundSchema = z.object({
  provider: z.string(),
  /** Only a narrow provider could serve, because the others refused. */
  degraded: z.boolean(),
  results: z.array(resultSchema),
  ignoredDates: z.boolean().optional(),
  /** Why a provider earlier in the chain would not take this query. */
  refusal: z.string().optional(),
});
export type Found = z.infer<typeof foundSchema>;

export type Search = (query: string, context: AttemptContext, options?: SearchOptions) => Promise<Found>;

/** What all tasks share of one provider. Times are milliseconds of `performance.now()`. */
interface ProviderState {
  name: string;
  provider: Provider;
  pacer: Pacer;
  /** A narrow provider that serves only when those before it do not. */
  isLastResort: boolean;
  skippedUntil: number;
  failuresInARow: number;
  failure?: Failure;
}

interface SearchRun {
  query: string;
  options: SearchOptions;
  context: AttemptContext;
  /** What each provider that would not take the query said. */
  refusals: Map<ProviderState, string>;
}

/** With the default query, it shows whether the provider works at all. */
export function searchOnce(
  { search, seconds = SEARCH_SECONDS }: Provider,
  { context, query = TEST_QUERY, options }: Partial<SearchRun> & { context: AttemptContext },
): Promise<SearchResult[]> {
  return withinSeconds(seconds, context, (limited) => search(query, limited, options));
}

export function searchChain(providers: ReadonlyMap<string, Provider>): Search {
  const states = [...providers].map(([name, provider], position): ProviderState => {
    const isLastResort = position > 0 && provider.narrow === true;
    return { name, provider, pacer: new Pacer(provider.pace, name), isLastResort, skippedUntil: 0, failuresInARow: 0 };
  });
  const [lastResorts, wholeWeb] = partition(states, ({ isLastResort }) => isLastResort);
  const service: SharedService = new SharedService({
    check: (context) => orTrouble({ query: TEST_QUERY, options: {}, context, refusals: new Map() }),
    waitsFromStart: ["limited", "busy"],
  });

  /** Results from one site in place of the web's would be scored as the agent's own failure. */
  async function orTrouble(run: SearchRun): Promise<Found | undefined> {
    const found = await firstToServe(wholeWeb, run);
    if (found || run.refusals.size > 0) return found;
    throw troubleOf(wholeWeb, service.health.replies > 0);
  }

  /** For an agent that must do its best with whatever serves. */
  async function bestEffort(run: SearchRun): Promise<Found | undefined> {
    const asked = performance.now();
    const found = await firstToServe(states, run);
    const returning = states.filter((state) => state.skippedUntil > asked && secondsSkipped(state) <= MAX_WAIT_SECONDS);
    if (found || returning.length === 0) return found;
    const seconds = Math.max(...returning.map(secondsSkipped));
    await run.context.wait({ kind: "rate_limit", reason: "Search is down." }, seconds);
    return firstToServe(returning, run);
  }

  return async (query, context, options = {}) => {
    const run: SearchRun = { query, options, context, refusals: new Map() };
    const found =
      context.maxWait === undefined
        ? await bestEffort(run)
        : ((await service.call(() => orTrouble(run), context)) ?? (await firstToServe(lastResorts, run)));
    if (found) return found;
    const reasons = reasonsOf(states, run.refusals);
    // Search is not blocked while a provider of the whole web would take a simpler query.
    if ([...run.refusals.keys()].some((state) => !state.isLastResort)) throw new GaiaError(`${SIMPLIFY} ${reasons}`);
    const advice = run.refusals.size > 0 ? ` ${SIMPLIFY}` : "";
    throw new SearchBlocked(`Search is unavailable. Try later, or read a URL that you know. ${reasons}${advice}`);
  };
}

/** The most hopeful of the providers' failures stands for all. A block that was there from the start will not lift. */
function troubleOf(states: readonly ProviderState[], hasServed: boolean): Failure {
  const passing: FailureKind[] = ["limited", "busy", "broken", "unreachable"];
  if (hasServed) passing.push("blocked");
  const kind = passing.find((each) => states.some(({ failure }) => failure?.kind === each)) ?? "fatal";
  const message = `No search provider serves. ${reasonsOf(states)} ${SEARCH_ADVICE}`;
  return new Failure(kind, message, { retryAfter: Math.min(...states.map(secondsSkipped)) });
}

function reasonsOf(states: readonly ProviderState[], refusals?: SearchRun["refusals"]): string {
  const noMatch = "It has no match, but covers only its own site.";
  return states.map((state) => `${state.name}: ${refusals?.get(state) ?? state.failure?.message ?? noMatch}`).join(" ");
}

async function firstToServe(states: readonly ProviderState[], run: SearchRun): Promise<Found | undefined> {
  for (const state of states) {
    const results = await tryProvider(state, run);
    if (!results || (results.length === 0 && state.isLastResort)) continue;
    const refusal = [...run.refusals].map(([{ name }, reason]) => `${name}: ${reason}`)[0];
    const ignoredDates = run.options.range && state.provider.ignoresDates;
    return { provider: state.name, degraded: state.isLastResort, results, ignoredDates, refusal };
  }
  return undefined;
}

async function tryProvider(state: ProviderState, run: SearchRun): Promise<SearchResult[] | undefined> {
  const { context } = run;
  if (secondsSkipped(state) > 0) return undefined;
  await state.pacer.turn(context);
  if (secondsSkipped(state) > 0) return undefined;
  const started = context.clock.worked;
  try {
    const results = await searchOnce(state.provider, run);
    Object.assign(state, { failuresInARow: 0, failure: undefined });
    return tidy(results);
  } catch (error) {
    context.signal.throwIfAborted();
    if (kindOf(error) === "refused") run.refusals.set(state, messageOf(error));
    else {
      const isKnown = error instanceof Failure && error.kind !== "timeout";
      skip(state, isKnown ? error : new Failure("broken", messageOf(error)));
      context.clock.refund(context.clock.worked - started);
    }
    context.emit({ type: "note", kind: "info", text: `${state.name} did not serve a search. ${messageOf(error)}` });
    return undefined;
  }
}

/** Rounded up, since a timer can fire a millisecond early. */
function secondsSkipped({ skippedUntil }: ProviderState): number {
  const left = skippedUntil - performance.now();
  return left > 0 ? (left + 2) / 1000 : 0;
}

/** Each failure in a row doubles the time. Requests that were under way together count as one. */
function skip(state: ProviderState, failure: Failure): void {
  state.failure = failure;
  if (secondsSkipped(state) > 0) return;
  const [first = 0, most = 0] = SKIPS[failure.kind] ?? USUAL_SKIP;
  const seconds = failure.detail.retryAfter || Math.min(first * 2 ** state.failuresInARow, most);
  state.failuresInARow++;
  state.skippedUntil = performance.now() + Math.min(seconds, 900) * 1000;
}

function tidy(results: readonly SearchResult[]): SearchResult[] {
  const isWeb = (url: string): boolean => /^https?:\/\//i.test(url);
  const usable = results.filter(({ url, box }) => box || isWeb(url));
  const distinct = uniqBy(usable, (result) => (result.box ? result : result.url));
  return distinct.slice(0, MAX_KEPT_RESULTS).map(({ title, url, snippet, ...rest }) => ({
    title: singleSpaced(title),
    url: isWeb(url) ? singleSpaced(url) : "",
    snippet: singleSpaced(snippet),
    ...rest,
  }));
}
