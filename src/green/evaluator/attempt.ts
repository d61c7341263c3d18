import type { Benchmark, BenchmarkTask, OpenTask } from "../../core/contract/benchmark.js";
import { DeadlineError, FatalError, messageOf } from "../../core/contract/errors.js";
import { leakMarksFor } from "../../core/contract/leak-marks.js";
import { costOf, type Prices } from "../../core/contract/prices.js";
import type { Attempt, Solver } from "../../core/contract/solver.js";
import { type Emit, stamped, type TraceEvent } from "../../core/contract/trace.js";
import { type Usage, usageOf } from "../../core/contract/usage.js";
import { abortable } from "../../core/process/waiting.js";
import { type Redact, redactDeep } from "../../core/settings/secrets.js";
import type { AttemptRow, RunSettings } from "../store/records.js";
import { Clock, deliver } from "./deliver.js";

export interface AttemptContext {
  benchmark: Benchmark;
  solver: Solver;
  settings: Pick<RunSettings, "timeout" | "max_steps">;
  prices: Prices | undefined;
  redact: Redact;
}

export interface Finished {
  row: AttemptRow;
  /** The error would meet every later task too. */
  fatal: boolean;
}

/** Bounds on what is stored of an agent that floods. It is scored on all that it said. */
const MAX_CHARS = 100_000;
const MAX_EVENTS = 10_000;

/** One attempt at one task. Any failure becomes its row; it rejects only when the run is stopped under it. */
export async function runAttempt(
  context: AttemptContext,
  task: BenchmarkTask,
  repeatIndex: number,
  signal: AbortSignal,
  store: Emit,
): Promise<Finished> {
  const { timeout, max_steps } = context.settings;
  const trace: TraceEvent[] = [];
  const emit = stamped((event) => {
    if (trace.length < MAX_EVENTS) trace.push(event);
    store(redactDeep(event, context.redact));
  });
  const clock = new Clock();
  let open: OpenTask | undefined;
  let attempt: Attempt | undefined;
  let seconds: number | undefined;

  const finished = (
    outcome: Pick<AttemptRow, "is_correct" | "status" | "predicted_answer" | "error">,
    fatal = false,
  ): Finished => {
    const row: AttemptRow = {
      task_id: task.id,
      repeat_index: repeatIndex,
      level: task.level,
      ...outcome,
      reply: attempt?.reply.slice(-MAX_CHARS) ?? null,
      ended_by: attempt?.endedBy ?? null,
      usage: priced(attempt?.usage ?? usageOf(trace), context.prices),
      started_at: clock.startedAt.toISOString(),
      elapsed_time: Math.round((seconds ?? clock.seconds) * 1000) / 1000,
    };
    return { row: redactDeep(row, context.redact), fatal };
  };

  try {
    open = await context.benchmark.open(task);
    const question = { ...open.question, limits: { maxSteps: max_steps }, leakMarks: leakMarksFor(task.id) };
    attempt = await deliver(context.solver, question, { timeout, clock, signal, emit });
    seconds = clock.seconds;
    const { correct, predicted } = await abortable(Promise.resolve(open.judge(attempt, { signal })), signal);
    return finished({
      is_correct: correct,
      status: "answered",
      predicted_answer: predicted.slice(-MAX_CHARS),
      error: null,
    });
  } catch (error) {
    signal.throwIfAborted();
    const status = error instanceof DeadlineError ? "timeout" : "error";
    const is_correct = task.gold === null ? null : false;
    return finished(
      { is_correct, status, predicted_answer: null, error: messageOf(error).slice(0, 2000) },
      error instanceof FatalError,
    );
  } finally {
    await open?.close();
  }
}

/** Null when the agent said nothing at all of what it used. */
function priced(usage: Usage, prices: Prices | undefined): Usage | null {
  if (Object.values(usage).every((value) => value === null)) return null;
  const tokens = { prompt: usage.prompt_tokens, cached: usage.cached_tokens, completion: usage.completion_tokens };
  return { ...usage, cost: usage.cost ?? costOf(tokens, prices) };
}
