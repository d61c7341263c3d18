import { existsSync } from "node:fs";
import type { Command } from "commander";
import { GaiaError, UsageError } from "../../../core/contract/errors.js";
import { parseEvalConfig, scorerNamed } from "../../../core/contract/request.js";
import { loadEnvironment } from "../../../core/settings/environment.js";
import type { ExecutorOptions } from "../../../core/settings/flags.js";
import { loadConfigModule } from "../../../core/settings/module.js";
import { readGreenSettings, readPurpleSettings } from "../../../core/settings/settings.js";
import { summarize } from "../../../green/analysis/summary.js";
import { plural, someOf } from "../../../green/analysis/wording.js";
import { datasetOf, loadBenchmark, whyNotRescorable } from "../../../green/benchmarks/index.js";
import { selectTasks } from "../../../green/benchmarks/selection.js";
import { saveRunAs } from "../../../green/evaluator/finish.js";
import { regrade, runOfPredictions } from "../../../green/interchange/scoring.js";
import { isFile, runFolderAt } from "../../../green/interchange/sources.js";
import { PLACEHOLDER_ID } from "../../../green/interchange/submission.js";
import { type OpenScorer, openScorer } from "../../../green/scoring/scorer.js";
import { refuseUsedFolder } from "../../../green/store/folder.js";
import { describeHost, importedEnvironment, taskRecord } from "../../../green/store/provenance.js";
import { readRun } from "../../../green/store/reader.js";
import type { StoredRun, TaskRecord } from "../../../green/store/records.js";
import { flag, type SharedFlags } from "../../flags.js";
import { print, printJson, say, showProgress } from "../../output.js";
import { addEvaluatorFlags } from "../../run-flags.js";
import { resultView } from "../../views/result.js";

type Options = ExecutorOptions & SharedFlags<"dataset" | "split" | "level" | "taskIds" | "scorer" | "out" | "label">;

export function register(program: Command): void {
  const command = program
    .command("score")
    .description("score a predictions file, or a stored run again")
    .argument("<file|run>", "task_id and model_answer as JSONL, JSON or CSV; or a run folder, which stays as it is")
    .addOption(flag.dataset())
    .addOption(flag.split())
    .addOption(flag.level())
    .addOption(flag.taskIds())
    .addOption(flag.scorer())
    .option("--config <file>", "a JavaScript module that exports a scorer")
    .option("--out <dir>", "store the result as a new run folder")
    .addOption(flag.label())
    .addOption(flag.json());
  addEvaluatorFlags(command).action(score);
}

async function score(path: string, options: Options): Promise<void> {
  if (!existsSync(path)) throw new GaiaError(`There is no file or run folder at ${path}.`);
  if (options.out !== undefined && runFolderAt(options.out)) {
    throw new GaiaError(`${options.out} already holds a run. Choose a new folder for --out.`);
  }
  if (options.out !== undefined) refuseUsedFolder(options.out);
  const scorer = await scorerFor(options);
  const folder = runFolderAt(path) ?? (isFile(path) ? undefined : path);
  const scored = folder ? await scoreRun(folder, scorer, options) : await scoreFile(path, scorer, options);
  scored.environment.label = options.label ?? scored.environment.label;
  const saved = options.out === undefined ? undefined : await saveRunAs(scored, options.out);
  const result = saved?.result ?? summarize(scored);
  if (options.json) printJson(result);
  else print(resultView(result, saved?.run ?? scored, { report: saved !== undefined }));
}

async function scorerFor(options: Options): Promise<OpenScorer> {
  const env = loadEnvironment();
  const custom = options.scorer ? undefined : (await loadConfigModule(options.config)).scorer;
  const sources = { settings: readGreenSettings(env, options), mainModel: () => readPurpleSettings(env), custom };
  return openScorer(scorerNamed(options) ?? "official", { ...sources, onProgress: showProgress() });
}

async function scoreRun(folder: string, scorer: OpenScorer, options: Options): Promise<StoredRun> {
  if (options.dataset ?? options.split ?? options.level ?? options.taskIds) {
    throw new UsageError(
      "--dataset, --split, --level and --task-ids are for a predictions file. A run has its own tasks.",
    );
  }
  const before = readRun(folder);
  const after = await regrade(before, scorer, new AbortController().signal);
  const changed = after.rows.filter((row, at) => row.is_correct !== before.rows[at]?.is_correct);
  const ids = changed.length > 0 ? `: ${someOf([...new Set(changed.map((row) => row.task_id))], 20)}` : "";
  say(
    `Against the run's own (${before.environment.settings.scorer}), ${plural(changed.length, "verdict")} changed${ids}.`,
  );
  if (changed.length > 0 && options.out === undefined)
    say("The run stays as it is. --out DIR stores the new verdicts.");
  return after;
}

async function scoreFile(path: string, scorer: OpenScorer, options: Options): Promise<StoredRun> {
  const { readPredictions } = await import("../../../green/interchange/predictions.js");
  const predictions = readPredictions(path);
  const { environment, tasks } = await loadTasks(options, scorer);
  reportCoverage(path, [...predictions.keys()], tasks, environment.dataset.name);
  return regrade(runOfPredictions(predictions, { environment, tasks }), scorer, new AbortController().signal);
}

async function loadTasks(options: Options, scorer: OpenScorer): Promise<Pick<StoredRun, "environment" | "tasks">> {
  const settings = readGreenSettings(loadEnvironment(), options);
  const dataset = await datasetOf(options.dataset ?? "gaia", settings.config);
  const { config } = parseEvalConfig({ level: options.level, split: options.split, task_ids: options.taskIds });
  const { level, split, task_ids } = config;
  const onProgress = showProgress();
  const benchmark = await loadBenchmark({ dataset, split, level, settings, onProgress, grade: scorer.grade });
  await benchmark.close();
  const reason = whyNotRescorable(benchmark);
  if (reason) throw new UsageError(`A file of answers cannot be scored: ${reason}.`);
  const { name, revision, tasks } = benchmark;
  const facts = { ...(await describeHost(settings.host)), dataset: { name, revision, tasks_in_level: tasks.length } };
  const environment = importedEnvironment(facts, { dataset, split: benchmark.split, level, task_ids, ...scorer.names });
  return { environment, tasks: selectTasks(tasks, config).map(taskRecord) };
}

function reportCoverage(path: string, answered: string[], tasks: TaskRecord[], dataset: string): void {
  const [known, given] = [new Set(tasks.map((task) => task.task_id)), new Set(answered)];
  const unknown = answered.filter((id) => !known.has(id) && id !== PLACEHOLDER_ID);
  const missing = [...known].filter((id) => !given.has(id));
  if (missing.length === known.size) {
    throw new GaiaError(
      `No task id in ${path} (${someOf(answered, 3)}) is among the ${plural(known.size, "selected task")} of the ${dataset} dataset. ` +
        "Check --dataset, --split and --level.",
    );
  }
  if (unknown.length > 0) say(`Ignored, as not among the selected tasks (${unknown.length}): ${someOf(unknown, 20)}`);
  if (missing.length > 0) say(`Missing from the file, and counted as wrong (${missing.length}): ${missing.join(", ")}`);
}
