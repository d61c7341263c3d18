import { randomBytes } from "node:crypto";
import { resolve } from "node:path";
import { connect } from "../a2a/client.js";
import { exchange } from "../a2a/exchange.js";
import { loadEnvironment, overlay } from "../config/environment.js";
import { priceSetting } from "../config/executor.js";
import { loadConfigModule } from "../config/module.js";
import { GaiaError } from "../contract/errors.js";
import { evaluate, type House, type Outcome, openSelection, type Watcher } from "../evaluator/evaluation.js";
import { RunLog } from "../evaluator/run-log.js";
import { type Evaluator, serveGreen } from "../evaluator/service.js";
import { newRunFolder, type RunWriter, refuseUsedFolder, reopenRun } from "../runs/folder.js";
import { createLog } from "../system/log.js";
import { Scope } from "../system/waiting.js";
import { type Reached, reachAgent, reachQueue, type Stage, startExecutor, warningsAbout } from "./candidate.js";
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
    const reach = prepareAgent(plan, house, cleanup, signal);

    const selection = await openSelection(plan.config, house, { signal, onProgress });
    const benchmark = cleanup.add(selection.benchmark);
    const { candidate, url } = await reach({ plan, benchmark, cleanup, signal, onProgress });
    for (const text of warningsAbout(candidate.record.profile, plan)) onProgress({ type: "notice", text });

    const evaluator: Evaluator = ({ config }, green) => evaluate(config, selection, candidate, house, green);
    return await overA2A(evaluator, { participants: { agent: url }, config: plan.config }, house, {
      signal,
      onTally: options.onTally,
    });
  } finally {
    await cleanup.close();
  }
}

async function houseFor(
  plan: Plan,
  options: LaunchOptions & LaunchExtras,
  resumed: RunWriter | undefined,
): Promise<House> {
  const folder = resumed ?? resolve(options.out ?? newRunFolder("runs"));
  if (typeof folder === "string") refuseUsedFolder(folder);
  const { env, dataset, maxCost } = plan;
  const { scorer, prices } = await loadConfigModule(env.GAIA_CONFIG);
  const { label, rerun, retryErrors } = options;
  const runLog = new RunLog();
  return {
    env,
    dataset,
    maxCost,
    scorer,
    prices: priceSetting(env) ?? prices,
    runLog,
    folder,
    label,
    rerun,
    retryErrors,
    stopOnFatal: true,
  };
}

/** Our purple's process starts at once, so that it loads its code while this one loads the dataset. */
function prepareAgent(
  { env, target }: Plan,
  house: House,
  cleanup: Cleanup,
  signal: AbortSignal,
): (stage: Stage) => Promise<Reached> {
  if (target.kind === "remote") return (stage) => reachAgent(target.url, stage);
  if (target.kind === "queue") return (stage) => reachQueue(target.url, stage);
  const purple = cleanup.add(forkPurple(env, house.runLog, signal));
  return (stage) => startExecutor(purple, stage);
}

/**
 * Sends the request to a green service, as the platform would. That green runs in this process, so the caller also
 * gets what is not public: each row as it ends, the run folder, and an error's own kind.
 */
async function overA2A(evaluator: Evaluator, request: object, house: House, watcher: Watcher): Promise<Outcome> {
  const token = randomBytes(24).toString("hex");
  const env = overlay(house.env, { GAIA_AUTH_TOKEN: token });
  let outcome: Promise<Outcome> | undefined;
  const watched: Evaluator = (asked, green) => {
    const onTally: Watcher["onTally"] = (...news) => void [green, watcher].map((each) => each.onTally?.(...news));
    outcome = evaluator(asked, { signal: watcher.signal, onTally });
    return outcome;
  };
  const green = await serveGreen(watched, { env, log: createLog("green", env, house.runLog) });
  const call = new Scope();
  try {
    const connection = await connect(green.url, { env, token, signal: call.signal });
    // A result too large for a stream's event, or a cut connection, must not cost the run.
    const said = await exchange(connection, { text: JSON.stringify(request) }, call).catch((error: unknown) => {
      if (!outcome) throw error;
    });
    if (!outcome) throw new GaiaError(said?.statusText ?? "The evaluator did not start.");
    return await outcome;
  } finally {
    await green.close();
  }
}
