import { sumBy } from "es-toolkit";
import { Account, type Ledger } from "../../core/attempt/budget.js";
import { type AttemptTerms, openAttempt } from "../../core/attempt/context.js";
import type { BenchmarkTask, OpenTask } from "../../core/contract/benchmark.js";
import { messageOf } from "../../core/contract/errors.js";
import { Failure, kindOf, stopsRun } from "../../core/contract/failure.js";
import { leakMarksFor } from "../../core/contract/leak-marks.js";
import { costOf, type Prices } from "../../core/contract/prices.js";
import type { Attempt } from "../../core/contract/solver.js";
import { type Emit, stamped } from "../../core/contract/trace.js";
import { addUsage, type Usage, usageOf } from "../../core/contract/usage.js";
import type { Log } from "../../core/log.js";
import { abortable, briefly } from "../../core/process/waiting.js";
import { redactDeep, redactor } from "../../core/settings/secrets.js";
import type { GreenSettings } from "../../core/settings/settings.js";
import { round } from "../analysis/statistics.js";
import { withDecoys } from "../audit/probes.js";
import type { LoadedBenchmark } from "../benchmarks/index.js";
import type { ScorerSources } from "../scoring/scorer.js";
import type { RunWriter } from "../store/folder.js";
import { type AttemptRow, type Obstacle, obstacleIn, type RunEnvironment } from "../store/records.js";
import type { EarlierWork } from "./earlier-work.js";
import type { RunPacer } from "./pacer.js";
import type { Participant } from "./participant.js";
import type { RunLog } from "./run-log.js";

export interface RunContext extends Participant {
  benchmark: LoadedBenchmark;
  tasks: readonly BenchmarkTask[];
  writer: RunWriter;
  ledger: Ledger;
  options: EvaluationOptions;
  log: Log;
  /** Warns whoever watches, and the log. */
  tell(text: string): void;
}

