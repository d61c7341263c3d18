import { resolve } from "node:path";
import { Cleanup } from "../core/process/cleanup.js";
import { loadEnvironment, overlay } from "../core/settings/environment.js";
import { loadConfigModule } from "../core/settings/module.js";
import type { Evaluation } from "../green/evaluator/evaluation.js";
import type { EvaluationOptions } from "../green/evaluator/options.js";
import { RunLog } from "../green/evaluator/run-log.js";
import { newRunFolder, type RunWriter, refuseUsedFolder, reopenRun } from "../green/store/folder.js";
import type { LaunchExtras, LaunchOptions } from "./options.js";
import { type Plan, planNewRun, planResume } from "./plan.js";
import { forkPurple } from "./purple-process.js";

/** Starts the agent, runs one evaluation, and stops it. All input is checked before a model is loaded. */
export async function launch(options: LaunchOptions & LaunchExtras): Promise<Evaluation> {
  const { signal = new AbortController().signal, onProgress = (): void => {} } = options;
  const env = options.env ? overlay(options.env) : loadEnvironment();
  const cleanup = new Cleanup();
  try {
    const resumed = options.resume === undefined ? undefined : await reopenRun(options.resume);
    if (resumed) cleanup.add({ close: () => resumed.release() });
    const plan = await (resumed ? planResume(options, env, resumed.current()) : planNewRun(options, env));
    const evaluation = await evaluationOptions(plan, options, resumed);
    // Our purple's process starts first, so that it loads its code while this one loads the green's and the dataset.
    const target = "url" in plan.target ? plan.target : cleanup.add(forkPurple(plan.env, evaluation.runLog, signal));
    if ("check" in target && plan.target.kind === "executor") target.check(plan.agentSettings()).catch(() => {});
    const [{ runEvaluation }, { reachParticipant }] = await Promise.all([
      import("../green/evaluator/evaluation.js"),
      import("./participant.js"),
    ]);
    return await runEvaluation(
      plan.config,
      {
        ...evaluation,
        async reachAgent(benchmark) {
          const participant = await reachParticipant(target, {
            plan,
            benchmark,
            cleanup,
            signal,
            onProgress,
            startModel: options.startModel,
          });
          await options.onAgentReady?.();
          return participant;
        },
      },
      { signal, onProgress, onStart: options.onStart, onTally: options.onTally },
    );
  } finally {
    await cleanup.close();
  }
}

async function evaluationOptions(
  { settings, agentSettings, dataset, maxCost }: Plan,
  { out, label, rerun, retryErrors, pacer, ledger, cell }: LaunchOptions & LaunchExtras,
  resumed: RunWriter | undefined,
): Promise<Omit<EvaluationOptions, "reachAgent">> {
  const folder = resumed ?? resolve(out ?? newRunFolder("runs"));
  if (typeof folder === "string") refuseUsedFolder(folder);
  const config = await loadConfigModule(settings.config);
  const scoring = {
    custom: config.scorer,
    mainModel: agentSettings,
    prices: settings.prices ?? config.prices,
  };
  return {
    settings,
    dataset,
    maxCost,
    ...scoring,
    runLog: new RunLog(),
    folder,
    label,
    rerun,
    retryErrors,
    pacer,
    ledger,
    cell,
    trustsAgent: true,
  };
}
