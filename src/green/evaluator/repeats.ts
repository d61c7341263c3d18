import { MAX_PACED_SECONDS } from "../../core/attempt/context.js";
import { suspendedSeconds } from "../../core/attempt/suspension.js";
import type { BenchmarkTask } from "../../core/contract/benchmark.js";
import { type Failure, isTrouble, kindOf, stopsRun, whatFollows } from "../../core/contract/failure.js";
import type { Solver } from "../../core/contract/solver.js";
import type { Emit, EventOf } from "../../core/contract/trace.js";
import { backoff, sleep } from "../../core/process/waiting.js";
import { oneLine } from "../../core/text/terminal-text.js";
import { totalCost } from "../analysis/statistics.js";
import {
  type AttemptId,
  type AttemptRow,
  isSameAttempt,
  latestSetup,
  obstacleIn,
  type StoredRun,
  type UnscoredAttempt,
} from "../store/records.js";
import { readTrace } from "../store/traces.js";
import { type AttemptEnd, type RunContext, runAttempt } from "./attempt.js";
import { cutOffWork, type EarlierWork, inheritedWork } from "./earlier-work.js";
import type { OutageWatch } from "./outage.js";

/** What an attempt comes to: it counts, it is run again, or the run stops without it. */
type Decision = "counts" | "again" | "interrupted" | StopCause;
type StopCause = "outage" | "fatal" | "unjudged" | "cost";

export interface TaskEnd extends AttemptEnd {
  decision: Exclude<Decision, "again">;
}

interface TaskHistory {
  repeats: number;
  /** Repeats that no task can cause, as for a suspension. */
  restarts: number;
  /** Sends in a row that failed before any work began. */
  failedSends: number;
  refusals: number;
  /** How many attempts had ended when a busy agent first refused it. */
  endedAtRefusal?: number;
}

const SENDS_BEFORE_CHECK = 4;
/** Connections and tools' time limits do not outlast a longer suspension. */
const SPOILING_SUSPENSION_SECONDS = 10;

/** Any agent can send such notes, so what is kept of them is bounded. */
const MAX_NOTES = 20;
const MAX_NOTE_CHARS = 300;

/** Runs attempts until one counts. An attempt is run again only for what happened to it, never for its verdict. */
export class Repeater {
  #atWork = 0;
  #ended = 0;
  #wasReached = false;
  readonly #stored: StoredRun;
  readonly #inherited: ReturnType<typeof inheritedWork>;

  constructor(
    private readonly context: RunContext,
    private readonly outage: OutageWatch,
    private readonly signal: AbortSignal,
  ) {
    this.#stored = context.writer.current();
    this.#inherited = inheritedWork(this.#stored);
  }

  async run(task: BenchmarkTask, repeatIndex: number): Promise<TaskEnd> {
    const id = { task_id: task.id, repeat_index: repeatIndex };
    const saved = this.#stored.unscored.find((entry) => entry.cause === "unjudged" && isSameAttempt(entry, id));
    if (saved) return this.#judgeSaved(task, saved);
    const history: TaskHistory = { repeats: 0, restarts: 0, failedSends: 0, refusals: 0 };
    for (let cutOff = cutOffWork(this.#stored, id); ; cutOff = undefined) {
      const before = suspendedSeconds();
      const end = await this.#attempt(task, id, history, cutOff ?? this.#inherited(id));
      const decision = await this.#decide(end, suspendedSeconds() - before, history);
      if (decision !== "again") return { ...end, decision };
      if (this.signal.aborted) return { row: { ...end.row, usage: null }, decision: "interrupted" };
    }
  }

  /** Plays back an answer that an earlier launch paid for, so that only its judgement is made. */
  async #judgeSaved(task: BenchmarkTask, saved: UnscoredAttempt): Promise<TaskEnd> {
    const { signal } = this;
    const { reply, ended_by, usage, started_at, elapsed_time, waited_time } = saved;
    const trace = readTrace(this.#stored, saved);
    const store = this.context.writer.openTrace(saved);
    for (const event of trace) store(event);
    // Its cost is in the ledger already.
    const solver: Solver = async () => ({ reply: reply ?? "", endedBy: ended_by ?? null, usage: null });
    const options = { signal, emit: store };
    const { row, error, isUnjudged } = await runAttempt({ ...this.context, solver }, task, saved.repeat_index, options);
    const decision = error && signal.aborted ? "interrupted" : isUnjudged ? stopFor(error) : "counts";
    const obstacles = [...new Set(trace.flatMap(obstacleIn))];
    // Tries that gave no verdict were paid for too.
    const cost = totalCost([row.judgement?.cost, saved.judgement?.cost]);
    const judgement = row.judgement ? { ...row.judgement, cost } : saved.judgement;
    return {
      row: { ...row, reply: reply ?? "", usage, started_at, elapsed_time, waited_time, judgement, obstacles },
      decision,
      isUnjudged: decision !== "counts",
    };
  }

  async #attempt(task: BenchmarkTask, id: AttemptId, history: TaskHistory, earlier?: EarlierWork): Promise<AttemptEnd> {
    const { signal, outage, context } = this;
    const { trustsAgent, settings } = context.options;
    const isTrusted = trustsAgent || whatFollows("spoiled", history.repeats + 1) === "retry";
    const credit = settings.maxOutage + (trustsAgent ? MAX_PACED_SECONDS : this.#stored.environment.settings.timeout);
    const store = context.writer.openTrace(id, Boolean(earlier?.parts));
    if (earlier && !earlier.parts) earlier.events.forEach(store);
    const emit: Emit = (event) => {
      store(event);
      if (event.type === "note" && event.kind === "adapted") recordAdaptation(event, context);
      if (event.type === "model") outage.progress();
    };
    let isOpen = true;
    this.#atWork++;
    const end = await runAttempt(context, task, id.repeat_index, {
      signal,
      emit,
      earlier,
      maxWait: isTrusted ? settings.maxOutage : undefined,
      maxCredit: isTrusted ? credit : 0,
      onWait: ({ cause }) => outage.set(history, isOpen && cause?.kind === "outage" ? cause.reason : undefined),
    });
    this.#atWork--;
    isOpen = false;
    outage.set(history, undefined);
    if (kindOf(end.error) !== "unreachable") this.#wasReached = true;
    if (!(isTrouble(end.error) || stopsRun(end.error) || signal.aborted)) {
      this.#ended++;
      outage.progress();
    }
    return end;
  }

  async #decide({ row, error, isUnjudged }: AttemptEnd, suspended: number, history: TaskHistory): Promise<Decision> {
    const { timeout } = this.#stored.environment.settings;
    const again = (cause: UnscoredAttempt["cause"]): Decision => {
      setAside(this.context, row, cause);
      return "again";
    };
    if (error && this.signal.aborted) return "interrupted";
    if (isUnjudged) return stopFor(error);
    const isSuspended = suspended >= Math.min(timeout, SPOILING_SUSPENSION_SECONDS);
    if (isSuspended && whatFollows("suspended", ++history.restarts) === "retry") return again("suspended");
    if (stopsRun(error)) return stopFor(error);
    if (isTrouble(error)) return this.#afterFailedSend(row, error as Failure, history);
    // A served green never scores more time than the limit on the agent's word. It gives a new attempt instead.
    const overran =
      !this.context.options.trustsAgent && row.waited_time && row.elapsed_time + row.waited_time > timeout;
    const kind = overran ? "spoiled" : kindOf(error);
    const count = kind === "returned" ? ++history.restarts : ++history.repeats;
    return whatFollows(kind, count) === "retry" ? again(kind === "spoiled" ? "endpoint" : "lost") : "counts";
  }

