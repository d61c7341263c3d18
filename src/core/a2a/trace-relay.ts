import { randomUUID } from "node:crypto";
import { sumBy } from "es-toolkit";
import { LRUCache } from "lru-cache";
import { RemoteBudget, type Spending } from "../attempt/remote-budget.js";
import type { Wait } from "../contract/attempt.js";
import type { Attempt } from "../contract/solver.js";
import { type Emit, stamped, type TraceEvent } from "../contract/trace.js";
import { type Asked, EXTENSION, endingOf, type Metadata } from "./metadata.js";

// A stream carries a trace in batches, but may be cut, and a poll shows only the last batch. So each report also says
// how many events there are, and a caller fetches those that it missed as the task `trace/<key>/<position>`.

/** Each update costs both sides a read or a write, so short steps share one, and the more so under load. */
const BATCH_DELAY_MS = { usual: 20, loaded: 500 };
const LOADED_TASKS = 8;
const DEAR_STEP_SECONDS = 0.25;
/** The A2A client refuses a stream's event over 4 MiB, and ours a whole stream over 128 MB. A character can take six bytes. */
const MAX_BATCH_CHARS = 680e3;
const MAX_STREAMED_CHARS = 20e6;
const MAX_PAGE_CHARS = 8e6;
/** The last report stays with the finished task, so a larger batch goes ahead of it. */
const MAX_LAST_BATCH_CHARS = 32e3;

/** An event, and about how long its JSON is. */
interface Entry {
  event: TraceEvent;
  chars: number;
}

const running = new Map<string, TraceRelay>();
/** A caller fetches the rest right after the end. No trace counts for so much that it pushes out all the others. */
const ended = new LRUCache<string, Entry[]>({
  max: 1000,
  maxSize: 48e6,
  sizeCalculation: (entries) => Math.min(sizeOf(entries) + 1, 4e6),
});

export function tracePageId(key: string, from: number): string {
  return `trace/${key}/${from}`;
}

/** Asking for this task lets one of an attempt's calls start. */
export function grantId(key: string | undefined, call: number): string {
  return `grant/${key}/${call}`;
}

/** The report that answers a page's or a grant's id. Undefined for any other id. */
export function relayedTask(id: string): Metadata | undefined {
  const [, kind, key = "", position] = /^(trace|grant)\/([\w-]+)\/(\d+)$/.exec(id) ?? [];
  const [kept, from] = [running.get(key)?.entries ?? ended.get(key), Number(position)];
  if (!kept) return undefined;
  if (kind === "grant") return running.get(key)?.budget?.grant(from) ?? {};
  const rest = kept.slice(from);
  const trace = rest.slice(0, Math.max(countWithin(rest, MAX_PAGE_CHARS), 1)).map(({ event }) => event);
  return { [EXTENSION]: { from, trace, total: kept.length, key } };
}

/** Collects one task's trace, waiting and spending, and passes them on as they change. Always `end` it. */
export class TraceRelay {
  readonly entries: Entry[] = [];
  /** Set when the caller has a cap on cost. */
  readonly budget: RemoteBudget | undefined;
  readonly #isBrief: boolean;
  readonly #key = randomUUID();
  readonly #state: { wait?: Wait; spending?: Spending } = {};
  #sent = 0;
  #sentChars = 0;
  #timer: NodeJS.Timeout | undefined;
  #isDue = false;
  #isDear = false;
  #hasEnded = false;

  constructor(
    private readonly send: (metadata: Metadata) => void,
    { has_traces = [], cost_cap, brief = false }: Asked,
  ) {
    this.#isBrief = brief;
    for (const key of has_traces) ended.delete(key);
    this.budget = cost_cap && new RemoteBudget((spending) => this.#update({ spending }), cost_cap.prices);
    running.set(this.#key, this);
    // Such a caller learns the id of its task only from the first update.
    if (this.#isBrief) this.#flushSoon();
  }

  readonly emit: Emit = stamped((event) => {
    this.entries.push({ event, chars: charsOf(event) });
    // A step that took money or time, and its results, must outlive a kill of either side.
    if (event.type === "model") this.#isDear = Boolean(event.tokens.cost) || event.seconds > DEAR_STEP_SECONDS;
    if (this.#isDear && (event.type === "model" || event.type === "tool")) this.#update({});
    else if (!this.#hasEnded) this.#flushSoon();
  });

  /** The evaluator's clock must stop and start with ours. */
  readonly onWait = (wait: Wait): void => this.#update({ wait });

  /** The last word on a task. */
  end(ending: Attempt | { error: unknown }): Metadata {
    if (sizeOf(this.entries.slice(this.#sent)) > MAX_LAST_BATCH_CHARS) this.#flush();
    clearTimeout(this.#timer);
    this.#hasEnded = true;
    if (running.delete(this.#key)) ended.set(this.#key, this.entries);
    const { wait, spending } = this.#state;
    return {
      [EXTENSION]: { ...this.#nextBatch(), wait: wait && { ...wait, cause: null }, spending, ...endingOf(ending) },
    };
  }

  /** Changes that come together are passed on as one, before anything else is done. */
  #update(change: { wait?: Wait; spending?: Spending }): void {
    Object.assign(this.#state, change);
    if (!this.#isDue) process.nextTick(() => this.#flush());
    this.#isDue = true;
  }

  #flushSoon(): void {
    this.#timer ??= setTimeout(() => this.#flush(), BATCH_DELAY_MS[running.size > LOADED_TASKS ? "loaded" : "usual"]);
  }

  #flush(): void {
    clearTimeout(this.#timer);
    [this.#timer, this.#isDue] = [undefined, false];
    if (!this.#hasEnded) this.send({ [EXTENSION]: { ...this.#nextBatch(), ...this.#state } });
  }

  #nextBatch(): object {
    const [from, total] = [this.#sent, this.entries.length];
    const unsent = this.entries.slice(from);
    this.#sent = total;
    const chars = sizeOf(unsent);
    const fits = chars <= MAX_BATCH_CHARS && this.#sentChars + chars <= MAX_STREAMED_CHARS;
    if (fits) this.#sentChars += chars;
    const events = fits ? unsent.map(({ event }) => event) : [];
    // For a caller of A2A 0.3 the SDK clones them, which throws on what JSON would leave out.
    return { from, trace: this.#isBrief ? events : JSON.parse(JSON.stringify(events)), total, key: this.#key };
  }
}

function charsOf(value: unknown): number {
  if (typeof value === "string") return value.length + 3;
  if (typeof value !== "object" || value === null) return (JSON.stringify(value)?.length ?? 0) + 1;
  let chars = 2;
  for (const name in value) chars += name.length + 3 + charsOf(value[name as keyof object]);
  return chars;
}

function sizeOf(entries: Entry[]): number {
  return sumBy(entries, ({ chars }) => chars);
}

function countWithin(entries: Entry[], maxChars: number): number {
  let total = 0;
  const over = entries.findIndex(({ chars }) => {
    total += chars;
    return total > maxChars;
  });
  return over < 0 ? entries.length : over;
}
