import { resolve } from "node:path";
import { loadEnvironment, overlay } from "../core/settings/environment.js";
import { loadConfigModule } from "../core/settings/module.js";
import type { EvaluationOptions, Outcome } from "../green/evaluator/evaluation.js";
import { RunLog } from "../green/evaluator/run-log.js";
import { newRunFolder, type RunWriter, refuseUsedFolder, reopenRun } from "../green/store/folder.js";
import { Cleanup } from "./cleanup.js";
import type { LaunchExtras, LaunchOptions } from "./options.js";
import { type Plan, planNewRun, planResume } from "./plan.js";
import { forkPurple } from "./purple-process.js";

/** Starts both agents, runs one evaluation, and stops them. All input is checked before a model is loaded. */
export async function launch(options: LaunchOptions & LaunchExtras): Promise<Outcome> {
  const { signal = new AbortController().signal, onProgress = (): void => {} } = options;
  const env = options.env ? overlay(options.env) : loadEnvironment();
  const cleanup = new Cleanup();
  try {
    const resumed = options.resume === undefined ? undefined : await reopenRun(options.resume);
    if (resumed) cleanup.add({ close: () => resumed.release() });
    const plan = resumed ? planResume(options, env, resumed.current()) : planNewRun(options, env);
    const house = await houseFor(plan, options, resumed);
    // Our purple's process starts first, so that it loads its code while this one loads the green's and the dataset.
    const agent = "url" in plan.target ? plan.target : cleanup.add(forkPurple(plan.env, house.runLog, signal));
    const { conduct } = await import("./conduct.js");
    return await conduct({ plan, house, agent, cleanup, signal, onProgress, onTally: options.onTally });
  } finally {
    await cleanup.close();
  }
}

async function houseFor(
  plan: Plan,
  options: LaunchOptions & LaunchExtras,
  resumed: RunWriter | undefined,
): Promise<EvaluationOptions> {
  const folder = resumed ?? resolve(options.out ?? newRunFolder("runs"));
  if (typeof folder === "string") refuseUsedFolder(folder);
  const { settings, dataset, maxCost } = plan;
  const { scorer, prices } = await loadConfigModule(settings.config);
  const { label, rerun, retryErrors } = options;
  const runLog = new RunLog();
  return {
    settings,
    dataset,
    maxCost,
    scorer,
    prices: settings.prices ?? prices,
    runLog,
    folder,
    label,
    rerun,
    retryErrors,
    stopOnFatal: true,
  };
}
