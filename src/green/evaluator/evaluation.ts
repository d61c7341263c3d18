import { scorers } from "../../core/answers/scorers.js";
import type { BenchmarkTask, Scorer } from "../../core/contract/benchmark.js";
import { messageOf } from "../../core/contract/errors.js";
import type { Prices } from "../../core/contract/prices.js";
import type { OnProgress } from "../../core/contract/progress.js";
import type { EvalConfig } from "../../core/contract/request.js";
import type { EvalResult } from "../../core/contract/result.js";
import { createLog } from "../../core/process/log.js";
import { redactor } from "../../core/settings/secrets.js";
import type { GreenSettings } from "../../core/settings/settings.js";
import { summarize } from "../analysis/summary.js";
import { type LoadedBenchmark, loadBenchmark } from "../benchmarks/load.js";
import { createRun, type RunWriter, type StoredRun } from "../store/folder.js";
import { describeHost } from "../store/provenance.js";
import { type AttemptRow, RUN_FORMAT_VERSION, type RunEnvironment, type TaskRecord } from "../store/records.js";
import type { Candidate } from "./agent.js";
import type { RunLog } from "./run-log.js";
import { refuseChangedRun } from "./same-run.js";
import { runSchedule, type Stop, type Tally } from "./schedule.js";
import { selectTasks } from "./selection.js";

/** What the operator decides. A request never names any of it. */
export interface EvaluationOptions {
  settings: GreenSettings;
  /** `gaia`, `practice`, `shop` or an absolute path. */
  dataset: string;
  /** Replaces the scorer that the request names. */
  scorer?: Scorer | undefined;
  prices?: Prices | undefined;
  runLog: RunLog;
  /** A new folder, or an earlier run to go on with. */
  folder: string | RunWriter;
  label?: string | undefined;
  rerun?: RunEnvironment["rerun"] | undefined;
  maxCost?: number | undefined;
  retryErrors?: boolean | undefined;
  /** Only where someone can mend the cause and resume. */
  stopOnFatal?: boolean;
}

export interface Selection {
  benchmark: LoadedBenchmark;
  tasks: BenchmarkTask[];
}

export interface Watcher {
  signal: AbortSignal;
  onProgress?: OnProgress;
  onTally?(tally: Tally, row?: AttemptRow): void;
}

export interface Outcome {
  result: EvalResult;
  run: StoredRun;
  stop: Stop | undefined;
}

/** Loads the tasks and fetches their files, so that whatever is wrong with them shows before anything is spent. */
export async function openSelection(
  config: EvalConfig,
  house: EvaluationOptions,
  { signal, onProgress }: Watcher,
): Promise<Selection> {
  const { dataset, settings, scorer = scorers[config.scorer] } = house;
  const benchmark = await loadBenchmark({
    dataset,
    split: config.split,
    level: config.level,
    scorer,
    settings,
    onProgress,
    signal,
  });
  try {
    const tasks = selectTasks(benchmark.tasks, config);
    await benchmark.prepare(tasks);
    return { benchmark, tasks };
  } catch (error) {
    await benchmark.close();
    throw error;
  }
}

/** Runs the selection past the candidate, into a run folder. */
export async function evaluate(
  config: EvalConfig,
  selection: Selection,
  candidate: Candidate,
  house: EvaluationOptions,
  watcher: Watcher,
): Promise<Outcome> {
  const environment = await describeRun(config, selection, candidate, house);
  const records = selection.tasks.map(recordOf);
  if (typeof house.folder !== "string") refuseChangedRun(house.folder.current(), environment, records);
  const writer = typeof house.folder === "string" ? await createRun(house.folder, environment, records) : house.folder;
  try {
    house.runLog.keepIn(writer.dir);
    const log = createLog("green", house.settings, house.runLog);
    const { settings } = environment;
    log.info({ settings, tasks: records.length }, "evaluation started");
    const trial = {
      benchmark: selection.benchmark,
      solver: candidate.solver,
      settings,
      prices: house.prices,
      redact: redactor(house.settings.host),
    };
    let stop = await runSchedule(trial, writer, {
      tasks: selection.tasks,
      maxCost: settings.max_cost,
      retryErrors: house.retryErrors ?? false,
      stopOnFatal: house.stopOnFatal ?? false,
      signal: watcher.signal,
      onTally(tally, row) {
        if (row)
          log.info(
            { task: row.task_id, status: row.status, correct: row.is_correct, error: row.error },
            "attempt ended",
          );
        watcher.onTally?.(tally, row);
      },
    });
    const run = writer.current();
    const result = await writer.finish().catch((error: unknown) => {
      stop ??= { cause: "storage", message: messageOf(error) };
      return summarize(run);
    });
    log.info({ score: result.score, max_score: result.max_score, stop }, "evaluation ended");
    return { result, run, stop };
  } finally {
    await writer.release();
  }
}

async function describeRun(
  config: EvalConfig,
  { benchmark }: Selection,
  candidate: Candidate,
  house: EvaluationOptions,
): Promise<RunEnvironment> {
  return {
    format_version: RUN_FORMAT_VERSION,
    started_at: new Date().toISOString(),
    label: house.label ?? null,
    settings: {
      dataset: house.dataset,
      ...config,
      split: benchmark.split,
      num_instances: config.num_instances ?? null,
      concurrency: config.concurrency ?? Math.min(Math.ceil(candidate.capacity || 4), 1024),
      scorer: house.scorer ? "custom" : config.scorer,
      max_cost: house.maxCost ?? null,
    },
    dataset: { name: benchmark.name, revision: benchmark.revision, tasks_in_level: benchmark.tasks.length },
    ...(await describeHost(house.settings.host)),
    agent: candidate.record,
    rerun: house.rerun ?? null,
  };
}

function recordOf({ id, level, question, gold, fileName, steps }: BenchmarkTask): TaskRecord {
  return { task_id: id, level, question, gold, file_name: fileName, steps };
}
