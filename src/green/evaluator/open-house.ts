import { createLog, type LogSink } from "../../core/process/log.js";
import type { Environment } from "../../core/settings/environment.js";
import { priceSetting } from "../../core/settings/executor.js";
import { urlSetting } from "../../core/settings/values.js";
import { newRunFolder } from "../store/folder.js";
import { remoteCandidate } from "./agent.js";
import { type EvaluationOptions, evaluate, openSelection } from "./evaluation.js";
import { RunLog } from "./run-log.js";
import type { Evaluator } from "./service.js";

export interface OpenHouse {
  env: Environment;
  dataset: string;
  runsDir: string;
  /** Gets a copy of each run's log. */
  logSink: LogSink;
}

/** Seconds. The platform starts both agents at once. */
const AGENT_PATIENCE = 10;

/** The evaluator of a served green: it takes any agent that a request names, and gives each request a run folder. */
export function openHouse({ env, dataset, runsDir, logSink }: OpenHouse): Evaluator {
  const prices = priceSetting(env);
  const trusted = urlSetting(env, "GAIA_AGENT_URL");
  return async ({ agentUrl, config }, watcher) => {
    const house: EvaluationOptions = {
      env,
      dataset,
      prices,
      runLog: new RunLog(logSink),
      folder: newRunFolder(runsDir),
    };
    const selection = await openSelection(config, house, watcher);
    try {
      const { agentSettings } = selection.benchmark;
      if (Object.keys(agentSettings).length > 0)
        createLog("green", env, logSink).info(agentSettings, "An agent needs these settings to reach this run's site.");
      // A request can name any URL, so the token goes only to the agent that the operator named.
      const token = trusted && new URL(trusted).origin === new URL(agentUrl).origin ? env.GAIA_AGENT_TOKEN : undefined;
      const candidate = await remoteCandidate(agentUrl, {
        env,
        token,
        signal: watcher.signal,
        patience: AGENT_PATIENCE,
      });
      return await evaluate(config, selection, candidate, house, watcher);
    } finally {
      await selection.benchmark.close();
    }
  };
}
