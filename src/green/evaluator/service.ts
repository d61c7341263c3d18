import { readCardFile } from "../../core/a2a/card.js";
import { type ListenOptions, type Service, serveAgent } from "../../core/a2a/server.js";
import type { TaskUpdater } from "../../core/a2a/task-updater.js";
import type { Incoming } from "../../core/a2a/tasks.js";
import { GaiaError, UsageError } from "../../core/contract/errors.js";
import { type EvalRequest, parseEvalRequest } from "../../core/contract/request.js";
import type { EvalResult } from "../../core/contract/result.js";
import type { Log } from "../../core/log.js";
import type { GreenSettings } from "../../core/settings/settings.js";
import { percentText, scopeText } from "../analysis/wording.js";
import type { Evaluation } from "./evaluation.js";
import type { Watcher } from "./options.js";
import type { Stop } from "./pacer.js";
import type { Tally } from "./schedule.js";

export interface GreenOptions extends ListenOptions {
  settings: GreenSettings;
  log: Log;
}

export type Evaluator = (request: EvalRequest, watcher: Watcher) => Promise<Evaluation>;

/** Callers keep every status message, so a fast run sends only some. */
const PROGRESS_EVERY_MS = 500;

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

/** Puts an evaluator on A2A. All that it says is public, so it speaks in counts alone. */
export function serveGreen(evaluator: Evaluator, options: GreenOptions): Promise<Service> {
  async function handle({ text, signal }: Incoming, task: TaskUpdater): Promise<void> {
    let toldAt = 0;
    const onTally = ({ done, total, correct, errors }: Tally): void => {
      if (done < total && Date.now() - toldAt < PROGRESS_EVERY_MS) return;
      toldAt = Date.now();
      task.working({ text: `${done} of ${total} done: ${correct} correct, ${errors} errors.` });
    };
    const onOutage = (isWaiting: boolean): void =>
      task.working({
        text: isWaiting ? "Waiting: the agent or its model's endpoint is down." : "The evaluation goes on.",
      });
    try {
      const request = parseEvalRequest(text);
      if (request.ignored.length > 0)
        options.log.warn({ keys: request.ignored.slice(0, 50) }, "Ignoring unknown config keys.");
      const { result, stop } = await evaluator(request, { signal, onTally, onOutage });
      if (!result.complete)
        throw new GaiaError(`The evaluation stopped early. ${stop ? publicCauses[stop.cause] : ""}`);
      task.result(proseOf(result), result);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      options.log.warn(error.message);
      task.reject(error.message);
    }
  }

  const mostTasks = options.settings.maxEvaluations;
  return serveAgent({ ...options, card: readCardFile("green"), handle, mostTasks, abandonAfter: 10 });
}

function proseOf(result: EvalResult): string {
  const score =
    result.score === null
      ? "not scored"
      : `${result.score} of ${result.max_score} correct (${percentText(result.accuracy && (100 * result.score) / (result.max_score ?? 1))})`;
  return [`Result on ${scopeText(result)}: ${score}, ${result.errors} errors.`, result.notice]
    .filter(Boolean)
    .join(" ");
}
