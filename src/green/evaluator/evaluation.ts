import { isAbsolute } from "node:path";
import { setImmediate } from "node:timers/promises";
import { Ledger } from "../../core/attempt/budget.js";
import { messageOf, UsageError } from "../../core/contract/errors.js";
import { defaults, type EvalConfig, ranges } from "../../core/contract/request.js";
import type { EvalResult } from "../../core/contract/result.js";
import { createLog } from "../../core/log.js";
import { announceDataset } from "../../core/sandbox/datasets.js";
import { redactor } from "../../core/settings/secrets.js";
import { summarize } from "../analysis/summary.js";
import { chooseProbes } from "../audit/probes.js";
import { loadBenchmark, whyNotRescorable } from "../benchmarks/index.js";
import { selectTasks } from "../benchmarks/selection.js";
import { openScorer } from "../scoring/scorer.js";
import { createRun, type RunWriter } from "../store/folder.js";
import { describeHost, taskRecord } from "../store/provenance.js";
import { RUN_FORMAT_VERSION, type RunEnvironment, type StoredRun } from "../store/records.js";
import type { EvaluationOptions, RunContext } from "./attempt.js";
import { checkRerunSteps } from "./earlier-work.js";
import { finishRun, openReport } from "./finish.js";
import type { Stop } from "./pacer.js";
import { continueRun } from "./same-run.js";
import { Schedule, type Watcher } from "./schedule.js";

export interface Evaluation {
  result: EvalResult;
  run: StoredRun;
  stop: Stop | undefined;
}

/** One evaluation, from its tasks to its run folder. `gaia launch` and the served green both call this. */
export async function runEvaluation(
  config: EvalConfig,
  options: EvaluationOptions,
  watcher: Watcher,
): Promise<Evaluation> {
  const { dataset, settings, folder, runLog } = options;
  const { split, level } = config;
  const ledger = options.ledger ?? new Ledger(options.maxCost ?? null);
  const { names, grade } = await openScorer(config.scorer, { ...options, ...watcher, budget: ledger });
  const benchmark = await loadBenchmark({ ...watcher, dataset, split, level, grade, settings }, options.cell);
  let writer: RunWriter | undefined;
  let announced: { close(): Promise<void> } | undefined;
  try {
    const source = benchmark.isCustom ? settings.config : dataset;
    if (source && isAbsolute(source)) announced = await announceDataset(source);
    const ownJudge = config.scorer === "judge" && whyNotRescorable(benchmark);
    if (ownJudge) throw new UsageError(`--scorer judge cannot be used: ${ownJudge}.`);
    // Whatever is wrong with the tasks or their files shows before a model is loaded or anything is spent.
    const tasks = selectTasks(benchmark.tasks, config);
    const probed = config.audit && chooseProbes(tasks, benchmark);
    const verdicts = config.scorer === "judge" ? tasks.length * config.repeat + (probed?.length ?? 0) : 0;
    if (!options.trustsAgent && verdicts > settings.maxVerdicts) {
      const limit = `this evaluator's limit is ${settings.maxVerdicts} (GAIA_MAX_VERDICTS)`;
      throw new UsageError(`The request needs ${verdicts} verdicts of the judge, and ${limit}.`);
    }
    await benchmark.prepare(tasks);
    const [participant, host] = await Promise.all([options.reachAgent(benchmark), describeHost(settings.host)]);
    const capacity = Math.min(Math.ceil(participant.capacity || defaults.concurrency), ranges.concurrency.max);
    const { name, revision, traits, isCustom } = benchmark;
    const environment: RunEnvironment = {
      format_version: RUN_FORMAT_VERSION,
      started_at: new Date().toISOString(),
      label: options.label ?? null,
      settings: {
        dataset,
        ...config,
        ...names,
        split: benchmark.split,
        num_instances: config.num_instances ?? null,
        concurrency: config.concurrency ?? capacity,
        max_cost: options.maxCost ?? null,
      },
      dataset: { name, revision, tasks_in_level: benchmark.tasks.length, ...(isCustom && { traits }) },
      ...host,
      agent: participant.record,
      rerun: options.rerun ?? null,
      probed,
    };
    const records = tasks.map(taskRecord);
    const notify = (text: string): void => watcher.onProgress?.({ type: "notice", text });
    if (typeof folder === "string") {
      checkRerunSteps({ dir: folder, environment, tasks: records });
      writer = await createRun(folder, environment, records);
    } else {
      continueRun(folder, environment, records, options.prices, notify);
      writer = folder;
    }
    runLog.keepIn(writer.dir);
    const log = createLog("green", settings, runLog);
    log.info({ settings: environment.settings, tasks: tasks.length }, "evaluation started");
    const tell = (text: string): void => {
      log.warn(text);
      notify(redactor(settings.host)(text));
    };
    return await runTasks({ ...participant, benchmark, tasks, writer, ledger, options, log, tell }, watcher);
  } finally {
    runLog.flush();
    await writer?.release();
    await benchmark.close();
    await announced?.close();
  }
}

async function runTasks(context: RunContext, watcher: Watcher): Promise<Evaluation> {
  const { writer, log, tell } = context;
  const { settings, pacer } = context.options;
  watcher.onStart?.(writer.dir);
  const collector = settings.otelEndpoint;
  const telemetry = collector
    ? (await import("../interchange/export/telemetry.js")).openTelemetry(collector, settings, tell)
    : undefined;
  const report = await openReport(writer.current());
  const onTally: Watcher["onTally"] = (tally, row, trace) => {
    watcher.onTally?.(tally, row);
    if (!row) return;
    log.info({ task: row.task_id, status: row.status, correct: row.is_correct, error: row.error }, "attempt ended");
    telemetry?.send(writer.current(), row);
    report.add(row, trace);
  };
  let stop = await new Schedule(context, { ...watcher, onTally }).run();
  // The agent is told to go, and its process ends while the report is written.
  const closed = context.close?.();
  await setImmediate();
  const run = writer.current();
  const result = await finishRun(writer, report).catch((error: unknown) => {
    stop ??= { cause: "storage", message: messageOf(error) };
    return summarize(run);
  });
  await Promise.all([closed, telemetry?.close()]);
  log.info({ score: result.score, max_score: result.max_score, stop }, "evaluation ended");
  await pacer?.end?.(stop);
  return { result, run, stop };
}
