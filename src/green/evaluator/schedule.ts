import { partition, range, sumBy } from "es-toolkit";
import type { BenchmarkTask } from "../../core/contract/benchmark.js";
import { messageOf } from "../../core/contract/errors.js";
import type { TraceEvent } from "../../core/contract/trace.js";
import { Scope } from "../../core/process/waiting.js";
import { secondsText } from "../analysis/wording.js";
import type { RunWriter } from "../store/folder.js";
import { type AttemptRow, attemptKey, paidAttempts, probeIndex, type UnscoredCause } from "../store/records.js";
import type { RunContext } from "./attempt.js";
import { ErrorStreak } from "./error-streak.js";
import { type OutageListener, OutageWatch } from "./outage.js";
import type { RunPacer, Stop } from "./pacer.js";
import { Repeater, type RepeatOptions, type TaskEnd } from "./repeats.js";

export interface Tally {
  done: number;
  total: number;
  correct: number;
  errors: number;
}

export interface ScheduleOptions extends Omit<RepeatOptions, "outage"> {
  tasks: readonly BenchmarkTask[];
  retryErrors: boolean;
  pacer?: RunPacer | undefined;
  /** Called once before the first attempt, without a row. */
  onTally(tally: Tally, row?: AttemptRow, trace?: TraceEvent[]): void;
  onOutage: OutageListener["onChange"];
}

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
    private readonly writer: RunWriter,
    private readonly options: ScheduleOptions,
  ) {
    const run = writer.current();
    const { tasks, rows, unscored, probes, environment } = run;
    const { repeat } = environment.settings;
    const kept = rows.filter((row) => !(options.retryErrors && row.status === "error"));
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
    this.#scope = new Scope(options.signal);
  }

  async run(): Promise<Stop | undefined> {
    const { options, writer } = this;
    const outage = new OutageWatch(options.maxOutage, {
      onChange: options.onOutage,
      onTooLong: (why) => this.#giveUp(why),
    });
    const repeater = new Repeater(this.context, writer, {
      ...options,
      signal: this.#scope.signal,
      outage,
      onUnscored: (row, cause) => this.#guard(() => this.#setAside(row, cause)),
    });
    options.onTally(this.#tally);
    const { concurrency } = writer.environment.settings;
    this.#pending = options.pacer?.begin({ positions: this.#pending, concurrency }) ?? this.#pending;
    await Promise.all(range(concurrency).map(() => this.#work(repeater)));
    outage.close();
    this.#scope.end();
    this.#guard(() => this.#settleHeldErrors());
    if (this.#tally.done === this.#tally.total) return undefined;
    if (options.signal.aborted) return { cause: "interrupted", message: "Interrupted." };
    // The attempts that were under way at the stop have been paid for since.
    const stop = this.#stop ?? this.#pacerStop ?? this.#judgeStop;
    return (stop?.cause === "cost" && this.#overBudget()) || stop;
  }

  #overBudget(): Stop | undefined {
    const { failure } = this.context.ledger;
    return failure && { cause: "cost", message: failure.message };
  }

  async #work(repeater: Repeater): Promise<void> {
    const { pacer, tasks } = this.options;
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
        if (isProbed) this.#take(await repeater.run(task, Math.floor(position / tasks.length)));
      } catch (error) {
        this.#failStorage(error);
      }
      pacer?.attemptEnded?.(this.#stop ?? this.#overBudget());
    }
  }

  /** Every attempt at a task waits for its probe, so that no cache of the agent's can explain a right one. */
  #probeOnce(task: BenchmarkTask, repeater: Repeater): Promise<boolean> {
    const probe = async (): Promise<boolean> => {
      const end = await repeater.run(task, probeIndex(this.writer.environment));
      if (end.decision === "counts") this.writer.recordProbe(end.row);
      else this.#take(end);
      return end.decision === "counts";
    };
    const probing = this.#probes.get(task.id) ?? probe();
    this.#probes.set(task.id, probing);
    return probing;
  }

  #take({ row, decision, isUnjudged }: TaskEnd): void {
    if (decision === "outage") this.#giveUp(row.error ?? "");
    if (decision === "fatal" || decision === "cost") this.#stop ??= { cause: decision, message: row.error ?? "" };
    if (decision === "unjudged")
      this.#judgeStop ??= {
        cause: "unjudged",
        message: `${row.error} Answers without a verdict are kept, and a resume judges them.`,
      };
    if (decision !== "counts") {
      if (isUnjudged) this.#setAside(row, "unjudged");
      else if (decision === "outage" || decision === "fatal") this.#setAside(row, decision);
      else if (row.usage) this.#setAside(row, "interrupted");
      return;
    }
    // Once the run stops for a fault, an answer that was still under way does not clear the errors of suspicion.
    for (const ready of this.#blamed() && row.status !== "error" ? [row] : this.#streak.add(row)) this.#store(ready);
    // A run in which every task has failed has nothing left to save, and keeps its rows.
    const isWorthStopping = this.#next < this.#pending.length || this.#tally.done > this.#tally.errors;
    if (this.#streak.isLong && isWorthStopping) this.#stop ??= { cause: "streak", message: this.#streak.message };
    if (this.context.ledger.isCapped) this.#stop ??= withoutCost(row);
  }

  /** The fault that stopped the run, if it may have caused the errors that are held back. */
  #blamed(): UnscoredCause | undefined {
    const cause = this.#stop?.cause;
    return cause === "fatal" || cause === "streak" || cause === "outage" ? cause : undefined;
  }

  #settleHeldErrors(): void {
    const cause = this.#blamed();
    for (const row of this.#streak.take()) {
      if (cause) this.#setAside(row, cause);
      else this.#store(row);
    }
  }

  #store(row: AttemptRow): void {
    const trace = this.writer.record(row);
    this.options.onTally(counted(this.#tally, row), row, trace);
  }

  #setAside(row: AttemptRow, cause: UnscoredCause): void {
    this.writer.recordUnscored({ ...row, cause, reply: cause === "unjudged" ? row.reply : undefined });
    this.options.onUnscored(row, cause);
  }

  #giveUp(reason: string): void {
    const waited = secondsText(this.options.maxOutage);
    this.#stop ??= { cause: "outage", message: `The outage outlasted --max-outage (${waited}). ${reason}` };
    this.#scope.abort();
  }

  #guard(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.#failStorage(error);
    }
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
