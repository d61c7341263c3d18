import { partition, range, sumBy } from "es-toolkit";
import type { BenchmarkTask } from "../../core/contract/benchmark.js";
import { messageOf } from "../../core/contract/errors.js";
import type { OnProgress } from "../../core/contract/progress.js";
import type { TraceEvent } from "../../core/contract/trace.js";
import { Scope } from "../../core/process/waiting.js";
import { secondsText } from "../analysis/wording.js";
import { type AttemptRow, attemptKey, paidAttempts, probeIndex } from "../store/records.js";
import type { RunContext } from "./attempt.js";
import { OutageWatch } from "./outage.js";
import type { Stop } from "./pacer.js";
import { Repeater, setAside, type TaskEnd } from "./repeats.js";
import type { Tally } from "./tally.js";

/** Whoever waits for an evaluation. */
export interface Watcher {
  signal: AbortSignal;
  onProgress?: OnProgress;
  /** The run has its folder, and its first attempt is about to start. */
  onStart?(dir: string): void;
  /** Called once before the first attempt, without a row. */
  onTally?(tally: Tally, row?: AttemptRow, trace?: TraceEvent[]): void;
  /** The run starts or stops waiting. `onProgress` gets the reason, which is not public. */
  onOutage?(isWaiting: boolean): void;
}

const ANSWERS_ARE_KEPT = "Answers without a verdict are kept, and a resume judges them.";

const MAX_ALIKE = 5;

/** Runs each attempt that the folder lacks, some at a time, and stores it as it ends. */
export class Schedule {
  /** As the positions of `PendingWork`. */
  #pending: number[];
  readonly #tally: Tally;
  readonly #streak: ErrorStreak;
  readonly #scope: Scope;
  /** By task id, the probes that have yet to count. One that has begun says whether it did. */
  readonly #probes: Map<string, Promise<boolean> | undefined>;
  #next = 0;
  #stop: Stop | undefined;
  /** Kept apart, so that it hides no fault of the attempts that are still under way. */
  #pacerStop: Stop | undefined;
  /** The other tasks go on. */
  #judgeStop: Stop | undefined;

  constructor(
    private readonly context: RunContext,
    private readonly watcher: Watcher,
  ) {
    const run = context.writer.current();
    const { tasks, rows, unscored, probes, environment } = run;
    const { repeat } = environment.settings;
    const kept = rows.filter((row) => !(context.options.retryErrors && row.status === "error"));
    const suspects = new Set(unscored.filter(({ cause }) => cause === "streak").map(attemptKey));
    // Every task's first attempt comes before any second one, so that a run that is stopped early covers the most tasks.
    const keys = range(repeat).flatMap((at) => tasks.map(({ task_id }) => attemptKey({ task_id, repeat_index: at })));
    const ended = new Set(kept.map(attemptKey));
    const missing = range(keys.length).filter((position) => !ended.has(keys[position] ?? ""));
    this.#pending = partition(missing, (position) => !suspects.has(keys[position] ?? "")).flat();
    this.#tally = kept.reduce(counted, { done: 0, total: keys.length, correct: 0, errors: 0 });
    this.#streak = new ErrorStreak(suspects);
    const unprobed = environment.probed?.filter((id) => !probes.some(({ task_id }) => task_id === id));
    this.#probes = new Map(unprobed?.map((id) => [id, undefined]));
    context.ledger.add(sumBy(paidAttempts(run), ({ usage, judgement }) => (usage?.cost ?? 0) + (judgement?.cost ?? 0)));
    this.#scope = new Scope(watcher.signal);
  }