  async #afterFailedSend(row: AttemptRow, error: Failure, history: TaskHistory): Promise<Decision> {
    if (error.kind === "busy") return this.#afterRefusal(error, history);
    const hadBegun = error.kind === "broken" && (row.usage !== null || row.elapsed_time + (row.waited_time ?? 0) > 1);
    history.failedSends = hadBegun ? 1 : history.failedSends + 1;
    const isDoubted =
      this.#wasReached && (hadBegun || error.kind === "unreachable" || history.failedSends >= SENDS_BEFORE_CHECK);
    const isFirst = history.failedSends === 1;
    const wasDown = isDoubted && (await this.#waitUntilUp(error.message, history));
    if (wasDown) history.failedSends = 0;
    // A task that brings its agent down each time must end too.
    if ((hadBegun || (wasDown && error.kind === "broken")) && whatFollows("lost", ++history.repeats) !== "retry")
      return "counts";
    if (whatFollows(error.kind, history.failedSends - 1) !== "retry")
      return error.kind === "unreachable" ? "fatal" : "counts";
    if (isFirst && error.kind === "broken") setAside(this.context, row, "lost");
    if (!wasDown) await this.#pause(history.failedSends);
    return "again";
  }

  /** An agent at its limit is waited for. It is down if it takes no task at all, and at fault if it refuses only this. */
  async #afterRefusal(error: Failure, history: TaskHistory): Promise<Decision> {
    history.endedAtRefusal ??= this.#ended;
    const isIdle = this.#atWork === 0;
    if (isIdle && this.#ended > history.endedAtRefusal && whatFollows("busy", ++history.failedSends) !== "retry")
      return "counts";
    if (isIdle) this.outage.set(history, error.message);
    await this.#pause(++history.refusals);
    this.outage.set(history, undefined);
    return "again";
  }

  /** False if the agent was up all along. */
  async #waitUntilUp(reason: string, history: TaskHistory): Promise<boolean> {
    const { context, outage, signal } = this;
    let checks = 0;
    while (context.isUp && !signal.aborted && !(await context.isUp(signal))) {
      outage.set(history, reason);
      await this.#pause(Math.min(++checks, 4));
    }
    outage.set(history, undefined);
    if (checks > 0 && !signal.aborted) outage.progress();
    return checks > 0;
  }

  #pause(failures: number): Promise<void> {
    return sleep(backoff(failures, 200, 4000), this.signal).catch(() => {});
  }
}

/** Stores an attempt that was paid for and does not count. */
export function setAside({ writer, log }: RunContext, row: AttemptRow, cause: UnscoredAttempt["cause"]): void {
  writer.recordUnscored({ ...row, cause, reply: cause === "unjudged" ? row.reply : undefined });
  log.warn({ task: row.task_id, cause, error: row.error }, "attempt not scored");
}

function stopFor(error: unknown): StopCause {
  return (["outage", "unjudged", "cost"] as const).find((kind) => kind === kindOf(error)) ?? "fatal";
}

/** When an endpoint makes the agent change its requests, says so once, and records what is really sent. */
function recordAdaptation(event: EventOf<"note">, { writer, tell }: RunContext): void {
  const setup = latestSetup(writer.environment);
  const { adapted, profile } = setup.agent;
  const known = adapted?.notes ?? [];
  const text = oneLine(event.text, MAX_NOTE_CHARS);
  if (known.includes(text) || known.length >= MAX_NOTES) return;
  const requested = adapted?.requested ?? profile?.model ?? null;
  setup.agent = { ...setup.agent, adapted: { notes: [...known, text], requested } };
  const { model: name, api, ...sampling } = event.sent ?? {};
  if (profile?.model && name === profile.model.name)
    setup.agent.profile = { ...profile, model: { ...profile.model, api: String(api), sampling } };
  writer.saveEnvironment();
  tell(text);
}
