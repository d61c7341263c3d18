import { createLog, type LogSink } from "../../core/log.js";
import type { LoadedBenchmark } from "../benchmarks/index.js";
import type { ScorerSources } from "../scoring/scorer.js";
import { newRunFolder } from "../store/folder.js";
import { runEvaluation } from "./evaluation.js";
import { type Participant, remoteParticipant } from "./participant.js";
import { RunLog } from "./run-log.js";
import type { Evaluator } from "./service.js";

export interface RequestOptions extends Pick<ScorerSources, "settings" | "mainModel"> {
  dataset: string;
  runsDir: string;
  /** Gets a copy of each run's log. */
  logSink: LogSink;
}

/** The platform starts both agents at once. */
const AGENT_START_SECONDS = 10;

/** The evaluator of a served green: it takes any agent that a request names, and gives each request a run folder. */
export function requestEvaluator({ settings, mainModel, dataset, runsDir, logSink }: RequestOptions): Evaluator {
  const { prices, agentUrl: trusted, agentToken, host } = settings;
  const log = createLog("green", settings, logSink);
  return ({ agentUrl, config }, watcher) => {
    const reachAgent = ({ agentSettings }: LoadedBenchmark): Promise<Participant> => {
      if (agentSettings) log.info(agentSettings, "An agent needs these settings to reach this run's site.");
      // A request can name any URL, so the token goes only to the agent that the operator named.
      const token = trusted && new URL(trusted).origin === new URL(agentUrl).origin ? agentToken : undefined;
      return remoteParticipant(agentUrl, { host, token, signal: watcher.signal, startupSeconds: AGENT_START_SECONDS });
    };
    const options = { settings, mainModel, dataset, prices, reachAgent };
    return runEvaluation(config, { ...options, runLog: new RunLog(logSink), folder: newRunFolder(runsDir) }, watcher);
  };
}
