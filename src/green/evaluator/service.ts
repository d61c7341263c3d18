import { compact } from "es-toolkit";
import { readCardFile } from "../../core/a2a/card.js";
import { type ListenOptions, type Service, serveAgent } from "../../core/a2a/server.js";
import type { TaskUpdater } from "../../core/a2a/task-updater.js";
import type { Incoming } from "../../core/a2a/tasks.js";
import { GaiaError, UsageError } from "../../core/contract/errors.js";
import { parseEvalRequest } from "../../core/contract/request.js";
import type { EvalResult } from "../../core/contract/result.js";
import type { Log, LogSink } from "../../core/log.js";
import { percentText, scopeText } from "../analysis/wording.js";
import type { LoadedBenchmark } from "../benchmarks/index.js";
import { newRunFolder } from "../store/folder.js";
import type { EvaluationOptions } from "./attempt.js";
import { runEvaluation } from "./evaluation.js";
import type { Stop } from "./pacer.js";
import { type Participant, remoteParticipant } from "./participant.js";
import { RunLog } from "./run-log.js";
import type { Tally } from "./tally.js";

interface GreenOptions extends ListenOptions, Pick<EvaluationOptions, "settings" | "mainModel" | "dataset"> {
  runsDir: string;
  log: Log;
  /** Gets a copy of each run's log. */
  logSink: LogSink;
}

/** The platform starts both agents at once. */
const AGENT_START_SECONDS = 10;
/** Callers keep every status message, so a fast run sends only some. */
const PROGRESS_EVERY_MS = 500;
const WAITING = "Waiting: the agent or its model's endpoint is down.";

/** An agent's own words may quote a question, so they stay in the log. */
const publicCauses: Record<Stop["cause"], string> = {
  interrupted: "It was interrupted.",
  cost: "It reached its cost limit.",
  estimate: "It ran only a sample.",
  fatal: "The agent has a fault that every task would meet, such as a wrong key or no credit. See the evaluator's log.",
  streak: "Many tasks in a row failed alike. See the evaluator's log.",
  outage: "The agent or its model's endpoint was down for longer than --max-outage.",
  unjudged: "The judge gave no verdict on some answers. See the evaluator's log.",
  storage: "Its run folder cannot be written. See the evaluator's log.",
};

/**
 * Puts the evaluator on A2A. It takes any agent that a request names, and gives each request a run folder. All that it
 * says is public, so it speaks in counts alone.
 */
export function serveGreen({ mainModel, dataset, runsDir, logSink, ...service }: GreenOptions): Promise<Service> {
  const { settings, log } = service;
  const { prices, agentUrl: trusted, agentToken, host } = settings;

  async function handle({ text, signal }: Incoming, task: TaskUpdater): Promise<void> {
    let toldAt = 0;
    const onTally = ({ done, total, correct, errors }: Tally): void => {
      if (done < total && Date.now() - toldAt < PROGRESS_EVERY_MS) return;
      toldAt = Date.now();
      task.working({ text: `${done} of ${total} done: ${correct} correct, ${errors} errors.` });
    };
    const onOutage = (isWaiting: boolean): void =>
      task.working({ text: isWaiting ? WAITING : "The evaluation goes on." });
    try {
      const { agentUrl, config, ignored } = parseEvalRequest(text);
      if (ignored.length > 0) log.warn({ keys: ignored.slice(0, 50) }, "Ignoring unknown config keys.");
      const reachAgent = ({ agentSettings }: LoadedBenchmark): Promise<Participant> => {
        if (agentSettings) log.info(agentSettings, "An agent needs these settings to reach this run's site.");
        // A request can name any URL, so the token goes only to the agent that the operator named.
        const token = trusted && new URL(trusted).origin === new URL(agentUrl).origin ? agentToken : undefined;
        return remoteParticipant(agentUrl, { host, token, signal, startupSeconds: AGENT_START_SECONDS });
      };
      const folder = newRunFolder(runsDir);
      const options = { settings, mainModel, dataset, prices, reachAgent, folder, runLog: new RunLog(logSink) };
      const { result, stop } = await runEvaluation(config, options, { signal, onTally, onOutage });
      if (!result.complete)
        throw new GaiaError(`The evaluation stopped early. ${stop ? publicCauses[stop.cause] : ""}`);
      task.result(proseOf(result), result);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      log.warn(error.message);
      task.reject(error.message);
    }
  }

  const mostTasks = settings.maxEvaluations;
  return serveAgent({ ...service, card: readCardFile("green"), handle, mostTasks, abandonAfter: 10 });
}

function proseOf(result: EvalResult): string {
  const { score, max_score, accuracy, errors, notice } = result;
  const percent = percentText(accuracy && (100 * (score ?? 0)) / (max_score ?? 1));
  const outcome = score === null ? "not scored" : `${score} of ${max_score} correct (${percent})`;
  return compact([`Result on ${scopeText(result)}: ${outcome}, ${errors} errors.`, notice]).join(" ");
}
