import { sumBy } from "es-toolkit";
import { UsageError } from "../../core/contract/errors.js";
import { isLoopReply, type TraceEvent } from "../../core/contract/trace.js";
import { originOf } from "../analysis/rerun.js";
import { whyNotRestorable } from "../benchmarks/index.js";
import { type AttemptId, endOf, isSameAttempt, type StoredRun, type UnscoredAttempt } from "../store/records.js";
import { readWholeTrace } from "../store/traces.js";

export interface EarlierWork {
  /** With their images. */
  events: TraceEvent[];
  /** The time that they took, on the attempt's clock. */
  seconds: number;
  /** Where they were cut off in this run: the entries that have counted them so far. Else they are another run's. */
  parts?: UnscoredAttempt[];
}

/** Steps go to the agent with the question, in one request. */
const MAX_CHARS = 30e6;
const STOPS: UnscoredAttempt["cause"][] = ["interrupted", "outage", "fatal"];

/** Throws, before anything is spent, unless every attempt of a rerun has the steps that it is to keep. */
export function checkRerunSteps(run: Pick<StoredRun, "dir" | "environment" | "tasks">): void {
  const step = run.environment.rerun?.from_step;
  if (!step) return;
  const origin = originOf(run);
  const reason = whyNotRestorable(origin.environment) ?? whyNotRestorable(run.environment);
  if (reason) throw new UsageError(`--from-step cannot be used: ${reason}.`);
  for (const { task_id, question } of run.tasks) {
    if (origin.tasks.find((task) => task.task_id === task_id)?.question !== question)
      throw new UsageError(`--from-step cannot be used: the question of ${task_id} has changed.`);
    for (let repeat_index = 0; repeat_index < run.environment.settings.repeat; repeat_index++) {
      const trace = traceToKeep(origin, { task_id, repeat_index });
      const last = trace.filter(isMainStep).at(-1)?.step ?? 0;
      if (step > last)
        throw new UsageError(`--from-step is ${step}, but the last stored step of ${task_id} is ${last}.`);
      if (!fits(stepsBefore(step, trace))) throw new UsageError(`The steps of ${task_id} are too large to restore.`);
    }
  }
}

/** What an earlier launch left of this attempt. */
export function cutOffWork(run: StoredRun, id: AttemptId): EarlierWork | undefined {
  const own = run.unscored.filter((entry) => isSameAttempt(entry, id));
  const cause = own.at(-1)?.cause;
  if (!cause || !STOPS.includes(cause) || whyNotRestorable(run.environment)) return undefined;
  if (run.rows.some((row) => isSameAttempt(row, id))) return undefined;
  const events = readWholeTrace(run, id);
  if (!events.some(isMainStep) || !fits(events)) return undefined;
  const began = events.find(({ inherited }) => !inherited)?.at ?? 0;
  const parts = own.filter((entry) => STOPS.includes(entry.cause) && endOf(entry) >= began);
  return { events, seconds: workedSeconds(events), parts };
}

/** Gives each attempt the steps that `gaia rerun --from-step` keeps. */
export function inheritedWork(run: StoredRun): (id: AttemptId) => EarlierWork | undefined {
  const step = run.environment.rerun?.from_step ?? 1;
  if (step <= 1) return () => undefined;
  const origin = originOf(run);
  return (id) => {
    const events = stepsBefore(step, traceToKeep(origin, id));
    return { events: events.map((event) => ({ ...event, inherited: true })), seconds: workedSeconds(events) };
  };
}

/** A rerun with more repeats than its origin goes through the origin's again. */
function traceToKeep(origin: StoredRun, { task_id, repeat_index }: AttemptId): TraceEvent[] {
  return readWholeTrace(origin, { task_id, repeat_index: repeat_index % origin.environment.settings.repeat });
}

function isMainStep(event: TraceEvent): event is TraceEvent & { type: "model" } {
  return isLoopReply(event) && !event.member && !event.purpose;
}

function fits(events: TraceEvent[]): boolean {
  return sumBy(events, (event) => JSON.stringify(event).length) <= MAX_CHARS;
}

/** They end with the request for that step. Its reply is in the conversation just before its own event. */
function stepsBefore(step: number, trace: TraceEvent[]): TraceEvent[] {
  const end = trace.findIndex((event) => isMainStep(event) && event.step >= step);
  const before = trace[end - 1];
  return trace.slice(0, before?.type === "context" && before.messages.at(-1)?.role === "assistant" ? end - 1 : end);
}

/**
 * A call that was cut off costs no time, but for its sub-agent's steps, which are kept. A step's calls may have run side
 * by side, and then took less than their sum.
 */
function workedSeconds(events: readonly TraceEvent[], member?: string): number {
  const steps: { at: number; model: number; sum: number; span: number; subAgents: Set<string> }[] = [];
  for (const event of events) {
    const step = steps.at(-1);
    if (event.member !== member) {
      if (event.member && !member) step?.subAgents.add(event.member);
    } else if (isLoopReply(event))
      steps.push({ at: event.at ?? 0, model: event.seconds, sum: 0, span: 0, subAgents: new Set() });
    else if (event.type === "tool" && !event.cut && step)
      Object.assign(step, { sum: step.sum + event.seconds, span: ((event.at ?? Infinity) - step.at) / 1000 });
  }
  return sumBy(steps, ({ model, sum, span, subAgents }) => {
    const delegated = [...subAgents].map((name) => workedSeconds(events, name));
    return model + Math.max(Math.min(sum, span), ...delegated);
  });
}
