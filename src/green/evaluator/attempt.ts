import type { BenchmarkTask, OpenTask, Verdict } from "../../core/contract/benchmark.js";
import { DeadlineError, FatalError, JudgeError, messageOf } from "../../core/contract/errors.js";
import { leakMarksFor } from "../../core/contract/leak-marks.js";
import { costOf, type Prices } from "../../core/contract/prices.js";
import type { Attempt, Solver } from "../../core/contract/solver.js";
import { stamped } from "../../core/contract/trace.js";
import { addUsage, type Usage, usageOf } from "../../core/contract/usage.js";
import { abortable } from "../../core/process/waiting.js";
import { redactDeep, redactor } from "../../core/settings/secrets.js";
import type { LoadedBenchmark } from "../benchmarks/index.js";
import { type AttemptRow, type Obstacle, obstacleIn, type RunSettings } from "../store/records.js";
import { Delivery, type DeliveryTerms } from "./deliver.js";

/** What all of a run's attempts share. */
export interface AttemptContext {
  benchmark: LoadedBenchmark;
  solver: Solver;
  settings: Pick<RunSettings, "timeout" | "max_steps">;
  prices: Prices | undefined;
  secrets: readonly string[];
}

export interface AttemptOptions extends Omit<DeliveryTerms, "timeout" | "onRepeat"> {
  /** Seconds for which the agent may wait out an outage. Undefined when it must do its best without. */
  maxWait: number | undefined;
  /** The solver started over by itself. `row` holds what the lost try had used. */
  onRepeat(row: AttemptRow): void;
}

export interface AttemptEnd {
  row: AttemptRow;
  /** What kept it from an answer. */
  error?: unknown;
  /** The agent answered and the judge did not, so the row's reply can be judged later. */
  isUnjudged?: boolean;
}

/** Bounds what is stored of an agent that floods. It is scored on all that it said. */
const MAX_REPLY_CHARS = 100_000;

/** One attempt at one task. It never rejects: any failure becomes its row. */
export async function runAttempt(
  context: AttemptContext,
  task: BenchmarkTask,
  repeatIndex: number,
  options: AttemptOptions,
): Promise<AttemptEnd> {
  const { timeout, max_steps: maxSteps } = context.settings;
  const { signal, maxWait } = options;
  // A text that the dataset holds is no secret of ours, and replacing it would change a later scoring.
  const secrets = context.secrets.filter((secret) => !task.gold?.includes(secret) && !task.question.includes(secret));
  const redact = redactor({ secrets });
  const obstacles = new Set<Obstacle>();
  let traced: Usage | null = null;
  let attempt: Attempt | undefined;
  let open: OpenTask | undefined;
  let times: Times | undefined;

  const delivery = new Delivery({
    ...options,
    timeout,
    emit: stamped((event) => {
      if (event.type !== "context") traced = addUsage([traced, usageOf([event])]);
      for (const obstacle of obstacleIn(event)) obstacles.add(obstacle);
      options.emit(redactDeep(event, redact));
    }),
    onRepeat(reason) {
      options.onRepeat(rowOf(failure(task, reason)));
      traced = null;
    },
  });
  const rowOf = (ending: Ending, times = timesOf(delivery)): AttemptRow => {
    const said = { reply: attempt?.reply.slice(-MAX_REPLY_CHARS) ?? null, ended_by: attempt?.endedBy ?? null };
    const usage = priced(attempt?.usage ?? traced, context.prices);
    const id = { task_id: task.id, repeat_index: repeatIndex, level: task.level };
    return { ...id, ...redactDeep({ ...ending, ...said }, redact), usage, ...times, obstacles: [...obstacles] };
  };

  try {
    open = await context.benchmark.open(task);
    const question = {
      ...open.question,
      limits: { maxSteps, maxWait },
      leakMarks: leakMarksFor(task.id),
      repeat: repeatIndex,
    };
    attempt = await delivery.send(context.solver, question);
    times = timesOf(delivery);
    return { row: rowOf(answered(await abortable(Promise.resolve(open.judge(attempt, { signal })), signal)), times) };
  } catch (error) {
    const canWait = error instanceof JudgeError || error instanceof FatalError || signal.aborted;
    const isUnjudged = attempt !== undefined && canWait && context.benchmark.traits.rescorable;
    return { row: rowOf(failure(task, error), times), error, isUnjudged };
  } finally {
    await open?.close();
  }
}

type Ending = Pick<AttemptRow, "is_correct" | "status" | "predicted_answer" | "error" | "judgement">;
type Times = Pick<AttemptRow, "started_at" | "elapsed_time" | "waited_time">;

function answered({ correct, predicted, judgement }: Verdict): Ending {
  return {
    is_correct: correct,
    status: "answered",
    predicted_answer: predicted.slice(-MAX_REPLY_CHARS),
    error: null,
    judgement,
  };
}

function failure(task: BenchmarkTask, error: unknown): Ending {
  return {
    is_correct: task.gold === null ? null : false,
    status: error instanceof DeadlineError ? "timeout" : "error",
    predicted_answer: null,
    error: messageOf(error).slice(0, 2000),
    ...(error instanceof JudgeError && {
      judgement: { reason: "No verdict.", prompt_tokens: null, completion_tokens: null, cost: error.cost },
    }),
  };
}

function timesOf({ startedAt, clock }: Delivery): Times {
  const rounded = (seconds: number): number => Math.round(Math.max(seconds, 0) * 1000) / 1000;
  return {
    started_at: startedAt.toISOString(),
    elapsed_time: rounded(clock.seconds),
    waited_time: rounded(clock.waited),
  };
}

/** Null when the agent said nothing at all of what it used. */
function priced(usage: Usage | null, prices: Prices | undefined): Usage | null {
  if (!usage || Object.values(usage).every((value) => value === null)) return null;
  const tokens = { prompt: usage.prompt_tokens, cached: usage.cached_tokens, completion: usage.completion_tokens };
  return { ...usage, cost: usage.cost ?? costOf(tokens, prices) };
}
