import { isAbsolute } from "node:path";
import { Ledger } from "../../core/attempt/budget.js";
import { messageOf, UsageError } from "../../core/contract/errors.js";
import type { EvalConfig } from "../../core/contract/request.js";
import type { EvalResult } from "../../core/contract/result.js";
import { createLog } from "../../core/log.js";
import { announceDataset } from "../../core/sandbox/datasets.js";
import { redactor } from "../../core/settings/secrets.js";
import { summarize } from "../analysis/summary.js";
import { chooseProbes } from "../audit/probes.js";
import { loadBenchmark, whyNotRescorable, whyNotRestorable } from "../benchmarks/index.js";
import { selectTasks } from "../benchmarks/selection.js";
import { openScorer } from "../scoring/scorer.js";
import { createRun, type RunWriter } from "../store/folder.js";
import { describeHost } from "../store/provenance.js";
import type { RunEnvironment, StoredRun, TaskRecord } from "../store/records.js";
import { recordAdaptation } from "./adaptations.js";
import type { RunContext } from "./attempt.js";
import { describeRun, taskRecord } from "./describe-run.js";
import { checkRerunSteps } from "./earlier-work.js";
import { finishRun, openReport } from "./finish.js";
import { recordKilledAttempts } from "./killed.js";
import type { EvaluationOptions, Watcher } from "./options.js";
import type { Stop } from "./pacer.js";
import type { Participant } from "./participant.js";
import { continueRun } from "./same-run.js";
import { Schedule, type ScheduleOptions } from "./schedule.js";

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
  const { dataset, settings, prices } = options;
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
    const environment = { ...describeRun({ ...config, ...names }, benchmark, participant, host, options), probed };
    writer = await openFolder(environment, tasks.map(taskRecord), options, watcher);
    const run = { benchmark, ledger, prices, settings: environment.settings, secrets: settings.host.secrets };
    return await runTasks({ ...run, ...participant, tasks }, writer, options, watcher);
  } finally {
    options.runLog.flush();
    await writer?.release();
    await benchmark.close();
    await announced?.close();
  }
}

async function openFolder(
  environment: RunEnvironment,
  tasks: TaskRecord[],
  { folder, prices }: EvaluationOptions,
  { onProgress }: Watcher,
): Promise<RunWriter> {
  if (typeof folder === "string") {
    checkRerunSteps({ dir: folder, environment, tasks });
    return createRun(folder, environment, tasks);
  }
  const tell = (text: string): void => onProgress?.({ type: "notice", text });
  continueRun(folder, environment, tasks, tell);
  recordKilledAttempts(folder, prices);
  const reason = whyNotRestorable(environment);
  if (folder.current().rows.length < tasks.length * environment.settings.repeat)
    tell(`Attempts that were under way ${reason ? `start again: ${reason}` : "go on from their stored steps"}.`);
  return folder;
}

async function runTasks(
  { tasks, isUp, close, ...context }: RunContext & Participant & Pick<ScheduleOptions, "tasks">,
  writer: RunWriter,
  { settings, runLog, pacer, retryErrors = false, trustsAgent = false }: EvaluationOptions,
  watcher: Watcher,
): Promise<Evaluation> {
  runLog.keepIn(writer.dir);
  const log = createLog("green", settings, runLog);
  log.info({ settings: context.settings, tasks: tasks.length }, "evaluation started");
  watcher.onStart?.(writer.dir);
  const redact = redactor(context);
  const tell = (text: string): void => watcher.onProgress?.({ type: "notice", text: redact(text) });
  const warn = (text: string): void => {
    log.warn(text);
    tell(text);
  };
  const { otelEndpoint: collector, maxOutage } = settings;
  const telemetry = collector
    ? (await import("../interchange/export/telemetry.js")).openTelemetry(collector, settings, warn)
    : undefined;
  const report = await openReport(writer.current());
  const schedule = new Schedule(context, writer, {
    tasks,
    isUp,
    maxOutage,
    retryErrors,
    trustsAgent,
    pacer,
    signal: watcher.signal,
    onTally(tally, row, trace) {
      watcher.onTally?.(tally, row);
      if (!row) return;
      log.info({ task: row.task_id, status: row.status, correct: row.is_correct, error: row.error }, "attempt ended");
      telemetry?.send(writer.current(), row);
      report.add(row, trace);
    },
    onEvent: (event) => recordAdaptation(event, writer, tell),
    onOutage(text, reason) {
      warn(text);
      watcher.onOutage?.(reason !== undefined);
    },
    onUnscored: (row, cause) => log.warn({ task: row.task_id, cause, error: row.error }, "attempt not scored"),
  });
  let stop = await schedule.run();
  await close?.();
  const run = writer.current();
  const result = await finishRun(writer, report).catch((error: unknown) => {
    stop ??= { cause: "storage", message: messageOf(error) };
    return summarize(run);
  });
  await telemetry?.close();
  log.info({ score: result.score, max_score: result.max_score, stop }, "evaluation ended");
  await pacer?.end?.(stop);
  return { result, run, stop };
}
