import type { BenchmarkTask, Judgement } from "../../core/contract/benchmark.js";
import { FatalError, OutageError, SpoiledError, TransientError } from "../../core/contract/errors.js";
import type { Solver } from "../../core/contract/solver.js";
import type { TraceEvent } from "../../core/contract/trace.js";
import { suspendedSeconds } from "../../core/process/suspension.js";
import { backoff, sleep } from "../../core/process/waiting.js";
import type { RunWriter } from "../store/folder.js";
import {
  type AttemptRow,
  type StoredRun,
  type UnscoredAttempt,
  type UnscoredCause,
  unjudgedAttempt,
} from "../store/records.js";
import { readTrace } from "../store/traces.js";
import { type AttemptContext, type AttemptEnd, runAttempt } from "./attempt.js";
import type { OutageWatch } from "./outage.js";
import type { Participant } from "./participant.js";

export interface RepeatOptions {
  signal: AbortSignal;
  maxOutage: number;
  /** False on a served green, where anyone's agent may be the one that claims trouble. */
  trustsAgent: boolean;
  isUp: Participant["isUp"];
  outage: OutageWatch;
  /** The run as it was found. */
  stored: StoredRun;
  openTrace: RunWriter["openTrace"];
  onUnscored(row: AttemptRow, cause: UnscoredCause): void;
}

/** What an attempt comes to: it counts, it is run again, or the run stops without it. */
type Decision = "counts" | "again" | Extract<UnscoredCause, "interrupted" | "outage" | "fatal" | "unjudged">;

export interface TaskEnd {
  row: AttemptRow;
  decision: Exclude<Decision, "again">;
  isUnjudged?: boolean | undefined;
}

/** What has happened to one task so far. */
interface History {
  repeats: number;
  suspensions: number;
  /** Sends in a row that failed before any work began. */
  failedSends: number;
  refusals: number;
  /** How many attempts had ended when a busy agent first refused it. */
  endedAtRefusal?: number;
}

const MAX_REPEATS = 3;
const MAX_SUSPENSIONS = 10;
/** Over about 10 s. */
const MAX_SENDS = 7;
const SENDS_BEFORE_CHECK = 4;
/** Connections and tools' time limits do not outlast a longer suspension. */
const SPOILING_SUSPENSION_SECONDS = 10;
/** Bounds one attempt's waiting under rate limits, which can go on without an outage. */
const RATE_LIMIT_CREDIT_SECONDS = 3600;

/** Runs attempts until one counts. An attempt is run again only for what happened to it, never for its verdict. */
export class Repeater {
  #atWork = 0;
  #ended = 0;
  #wasReached = false;

  constructor(
    private readonly context: AttemptContext,
    private readonly options: RepeatOptions,
  ) {}

  async run(task: BenchmarkTask, repeatIndex: number): Promise<TaskEnd> {
    const saved = unjudgedAttempt(this.options.stored, { task_id: task.id, repeat_index: repeatIndex });
    if (saved) return this.#judgeSaved(task, saved);
    const history: History = { repeats: 0, suspensions: 0, failedSends: 0, refusals: 0 };
    for (;;) {
      const before = suspendedSeconds();
      const end = await this.#attempt(task, repeatIndex, history);
      const decision = await this.#decide(end, suspendedSeconds() - before, history);
      if (decision !== "again") return { ...end, decision };
      if (this.options.signal.aborted) return { row: { ...end.row, usage: null }, decision: "interrupted" };
    }
  }