interface AttemptOptions extends Pick<AttemptTerms, "maxWait" | "maxCredit" | "onWait"> {
  signal: AbortSignal;
  emit: Emit;
  earlier?: EarlierWork | undefined;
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
/** An attempt that goes on at its very limit still gets to answer. */
const MIN_SECONDS_LEFT = 1;
/** How long a solver that was told to stop gets to cancel its work, before the next task takes its place. */
const CANCEL_WAIT_MS = 1500;

/** One attempt at one task. It never rejects: any failure becomes its row. */
export async function runAttempt(
  run: RunContext,
  task: BenchmarkTask,
  repeatIndex: number,
  options: AttemptOptions,
): Promise<AttemptEnd> {
  const { timeout: whole, max_steps: maxSteps, repeat } = run.writer.environment.settings;
  const { prices, settings } = run.options;
  const { signal, maxWait, earlier } = options;
  const timeout = earlier ? Math.max(Math.ceil((whole - earlier.seconds) * 10) / 10, MIN_SECONDS_LEFT) : whole;
  const carried = addUsage(earlier?.parts?.map(({ usage }) => usage) ?? []);
  // A text that the dataset holds is no secret of ours, and replacing it would change a later scoring.
  const secrets = settings.host.secrets.filter((text) => !task.gold?.includes(text) && !task.question.includes(text));
  const redact = redactor({ secrets });
  const budget = new Account(run.ledger, prices, carried.cost ?? 0);
  const obstacles = new Set<Obstacle>(earlier?.events.flatMap(obstacleIn));
  const withCarried = (usage: Usage | null): Usage | null =>
    earlier?.parts?.length ? addUsage([carried, priced(usage, prices)]) : priced(usage, prices);
  let traced: Usage | null = null;
  let attempt: Attempt | undefined;
  let open: OpenTask | undefined;
  let times: Times = { started_at: new Date().toISOString(), elapsed_time: 0, waited_time: 0 };

  const emit = stamped((event) => {
    if (event.type !== "context") traced = addUsage([traced, usageOf([event])]);
    if (event.type === "model") budget.raiseTo(withCarried(traced)?.cost ?? 0);
    for (const obstacle of obstacleIn(event)) obstacles.add(obstacle);
    options.emit(redactDeep(event, redact));
  });
  const rowOf = (ending: Ending): AttemptRow => {
    const said = { reply: attempt?.reply.slice(-MAX_REPLY_CHARS) ?? null, ended_by: attempt?.endedBy ?? null };
    const usage = withCarried(attempt?.usage ?? traced);
    budget.raiseTo(usage?.cost ?? 0);
    const id = { task_id: task.id, repeat_index: repeatIndex, level: task.level };
    const words = redactDeep({ ...ending, ...said }, redact);
    return { ...id, ...words, usage, ...withEarlier(times, earlier), obstacles: [...obstacles] };
  };

  try {
    // A probe, which is stored as one more repeat, must look like the first.
    const isProbe = repeatIndex === repeat;
    open = await (isProbe ? withDecoys(run.benchmark) : run.benchmark).open(task);
    // The agent is told a little less, so that an answer at its limit still arrives within ours.
    const limits = { maxSteps, maxWait, timeout: timeout - Math.min(timeout / 10, 0.3 + timeout / 100) };
    const question = {
      ...open.question,
      limits,
      leakMarks: leakMarksFor(task.id),
      repeat: isProbe ? 0 : repeatIndex,
      earlier: earlier?.events,
    };
    const context = openAttempt({ ...options, timeout, emit, budget });
    const solving = run.solver(question, context);
    attempt = await abortable(solving, context.signal).finally(async () => {
      const { startedAt, seconds, waited } = context.clock;
      times = { started_at: startedAt.toISOString(), elapsed_time: round(seconds, 3), waited_time: round(waited, 3) };
      if (context.signal.aborted) await briefly(solving, CANCEL_WAIT_MS);
      context.close();
    });
    const { correct, predicted, judgement } = await abortable(Promise.resolve(open.judge(attempt, { signal })), signal);
    const predicted_answer = predicted.slice(-MAX_REPLY_CHARS);
    return { row: rowOf({ is_correct: correct, status: "answered", predicted_answer, error: null, judgement }) };
  } catch (error) {
    const isUnjudged = attempt !== undefined && (stopsRun(error) || signal.aborted) && run.benchmark.traits.rescorable;
    return { row: rowOf(failed(task, error)), error, isUnjudged };
  } finally {
    await open?.close();
  }
}

type Ending = Pick<AttemptRow, "is_correct" | "status" | "predicted_answer" | "error" | "judgement">;
type Times = Pick<AttemptRow, "started_at" | "elapsed_time" | "waited_time" | "continues">;

/** The times of an attempt that went on from earlier steps, as if it had never stopped. */
function withEarlier(times: Times, earlier: EarlierWork | undefined): Times {
  if (!earlier) return times;
  const waited = sumBy(earlier.parts ?? [], (part) => part.waited_time ?? 0);
  return {
    started_at: new Date(Date.parse(times.started_at) - (earlier.seconds + waited) * 1000).toISOString(),
    elapsed_time: round(times.elapsed_time + earlier.seconds, 3),
    waited_time: round((times.waited_time ?? 0) + waited, 3),
    continues: earlier.parts?.map(({ started_at }) => started_at),
  };
}

function failed(task: BenchmarkTask, error: unknown): Ending {
  const cost = error instanceof Failure ? error.detail.cost : undefined;
  const noVerdict = { reason: "No verdict.", prompt_tokens: null, completion_tokens: null };
  return {
    is_correct: task.gold === null ? null : false,
    status: kindOf(error) === "timeout" ? "timeout" : "error",
    predicted_answer: null,
    error: messageOf(error).slice(0, 2000),
    judgement: cost === undefined ? undefined : { ...noVerdict, cost },
  };
}

/** Null when the agent said nothing at all of what it used. */
export function priced(usage: Usage | null, prices: Prices | undefined): Usage | null {
  if (!usage || Object.values(usage).every((value) => value === null)) return null;
  const tokens = { prompt: usage.prompt_tokens, cached: usage.cached_tokens, completion: usage.completion_tokens };
  return { ...usage, cost: usage.cost ?? costOf(tokens, prices) };
}

/** What the operator decides. A request never names any of it. */
export interface EvaluationOptions extends Pick<ScorerSources, "mainModel" | "custom"> {
  settings: GreenSettings;
  /** A benchmark's name, or an absolute path. */
  dataset: string;
  /** Starts or connects to the agent, once the tasks are known to be sound. */
  reachAgent(benchmark: LoadedBenchmark): Promise<Participant>;
  prices?: Prices | undefined;
  runLog: RunLog;
  /** A new folder, or an earlier run to go on with. */
  folder: string | RunWriter;
  label?: string | undefined;
  rerun?: RunEnvironment["rerun"] | undefined;
  maxCost?: number | undefined;
  /** Shared by the cells of a sweep. */
  ledger?: Ledger | undefined;
  /** The run's place in a sweep. */
  cell?: number | undefined;
  retryErrors?: boolean | undefined;
  pacer?: RunPacer | undefined;
  /** The operator chose the agent, so its reports of trouble are believed. */
  trustsAgent?: boolean;
}