  async run(): Promise<Stop | undefined> {
    const { options, writer, tell } = this.context;
    const announce = (text: string, isWaiting: boolean): void => {
      tell(text);
      this.watcher.onOutage?.(isWaiting);
    };
    const outage = new OutageWatch(options.settings.maxOutage, announce, (reason) => this.#giveUp(reason));
    const repeater = new Repeater(this.context, outage, this.#scope.signal);
    this.watcher.onTally?.(this.#tally);
    const { concurrency } = writer.environment.settings;
    this.#pending = options.pacer?.begin({ positions: this.#pending, concurrency }) ?? this.#pending;
    await Promise.all(range(concurrency).map(() => this.#work(repeater)));
    outage.close();
    this.#scope.end();
    this.#settleHeldErrors();
    if (this.#tally.done === this.#tally.total) return undefined;
    if (this.watcher.signal.aborted) return { cause: "interrupted", message: "Interrupted." };
    // The attempts that were under way at the stop have been paid for since.
    const stop = this.#stop ?? this.#pacerStop ?? this.#judgeStop;
    return (stop?.cause === "cost" && this.#overBudget()) || stop;
  }

  #overBudget(): Stop | undefined {
    const { failure } = this.context.ledger;
    return failure && { cause: "cost", message: failure.message };
  }

  async #work(repeater: Repeater): Promise<void> {
    const { tasks } = this.context;
    const { pacer } = this.context.options;
    while (!this.#scope.signal.aborted) {
      this.#stop ??= this.#overBudget();
      if (this.#stop) return;
      const position = this.#pending[this.#next++];
      const task = position === undefined ? undefined : tasks[position % tasks.length];
      if (position === undefined || !task) return;
      const refusal = pacer && (await pacer.turn(position));
      this.#pacerStop ??= refusal;
      if (refusal) return;
      try {
        const isProbed = !this.#probes.has(task.id) || (await this.#probeOnce(task, repeater));
        const end = isProbed && (await repeater.run(task, Math.floor(position / tasks.length)));
        if (end && end.decision === "counts") this.#count(end.row);
        else if (end) this.#stopFor(end);
      } catch (error) {
        this.#failStorage(error);
      }
      pacer?.attemptEnded?.(this.#stop ?? this.#overBudget());
    }
  }

  /** Every attempt at a task waits for its probe, so that no cache of the agent's can explain a right one. */
  #probeOnce(task: BenchmarkTask, repeater: Repeater): Promise<boolean> {
    const probe = async (): Promise<boolean> => {
      const end = await repeater.run(task, probeIndex(this.context.writer.environment));
      if (end.decision === "counts") this.context.writer.recordProbe(end.row);
      else this.#stopFor(end);
      return end.decision === "counts";
    };
    const probing = this.#probes.get(task.id) ?? probe();
    this.#probes.set(task.id, probing);
    return probing;
  }

  /** For an attempt that does not count, and so stops the run or was stopped with it. */
  #stopFor({ row, decision, isUnjudged }: TaskEnd): void {
    const message = row.error ?? "";
    if (decision === "outage") this.#giveUp(message);
    if (decision === "fatal" || decision === "cost") this.#stop ??= { cause: decision, message };
    if (decision === "unjudged") this.#judgeStop ??= { cause: decision, message: `${message} ${ANSWERS_ARE_KEPT}` };
    if (isUnjudged) setAside(this.context, row, "unjudged");
    else if (decision === "outage" || decision === "fatal") setAside(this.context, row, decision);
    else if (row.usage) setAside(this.context, row, "interrupted");
  }

  #count(row: AttemptRow): void {
    // Once the run stops for a fault, an answer that was still under way does not clear the errors of suspicion.
    for (const ready of this.#blamed() && row.status !== "error" ? [row] : this.#streak.add(row)) this.#store(ready);
    // A run in which every task has failed has nothing left to save, and keeps its rows.
    const isWorthStopping = this.#next < this.#pending.length || this.#tally.done > this.#tally.errors;
    if (this.#streak.isLong && isWorthStopping) this.#stop ??= { cause: "streak", message: this.#streak.message };
    if (this.context.ledger.isCapped) this.#stop ??= withoutCost(row);
  }

  /** The fault that stopped the run, if it may have caused the errors that are held back. */
  #blamed(): "fatal" | "streak" | "outage" | undefined {
    const cause = this.#stop?.cause;
    return cause === "fatal" || cause === "streak" || cause === "outage" ? cause : undefined;
  }

  #settleHeldErrors(): void {
    const cause = this.#blamed();
    try {
      for (const row of this.#streak.take()) {
        if (cause) setAside(this.context, row, cause);
        else this.#store(row);
      }
    } catch (error) {
      this.#failStorage(error);
    }
  }

  #store(row: AttemptRow): void {
    const trace = this.context.writer.record(row);
    this.watcher.onTally?.(counted(this.#tally, row), row, trace);
  }

  #giveUp(reason: string): void {
    const waited = secondsText(this.context.options.settings.maxOutage);
    this.#stop ??= { cause: "outage", message: `The outage outlasted --max-outage (${waited}). ${reason}` };
    this.#scope.abort();
  }

  /** What cannot be stored would be paid for and lost, so the other attempts stop too. */
  #failStorage(error: unknown): void {
    if (!this.#scope.signal.aborted) this.#stop = { cause: "storage", message: messageOf(error) };
    this.#scope.abort();
  }
}

function counted(tally: Tally, row: AttemptRow): Tally {
  tally.done++;
  tally.correct += Number(row.is_correct === true);
  tally.errors += Number(row.status !== "answered");
  return tally;
}

/** Another team's agent makes its own calls, so the cap can go only by what it reports. */
function withoutCost({ status, usage }: AttemptRow): Stop | undefined {
  if (status !== "answered" || (usage?.cost ?? null) !== null) return undefined;
  const remedy =
    (usage?.prompt_tokens ?? null) === null
      ? "The agent reports no tokens either. If it is a wrapped command, add --meter to gaia wrap."
      : "Give --prices.";
  return { cause: "cost", message: `--max-cost cannot be kept, because no cost is reported. ${remedy}` };
}

/**
 * Holds back the rows of errors until an attempt shows that the agent still works. Many alike in a row point to a
 * fault of the account or the agent, however it is worded, and are then no tasks' fault.
 */
class ErrorStreak {
  #held: AttemptRow[] = [];
  #workedAt = 0;

  /** `suspects` have stopped the run once before. If they fail again, it is their own fault. */
  constructor(private readonly suspects: ReadonlySet<string>) {}

  /** Gives the rows that can now be stored. */
  add(row: AttemptRow): AttemptRow[] {
    if (row.status === "error" && this.suspects.has(attemptKey(row))) return [row];
    this.#held.push(row);
    if (row.status === "error") return [];
    this.#workedAt = Date.now();
    return this.take();
  }

  /** Slow failures end together at last, so only those count that began after the agent last worked. */
  get isLong(): boolean {
    const latest = this.#held.filter((row) => Date.parse(row.started_at) >= this.#workedAt).slice(-MAX_ALIKE);
    return latest.length === MAX_ALIKE && new Set(latest.map(wordingOf)).size === 1;
  }

  get message(): string {
    return `${MAX_ALIKE} tasks in a row failed alike. ${this.#held.at(-1)?.error}`;
  }

  take(): AttemptRow[] {
    return this.#held.splice(0);
  }
}

/** Without request ids, counts and times. */
function wordingOf({ error }: AttemptRow): string {
  return (error ?? "").replace(/[\w-]+/g, (word) => (/\d/.test(word) || word.length > 24 ? "#" : word));
}