  /** Plays back an answer that an earlier sitting paid for, so that only its judgement is made. */
  async #judgeSaved(task: BenchmarkTask, saved: UnscoredAttempt): Promise<TaskEnd> {
    const { signal, stored, openTrace } = this.options;
    const { reply, ended_by, usage, started_at, elapsed_time, waited_time } = saved;
    const trace = readTrace(stored, saved);
    const solver: Solver = async (_, { emit }) => {
      for (const event of trace) emit(event);
      return { reply: reply ?? "", endedBy: ended_by ?? null, usage };
    };
    const options = { signal, emit: openTrace(saved), maxWait: undefined, maxCredit: 0, onRepeat: () => {} };
    const { row, error, isUnjudged } = await runAttempt({ ...this.context, solver }, task, saved.repeat_index, options);
    const decision = error && signal.aborted ? "interrupted" : isUnjudged ? stopFor(error) : "counts";
    const judgement = withEarlierCost(row.judgement, saved.judgement);
    return {
      row: { ...row, reply: reply ?? "", usage, started_at, elapsed_time, waited_time, judgement },
      decision,
      isUnjudged: decision !== "counts",
    };
  }

  async #attempt(task: BenchmarkTask, repeatIndex: number, history: History): Promise<AttemptEnd> {
    const { signal, maxOutage, trustsAgent, outage, onUnscored } = this.options;
    const isBelieved = trustsAgent || history.repeats < MAX_REPEATS;
    const credit = maxOutage + (trustsAgent ? RATE_LIMIT_CREDIT_SECONDS : this.context.settings.timeout);
    const store = this.options.openTrace({ task_id: task.id, repeat_index: repeatIndex });
    const emit = (event: TraceEvent): void => {
      store(event);
      if (event.type === "model") outage.progress();
    };
    let isOpen = true;
    this.#atWork++;
    const end = await runAttempt(this.context, task, repeatIndex, {
      signal,
      emit,
      maxWait: isBelieved ? maxOutage : undefined,
      maxCredit: isBelieved ? credit : 0,
      onWait: ({ cause }) => outage.set(history, isOpen && cause?.kind === "outage" ? cause.reason : undefined),
      onRepeat: (row) => onUnscored(row, "lost"),
    });
    this.#atWork--;
    isOpen = false;
    outage.set(history, undefined);
    if (!(end.error instanceof TransientError && end.error.kind === "unreachable")) this.#wasReached = true;
    if (!(end.error instanceof TransientError || end.error instanceof FatalError || signal.aborted)) {
      this.#ended++;
      outage.progress();
    }
    return end;
  }

  async #decide({ row, error, isUnjudged }: AttemptEnd, suspended: number, history: History): Promise<Decision> {
    const { timeout } = this.context.settings;
    const again = (cause: UnscoredCause): Decision => {
      this.options.onUnscored(row, cause);
      return "again";
    };
    if (error && this.options.signal.aborted) return "interrupted";
    if (isUnjudged) return stopFor(error);
    if (suspended >= Math.min(timeout, SPOILING_SUSPENSION_SECONDS) && history.suspensions++ < MAX_SUSPENSIONS)
      return again("suspended");
    if (error instanceof FatalError) return stopFor(error);
    if (error instanceof TransientError) return this.#afterFailedSend(row, error, history);
    // A served green never scores more time than the limit on the agent's word. It gives a new attempt instead.
    const overran = !this.options.trustsAgent && row.waited_time && row.elapsed_time + row.waited_time > timeout;
    return (error instanceof SpoiledError || overran) && history.repeats++ < MAX_REPEATS ? again("endpoint") : "counts";
  }

  async #afterFailedSend(row: AttemptRow, error: TransientError, history: History): Promise<Decision> {
    if (error.kind === "busy") return this.#afterRefusal(error, history);
    const hadBegun = error.kind === "broken" && (row.usage !== null || row.elapsed_time + (row.waited_time ?? 0) > 1);
    history.failedSends = hadBegun ? 1 : history.failedSends + 1;
    const isDoubted =
      this.#wasReached && (hadBegun || error.kind === "unreachable" || history.failedSends >= SENDS_BEFORE_CHECK);
    const isFirst = history.failedSends === 1;
    const wasDown = isDoubted && (await this.#waitUntilUp(error.message, history));
    if (wasDown) history.failedSends = 0;
    // A task that brings its agent down each time must end too.
    if ((hadBegun || (wasDown && error.kind === "broken")) && history.repeats++ >= MAX_REPEATS) return "counts";
    if (history.failedSends >= MAX_SENDS) return error.kind === "unreachable" ? "fatal" : "counts";
    if (isFirst && error.kind === "broken") this.options.onUnscored(row, "lost");
    if (!wasDown) await this.#pause(history.failedSends);
    return "again";
  }

  /** An agent at its limit is waited for. It is down if it takes no task at all, and at fault if it refuses only this. */
  async #afterRefusal(error: TransientError, history: History): Promise<Decision> {
    history.endedAtRefusal ??= this.#ended;
    const isIdle = this.#atWork === 0;
    if (isIdle && this.#ended > history.endedAtRefusal && ++history.failedSends >= MAX_SENDS) return "counts";
    if (isIdle) this.options.outage.set(history, error.message);
    await this.#pause(++history.refusals);
    this.options.outage.set(history, undefined);
    return "again";
  }

  /** False if the agent was up all along. */
  async #waitUntilUp(reason: string, history: History): Promise<boolean> {
    const { isUp, outage, signal } = this.options;
    let checks = 0;
    while (isUp && !signal.aborted && !(await isUp(signal))) {
      outage.set(history, reason);
      await this.#pause(Math.min(++checks, 4));
    }
    outage.set(history, undefined);
    if (checks > 0 && !signal.aborted) outage.progress();
    return checks > 0;
  }

  #pause(failures: number): Promise<void> {
    return sleep(backoff(failures, 200, 4000), this.options.signal).catch(() => {});
  }
}

/** Tries that gave no verdict were paid for too. */
function withEarlierCost(latest: Judgement | undefined, earlier: Judgement | undefined): Judgement | undefined {
  if (!latest || !earlier?.cost) return latest ?? earlier;
  return { ...latest, cost: (latest.cost ?? 0) + earlier.cost };
}

function stopFor(error: unknown): "outage" | "fatal" | "unjudged" {
  if (error instanceof OutageError) return "outage";
  return error instanceof FatalError ? "fatal" : "unjudged";
}
