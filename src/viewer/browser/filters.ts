import { type AttemptTags, type SearchHit, searchPattern } from "../data.js";
import { address } from "./address.js";
import { messageOf } from "./dom.js";
import type { TaskSource } from "./sources.js";

export const TAG_FILTERS = ["result", "level", "cause", "file", "opinion", "tool", "run"];
export const FILTERS = [...TAG_FILTERS, "time", "search"];

export function searchQuery(): string {
  return address().get("search")?.trim() ?? "";
}

/** Decides which attempts the address asks for. Searching takes a while, and `onProgress` follows it. */
export class Filters {
  isSearching = false;
  error = "";
  #query = "";
  #hits = new Map<string, SearchHit>();
  #search = new AbortController();

  constructor(
    private readonly source: TaskSource,
    private readonly onProgress: () => void,
  ) {}

  /** Starts a search if the address has a new one. After `renew`, the last hits stay until the new ones are in. */
  update({ renew = false } = {}): void {
    const query = searchQuery();
    const isNew = query !== this.#query;
    if (!isNew && (!renew || this.isSearching)) return;
    this.#search.abort();
    this.#search = new AbortController();
    if (isNew) this.#hits = new Map();
    [this.#query, this.isSearching, this.error] = [query, query !== "", ""];
    if (query) void this.#run(query, this.#search.signal);
  }

  /** One attempt must pass every filter by itself. */
  matching(row: HTMLElement): AttemptTags[] {
    const state = address();
    const wanted = TAG_FILTERS.flatMap((name) => (state.get(name) ? [`${name}:${state.get(name)}`] : []));
    const [from, to] = state.get("time")?.split("-") ?? [];
    const inTime = (seconds: number | null): boolean =>
      from === undefined || (seconds !== null && seconds >= Number(from) && seconds < Number(to || Infinity));
    const attempts: AttemptTags[] = JSON.parse(row.dataset.attempts ?? "[]");
    return this.#searched(row, attempts).filter(
      ([, , seconds, tags]) => inTime(seconds) && wanted.every((tag) => tags.includes(tag)),
    );
  }

  #searched(row: HTMLElement, attempts: AttemptTags[]): AttemptTags[] {
    if (!this.#query) return attempts;
    const hit = this.#hits.get(row.dataset.id ?? "");
    if (hit?.attempts.length)
      return attempts.filter(([run, repeat]) => hit.attempts.some(([r, n]) => r === run && n === repeat));
    const shown = [row.dataset.id, ...[...row.children].map((cell) => cell.textContent)].join("\0");
    return hit || searchPattern(this.#query).test(shown) ? attempts : [];
  }

  async #run(query: string, signal: AbortSignal): Promise<void> {
    const [hits, progress] = [new Map<string, SearchHit>(), setInterval(this.onProgress, 200)];
    try {
      for await (const hit of this.source.search(query, signal)) {
        signal.throwIfAborted();
        for (const found of [hits, this.#hits]) found.set(hit.id, hit);
      }
      if (!signal.aborted) this.#hits = hits;
    } catch (error) {
      if (!signal.aborted) this.error = messageOf(error);
    } finally {
      clearInterval(progress);
    }
    if (signal.aborted) return;
    this.isSearching = false;
    this.onProgress();
  }
}
