import { isAbsolute } from "node:path";
import { Ledger } from "../../core/attempt/budget.js";
import { messageOf, UsageError } from "../../core/contract/errors.js";
import type { EvalConfig } from "../../core/contract/request.js";
import type { EvalResult } from "../../core/contract/result.js";
import { createLog } from "../../core/log.js";
import { announceDataset } from "../../core/sandbox/datasets.js";
import { redactor } from "../../core/settings/secrets.js";
import type { GreenSettings } from "../../core/settings/settings.js";
import { summarize } from "../analysis/summary.js";
import { chooseProbes } from "../audit/probes.js";
import { loadBenchmark, whyNotRescorable } from "../benchmarks/index.js";
import { selectTasks } from "../benchmarks/selection.js";
import type { Telemetry } from "../interchange/export/telemetry.js";
import { openScorer } from "../scoring/scorer.js";
import { createRun, type RunWriter } from "../store/folder.js";
import { describeHost } from "../store/provenance.js";
import type { StoredRun } from "../store/records.js";
import { recordingAdaptations } from "./adaptations.js";
import type { RunContext } from "./attempt.js";
import { describeRun, taskRecord } from "./describe-run.js";
import { checkRerunSteps, whyNotRestorable } from "./earlier-work.js";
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
  const { dataset, settings, folder, prices } = options;
  const { split, level } = config;
  const ledger = options.ledger ?? new Ledger(options.maxCost ?? null);
  const { names, grade } = await openScorer(config.scorer, {
    ...options,
    budget: ledger,
    onProgress: watcher.onProgress,
  });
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
    if (typeof folder === "string")
      checkRerunSteps({ dir: folder, environment, tasks: tasks.map(taskRecord) }, benchmark);
    writer =
      typeof folder === "string"
        ? await createRun(folder, environment, tasks.map(taskRecord))
        : continueRun(folder, environment, tasks.map(taskRecord), watcher.onProgress);
    if (typeof folder !== "string") {
      recordKilledAttempts(writer, prices);
      const reason = whyNotRestorable(environment, benchmark);
      const text = `Attempts that were under way ${reason ? `start again: ${reason}` : "go on from their stored steps"}.`;
      if (writer.current().rows.length < tasks.length * config.repeat) watcher.onProgress?.({ type: "notice", text });
    }
    const solver = recordingAdaptations(participant.solver, writer, (text) =>
      watcher.onProgress?.({ type: "notice", text }),
    );
    const context = {
      benchmark,
      solver,
      settings: environment.settings,
      ledger,
      prices,
      secrets: settings.host.secrets,
    };
    return await runTasks({ ...participant, tasks }, context, writer, options, watcher);
  } finally {
    await writer?.release();
    await benchmark.close();
    await announced?.close();
  }
}

async function telemetryFor(settings: GreenSettings, warn: (text: string) => void): Promise<Telemetry | undefined> {
  if (settings.otelEndpoint === undefined) return undefined;
  const { openTelemetry } = await import("../interchange/export/telemetry.js");
  return openTelemetry(settings.otelEndpoint, settings, warn);
}

async function runTasks(
  { tasks, isUp, close }: Participant & Pick<ScheduleOptions, "tasks">,
  context: RunContext,
  writer: RunWriter,
  options: EvaluationOptions,
  watcher: Watcher,
): Promise<Evaluation> {
  options.runLog.keepIn(writer.dir);
  const log = createLog("green", options.settings, options.runLog);
  log.info({ settings: context.settings, tasks: tasks.length }, "evaluation started");
  watcher.onStart?.(writer.dir);
  const redact = redactor(context);
  const telemetry = await telemetryFor(options.settings, (text) => {
    log.warn(text);
    watcher.onProgress?.({ type: "notice", text: redact(text) });
  });
  const report = await openReport(writer.current());
  const schedule = new Schedule(context, writer, {
    tasks,
    isUp,
    maxOutage: options.settings.maxOutage,
    retryErrors: options.retryErrors ?? false,
    trustsAgent: options.trustsAgent ?? false,
    pacer: options.pacer,
    signal: watcher.signal,
    onTally(tally, row) {
      if (row)
        log.info({ task: row.task_id, status: row.status, correct: row.is_correct, error: row.error }, "attempt ended");
      if (row) telemetry?.send(writer.current(), row);
      watcher.onTally?.(tally, row);
      if (row) report.add(row);
    },
    onOutage(text, reason) {
      log.warn(text);
      watcher.onProgress?.({ type: "notice", text: redact(text) });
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
  await options.pacer?.end?.(stop);
  return { result, run, stop };
}
