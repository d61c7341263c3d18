import { messageOf } from "../contract/errors.js";
import type { Emit } from "../contract/trace.js";
import { Scope } from "../process/waiting.js";
import type { Connection } from "./client.js";
import { fetchTask } from "./exchange.js";
import { type Report, reportIn } from "./metadata.js";
import { tracePageId } from "./trace-relay.js";

/** An answer that has arrived must not run into its task's time limit over a trace. */
const FINISH_SECONDS = 20;
/** An abort drops the events that were on their way in the stream, and their calls have been paid for. */
const AFTER_ABORT_SECONDS = 1.2;
const TOO_LONG = new Error("It took too long.");

/** The caller's side of a `TraceRelay`: it emits each event once and in order, and fetches those that did not arrive. */
export class TraceFollower {
  key: string | undefined;
  #seen = 0;
  #total = 0;
  #fetching: Promise<void> | undefined;
  #failure = "";
  #scope: Scope | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly emit: Emit,
    private readonly signal: AbortSignal,
  ) {}

  /** No event is known to be missing. */
  get isWhole(): boolean {
    return this.#seen >= this.#total;
  }

  take(report: Report | undefined): void {
    if (!report) return;
    this.#emitNew(report);
    this.#total = Math.max(this.#total, report.total ?? 0);
    this.key = report.key ?? this.key;
    this.#catchUp();
  }

  /** A trace never decides a score, so what cannot be fetched within `secondsLeft` is only noted. */
  async finish(secondsLeft = Infinity): Promise<void> {
    this.#catchUp();
    if (!this.signal.aborted) this.#scope?.abortAfter(Math.min(FINISH_SECONDS, secondsLeft), TOO_LONG);
    await this.#fetching;
    this.#catchUp();
    await this.#fetching;
    this.#scope?.abort();
    if (this.isWhole) return;
    const text = `The last ${this.#total - this.#seen} events could not be fetched from the agent. ${this.#failure}`;
    this.emit({ type: "note", kind: "cut", text: text.trim() });
  }

  #emitNew({ from, trace }: Report): void {
    if (from > this.#seen) return;
    for (const event of trace.slice(this.#seen - from)) if (event) this.emit(event);
    this.#seen = Math.max(this.#seen, from + trace.length);
  }

  #catchUp(): void {
    if (this.#fetching || this.key === undefined || this.isWhole) return;
    this.#scope ??= new Scope().abortSoonAfter(this.signal, () => AFTER_ABORT_SECONDS, TOO_LONG);
    this.#fetching = this.#fetchMissed(this.key, this.#scope.signal);
  }

  async #fetchMissed(key: string, signal: AbortSignal): Promise<void> {
    try {
      for (let from = -1; !this.isWhole && this.#seen > from; ) {
        from = this.#seen;
        const page = await fetchTask(this.connection, tracePageId(key, from), signal);
        const report = reportIn(page.metadata);
        if (report) this.#emitNew(report);
      }
    } catch (error) {
      this.#failure = messageOf(error).slice(0, 300);
    }
    this.#fetching = undefined;
  }
}
