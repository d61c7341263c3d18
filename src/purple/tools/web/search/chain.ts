import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { messageOf } from "../../../../core/contract/errors.js";
import type { ToolContext } from "../../../../core/contract/tool.js";
import { SearchBlocked } from "../cache.js";
import { withinSeconds } from "../transport.js";
import { mostResults, type Provider, Refusal, rests, resultSchema, type SearchResult } from "./provider.js";

export const searchSeconds = 20;
const longestRest = 900;
/** A search that every provider refused waits this long at most for one to wake, and tries once more. */
const patienceSeconds = 5;

export const foundSchema = z.object({
  provider: z.string(),
  /** Only a narrow provider could serve, because the others refused. */
  degraded: z.boolean(),
  results: z.array(resultSchema),
});
export type Found = z.infer<typeof foundSchema>;

type Context = Pick<ToolContext, "signal" | "emit">;
export type Search = (query: string, context: Context) => Promise<Found>;

/** One provider's pace and rest, which all tasks share. Times are milliseconds of `performance.now()`. */
interface Lane {
  name: string;
  provider: Provider;
  starts: number[];
  restsUntil: number;
  refusals: number;
  reason: string;
}

export function searchChain(providers: ReadonlyMap<string, Provider>): Search {
  const fresh = { restsUntil: 0, refusals: 0, reason: "" };
  const lanes = [...providers].map(([name, provider]): Lane => ({ name, provider, starts: [], ...fresh }));
  return async (query, context) => {
    const asked = performance.now();
    const found = await firstToServe(lanes, query, context);
    if (found) return found;

    const waking = lanes.filter(
      ({ restsUntil }) => restsUntil > asked && msUntil(restsUntil) <= patienceSeconds * 1000,
    );
    await pause(Math.max(0, ...waking.map(({ restsUntil }) => restsUntil)), context.signal);
    const second = await firstToServe(waking, query, context);
    if (second) return { ...second, degraded: isDegraded(lanes, second.provider) };
    const reasons = lanes.map(({ name, reason }) => `${name}: ${reason}`).join(" ");
    throw new SearchBlocked(`Search is unavailable. Try later, or read a URL that you know. ${reasons}`);
  };
}

async function firstToServe(lanes: readonly Lane[], query: string, context: Context): Promise<Found | undefined> {
  for (const lane of lanes) {
    const results = await tryLane(lane, query, context);
    const degraded = isDegraded(lanes, lane.name);
    if (results && (results.length > 0 || !degraded)) return { provider: lane.name, degraded, results };
    if (results) lane.reason = "It has no match, but covers only its own site.";
  }
  return undefined;
}

function isDegraded(lanes: readonly Lane[], served: string): boolean {
  return lanes.some(({ name, provider }, position) => name === served && position > 0 && provider.narrow);
}

async function tryLane(lane: Lane, query: string, { signal, emit }: Context): Promise<SearchResult[] | undefined> {
  if (msUntil(lane.restsUntil) > 0) return undefined;
  await pause(reserveStart(lane), signal);
  if (msUntil(lane.restsUntil) > 0) return undefined;
  try {
    const results = await withinSeconds(searchSeconds, signal, (limited) => lane.provider.search(query, limited));
    lane.refusals = 0;
    return tidy(results);
  } catch (error) {
    signal.throwIfAborted();
    rest(lane, error);
    emit({ type: "note", kind: "info", text: `${lane.name} did not serve a search. ${lane.reason}` });
    return undefined;
  }
}

function reserveStart({ starts, provider: { pace } }: Lane): number {
  const oldest = starts.length >= pace.requests ? starts.shift() : undefined;
  const start = Math.max(performance.now(), oldest === undefined ? 0 : oldest + pace.seconds * 1000);
  starts.push(start);
  return start;
}

/** Each refusal in a row doubles the rest. Requests that were under way together count as one. */
function rest(lane: Lane, error: unknown): void {
  lane.reason = messageOf(error);
  const seconds = error instanceof Refusal ? error.restSeconds : rests.fault;
  if (seconds === 0 || msUntil(lane.restsUntil) > 0) return;
  lane.restsUntil = performance.now() + Math.min(seconds * 2 ** lane.refusals++, longestRest) * 1000;
}

function msUntil(time: number): number {
  return time - performance.now();
}

/** A timer can fire a millisecond early, hence the loop. */
async function pause(until: number, signal: AbortSignal): Promise<void> {
  while (msUntil(until) > 0) await sleep(msUntil(until), undefined, { signal });
}

function tidy(results: readonly SearchResult[]): SearchResult[] {
  const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();
  return results
    .filter(({ url }, at) => /^https?:\/\//i.test(url) && results.findIndex((other) => other.url === url) === at)
    .slice(0, mostResults)
    .map(({ title, url, snippet }) => ({ title: oneLine(title), url: oneLine(url), snippet: oneLine(snippet) }));
}
