import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Attempt, Wait } from "../contract/solver.js";
import { type Emit, stamped, type TraceEvent } from "../contract/trace.js";
import { EXTENSION, endingOf, type Metadata, traceTermsIn } from "./metadata.js";

// A stream carries a trace in batches, but may be cut, and a poll shows only the last batch. So each report also says
// how many events there are, and a caller fetches those that it missed as the task `trace/<key>/<position>`.

/** The SDK copies the whole task for each update, so short steps share one. */
const BATCH_DELAY_MS = 500;
/** The A2A client refuses a stream's event over 4 MiB, and ours a whole stream over 128 MB. */
const MAX_BATCH_BYTES = 2e6;
const MAX_STREAMED_BYTES = 64e6;
const MAX_PAGE_BYTES = 8e6;
/** The last report stays with the finished task, so a larger batch goes ahead of it. */
const MAX_LAST_BATCH_BYTES = 32e3;

const running = new Map<string, TraceEvent[]>();
/** A caller fetches the rest right after the end. No trace counts for so much that it pushes out all the others. */
const ended = new LRUCache<string, TraceEvent[]>({
  max: 1000,
  maxSize: 48e6,
  sizeCalculation: (events) => Math.min(roughSizeOf(events), 4e6),
});

export function tracePageId(key: string, from: number): string {
  return `trace/${key}/${from}`;
}

/** The report that holds the page with this id. Undefined for any other id. */
export function tracePage(id: string): Metadata | undefined {
  const [, key = "", position] = /^trace\/([\w-]+)\/(\d+)$/.exec(id) ?? [];
  const [events, from] = [running.get(key) ?? ended.get(key), Number(position)];
  if (!events) return undefined;
  const trace = events.slice(from, from + Math.max(countWithin(events.slice(from), MAX_PAGE_BYTES), 1));
  return { [EXTENSION]: { from, trace, total: events.length, key } };
}

/** Collects one task's trace, and passes it on as it grows. Always `end` it. */
export class TraceRelay {
  readonly events: TraceEvent[] = [];
  readonly #key = randomUUID();
  readonly #callerFetches: boolean;
  #sent = 0;
  #sentBytes = 0;
  #wait: Wait | undefined;
  #timer: NodeJS.Timeout | undefined;
  #hasEnded = false;

  /** `asked` is the metadata of the caller's message. */
  constructor(
    private readonly send: (metadata: Metadata) => void,
    asked: Metadata | undefined,
  ) {
    const { fetches, has } = traceTermsIn(asked);
    for (const key of has) ended.delete(key);
    this.#callerFetches = fetches;
    running.set(this.#key, this.events);
  }

  readonly emit: Emit = stamped((event) => {
    this.events.push(event);
    if (!this.#hasEnded) this.#timer ??= setTimeout(() => this.#flush(), BATCH_DELAY_MS);
  });

  /** The evaluator's clock must stop and start with ours, so this is passed on at once. */
  readonly onWait = (wait: Wait): void => {
    this.#wait = wait;
    this.#flush();
  };

  /** The last word on a task. A caller that cannot fetch gets the trace once more, shortened to fit. */
  end(ending: Attempt | { error: unknown }): Metadata {
    if (this.#callerFetches && roughSizeOf(this.events.slice(this.#sent)) > MAX_LAST_BATCH_BYTES) this.#flush();
    clearTimeout(this.#timer);
    this.#hasEnded = true;
    if (running.delete(this.#key) && this.#callerFetches) ended.set(this.#key, this.events);
    const trace = this.#callerFetches ? this.#nextBatch() : { from: 0, trace: fitted(withoutContexts(this.events)) };
    return { [EXTENSION]: { ...trace, ...endingOf(ending) } };
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.send({ [EXTENSION]: { ...this.#nextBatch(), wait: this.#wait } });
  }

  #nextBatch(): object {
    const events = this.#callerFetches ? this.events : withoutContexts(this.events);
    const [from, total] = [this.#sent, events.length];
    const unsent = events.slice(from);
    this.#sent = total;
    if (!this.#callerFetches) return { from, trace: fitted(unsent) };
    const rough = roughSizeOf(unsent);
    // Escaping makes a text at most six times as long.
    const bytes = rough * 6 <= MAX_BATCH_BYTES ? rough : sizeOf(unsent);
    const fits = bytes <= MAX_BATCH_BYTES && this.#sentBytes + bytes <= MAX_STREAMED_BYTES;
    if (fits) this.#sentBytes += bytes;
    return { from, trace: fits ? unsent : [], total, key: this.#key };
  }
}

function sizeOf(value: object): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** The size without escapes, which is far quicker to find. */
function roughSizeOf(value: unknown): number {
  if (typeof value === "string") return Buffer.byteLength(value) + 20;
  if (typeof value !== "object" || value === null) return 20;
  return Object.values(value).reduce<number>((sum, inner) => sum + roughSizeOf(inner), 20);
}

function countWithin(events: TraceEvent[], maxBytes: number): number {
  let bytes = 0;
  const over = events.findIndex((event) => {
    bytes += sizeOf(event);
    return bytes > maxBytes;
  });
  return over < 0 ? events.length : over;
}

/** These are of use only whole. */
function withoutContexts(events: TraceEvent[]): TraceEvent[] {
  return events.filter(({ type }) => type !== "context" && type !== "image");
}

/** Shortens the longest texts until the events fit a batch, and only then drops the last ones. */
function fitted(whole: TraceEvent[]): TraceEvent[] {
  let [events, maxChars] = [whole, 32_000];
  while (sizeOf(events) > MAX_BATCH_BYTES) {
    if (maxChars < 250) events = events.slice(0, events.length >> 1);
    else events = JSON.parse(JSON.stringify(whole, (_, value: unknown) => shortened(value, maxChars)));
    maxChars /= 2;
  }
  return events;
}

function shortened(value: unknown, maxChars: number): unknown {
  if (typeof value !== "string" || value.length <= maxChars) return value;
  return `${value.slice(0, maxChars).toWellFormed()}\n[… cut from ${value.length} characters for the trace]`;
}
