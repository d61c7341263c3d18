import { createLog, type LogSink } from "../../core/process/log.js";
import type { GreenSettings } from "../../core/settings/settings.js";
import { newRunFolder } from "../store/folder.js";
import { remoteCandidate } from "./agent.js";
import { type EvaluationOptions, evaluate, openSelection } from "./evaluation.js";
import { RunLog } from "./run-log.js";
import type { Evaluator } from "./service.js";

export interface OpenHouse {
  settings: GreenSettings;
  dataset: string;
  runsDir: string;
  /** Gets a copy of each run's log. */
  logSink: LogSink;
}

/** Seconds. The platform starts both agents at once. */
const AGENT_PATIENCE = 10;

/** The evaluator of a served green: it takes any agent that a request names, and gives each request a run folder. */
export function openHouse({ settings, dataset, runsDir, logSink }: OpenHouse): Evaluator {
  const { prices, agentUrl: trusted, agentToken, host } = settings;
  return async ({ agentUrl, config }, watcher) => {
    const house: EvaluationOptions = {
      settings,
      dataset,
      prices,
      runLog: new RunLog(logSink),
      folder: newRunFolder(runsDir),
    };
    const selection = await openSelection(config, house, watcher);
    try {
      const { agentSettings } = selection.benchmark;
      if (Object.keys(agentSettings).length > 0)
        createLog("green", settings, logSink).info(
          agentSettings,
          "An agent needs these settings to reach this run's site.",
        );
      // A request can name any URL, so the token goes only to the agent that the operator named.
      const token = trusted && new URL(trusted).origin === new URL(agentUrl).origin ? agentToken : undefined;
      const candidate = await remoteCandidate(agentUrl, {
        host,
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
