import { resolve } from "node:path";
import { pick } from "es-toolkit";
import { Cleanup } from "../core/process/cleanup.js";
import { loadEnvironment, overlay } from "../core/settings/environment.js";
import { loadConfigModule } from "../core/settings/module.js";
import type { EvaluationOptions } from "../green/evaluator/attempt.js";
import type { Evaluation } from "../green/evaluator/evaluation.js";
import { RunLog } from "../green/evaluator/run-log.js";
import { newRunFolder, refuseUsedFolder, reopenRun } from "../green/store/folder.js";
import type { LaunchExtras, LaunchOptions } from "./options.js";
import { planNewRun, planResume } from "./plan.js";
import { forkPurple } from "./purple-process.js";

/** Starts the agent, runs one evaluation, and stops it. All input is checked before a model is loaded. */
export async function launch(options: LaunchOptions & LaunchExtras): Promise<Evaluation> {
  const { signal = new AbortController().signal, onProgress = (): void => {} } = options;
  const env = options.env ? overlay(options.env) : loadEnvironment();
  await using cleanup = new Cleanup();
  const resumed = options.resume === undefined ? undefined : await reopenRun(options.resume);
  if (resumed) cleanup.add({ close: () => resumed.release() });
  const plan = await (resumed ? planResume(options, env, resumed.current()) : planNewRun(options, env));
  const folder = resumed ?? resolve(options.out ?? newRunFolder("runs"));
  if (typeof folder === "string") refuseUsedFolder(folder);
  const config = await loadConfigModule(plan.settings.config);
  const runLog = new RunLog();

  // Our purple's process starts first, so that it loads its code while this one loads the green's and the dataset.
  const target = "url" in plan.target ? plan.target : cleanup.add(forkPurple(plan.env, runLog, signal));
  if ("check" in target && plan.target.kind === "executor") target.check(plan.agentSettings()).catch(() => {});
  const [{ runEvaluation }, { reachParticipant }] = await Promise.all([
    import("../green/evaluator/evaluation.js"),
    import("./participant.js"),
  ]);
  const context = { plan, cleanup, signal, onProgress, startModel: options.startModel };
  const evaluation: EvaluationOptions = {
    ...pick(plan, ["settings", "dataset", "maxCost"]),
    ...pick(options, ["label", "rerun", "retryErrors", "pacer", "ledger", "cell"]),
    folder,
    runLog,
    custom: config.scorer,
    mainModel: plan.agentSettings,
    prices: plan.settings.prices ?? config.prices,
    trustsAgent: true,
    async reachAgent(benchmark) {
      const participant = await reachParticipant(target, { ...context, benchmark });
      await options.onAgentReady?.();
      return participant;
    },
  };
  const { onStart, onTally } = options;
  return await runEvaluation(plan.config, evaluation, { signal, onProgress, onStart, onTally });
}
