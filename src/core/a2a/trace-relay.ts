import { randomUUID } from "node:crypto";
import { sumBy } from "es-toolkit";
import { LRUCache } from "lru-cache";
import { RemoteBudget, type Spending } from "../attempt/remote-budget.js";
import type { Wait } from "../contract/attempt.js";
import type { Attempt } from "../contract/solver.js";
import { type Emit, stamped } from "../contract/trace.js";
import { askedIn, EXTENSION, endingOf, type Metadata } from "./metadata.js";

// A stream carries a trace in batches, but may be cut, and a poll shows only the last batch. So each report also says
// how many events there are, and a caller fetches those that it missed as the task `trace/<key>/<position>`.

/** The SDK copies the whole task for each update, so short steps share one, and the more so under load. */
const BATCH_DELAY_MS = { usual: 20, loaded: 500 };
const LOADED_TASKS = 8;
const DEAR_STEP_SECONDS = 0.25;
/** The A2A client refuses a stream's event over 4 MiB, and ours a whole stream over 128 MB. A character can take three bytes. */
const MAX_BATCH_CHARS = 1.2e6;
const MAX_STREAMED_CHARS = 40e6;
const MAX_PAGE_CHARS = 8e6;
/** The last report stays with the finished task, so a larger batch goes ahead of it. */
const MAX_LAST_BATCH_CHARS = 32e3;

type KeptTrace = Pick<TraceRelay, "lines" | "asText">;

const running = new Map<string, TraceRelay>();
/** A caller fetches the rest right after the end. No trace counts for so much that it pushes out all the others. */
const ended = new LRUCache<string, KeptTrace>({
  max: 1000,
  maxSize: 48e6,
  sizeCalculation: ({ lines }) => Math.min(sizeOf(lines) + 1, 4e6),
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
  const [kept, from] = [running.get(key) ?? ended.get(key), Number(position)];
  if (!kept) return undefined;
  if (kind === "grant") return running.get(key)?.budget?.grant(from) ?? {};
  const rest = kept.lines.slice(from);
  const trace = batchOf(rest.slice(0, Math.max(countWithin(rest, MAX_PAGE_CHARS), 1)), kept);
  return { [EXTENSION]: { from, trace, total: kept.lines.length, key } };
}

/** Collects one task's trace, waiting and spending, and passes them on as they change. Always `end` it. */
export class TraceRelay {
  /** Each event as JSON. */
  readonly lines: string[] = [];
  /** The caller takes a batch as its JSON, which the SDK copies far more quickly than the events themselves. */
  readonly asText: boolean;
  /** Set when the caller has a cap on cost. */
  readonly budget: RemoteBudget | undefined;
  readonly #key = randomUUID();
  readonly #state: { wait?: Wait; spending?: Spending } = {};
  #sent = 0;
  #sentChars = 0;
  #timer: NodeJS.Timeout | undefined;
  #isDue = false;
  #isDear = false;
  #hasEnded = false;

  /** `asked` is the metadata of the caller's message. */
  constructor(
    private readonly send: (metadata: Metadata) => void,
    asked: Metadata | undefined,
  ) {
    const { has_traces = [], cost_cap, trace_as_text = false } = askedIn(asked);
    this.asText = trace_as_text;
    for (const key of has_traces) ended.delete(key);
    this.budget = cost_cap && new RemoteBudget((spending) => this.#update({ spending }), cost_cap.prices);
    running.set(this.#key, this);
    // Such a caller learns the id of its task only from the first update.
    if (trace_as_text) this.#flushSoon();
  }

  readonly emit: Emit = stamped((event) => {
    this.lines.push(JSON.stringify(event));
    // A step that took money or time, and its results, must outlive a kill of either side.
    if (event.type === "model") this.#isDear = Boolean(event.tokens.cost) || event.seconds > DEAR_STEP_SECONDS;
    if (this.#isDear && (event.type === "model" || event.type === "tool")) this.#update({});
    else if (!this.#hasEnded) this.#flushSoon();
  });

  /** The evaluator's clock must stop and start with ours. */
  readonly onWait = (wait: Wait): void => this.#update({ wait });

  /** The last word on a task. */
  end(ending: Attempt | { error: unknown }): Metadata {
    if (sizeOf(this.lines.slice(this.#sent)) > MAX_LAST_BATCH_CHARS) this.#flush();
    clearTimeout(this.#timer);
    this.#hasEnded = true;
    if (running.delete(this.#key)) ended.set(this.#key, { lines: this.lines, asText: this.asText });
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
    const [from, total] = [this.#sent, this.lines.length];
    const unsent = this.lines.slice(from);
    this.#sent = total;
    const chars = sizeOf(unsent);
    const fits = chars <= MAX_BATCH_CHARS && this.#sentChars + chars <= MAX_STREAMED_CHARS;
    if (fits) this.#sentChars += chars;
    return { from, trace: batchOf(fits ? unsent : [], this), total, key: this.#key };
  }
}

function batchOf(lines: string[], { asText }: KeptTrace): unknown {
  const json = `[${lines.join()}]`;
  return asText ? json : JSON.parse(json);
}

function sizeOf(lines: string[]): number {
  return sumBy(lines, ({ length }) => length);
}

function countWithin(lines: string[], maxChars: number): number {
  let chars = 0;
  const over = lines.findIndex((line) => {
    chars += line.length;
    return chars > maxChars;
  });
  return over < 0 ? lines.length : over;
}
