import { randomBytes } from "node:crypto";
import { connect } from "../core/a2a/client.js";
import { exchange } from "../core/a2a/exchange.js";
import { GaiaError } from "../core/contract/errors.js";
import { createLog } from "../core/process/log.js";
import { Scope } from "../core/process/waiting.js";
import { withAuthToken } from "../core/settings/settings.js";
import {
  type EvaluationOptions,
  evaluate,
  type Outcome,
  openSelection,
  type Watcher,
} from "../green/evaluator/evaluation.js";
import { type Evaluator, serveGreen } from "../green/evaluator/service.js";
import { type LaunchContext, type Reached, reachAgent, reachQueue, startExecutor, warningsAbout } from "./candidate.js";
import type { PurpleProcess } from "./purple-process.js";

export interface Launched extends Omit<LaunchContext, "benchmark"> {
  house: EvaluationOptions;
  /** Whoever is evaluated. */
  agent: PurpleProcess | { kind: "remote" | "queue"; url: string };
  onTally: Watcher["onTally"];
}

/** The green's part of a launch: loads the tasks, reaches the agent, and evaluates it. */
export async function conduct({ house, agent, onTally, ...stage }: Launched): Promise<Outcome> {
  const { plan, cleanup, signal, onProgress } = stage;
  const selection = await openSelection(plan.config, house, { signal, onProgress });
  const { candidate, url } = await reach(agent, { ...stage, benchmark: cleanup.add(selection.benchmark) });
  for (const text of warningsAbout(candidate.record.profile, plan)) onProgress({ type: "notice", text });

  const evaluator: Evaluator = ({ config }, green) => evaluate(config, selection, candidate, house, green);
  return overA2A(evaluator, { participants: { agent: url }, config: plan.config }, house, { signal, onTally });
}

function reach(agent: Launched["agent"], stage: LaunchContext): Promise<Reached> {
  if (!("url" in agent)) return startExecutor(agent, stage);
  return agent.kind === "remote" ? reachAgent(agent.url, stage) : reachQueue(agent.url, stage);
}

/**
 * Sends the request to a green service, as the platform would. That green runs in this process, so the caller also
 * gets what is not public: each row as it ends, the run folder, and an error's own kind.
 */
async function overA2A(
  evaluator: Evaluator,
  request: object,
  house: EvaluationOptions,
  watcher: Watcher,
): Promise<Outcome> {
  const token = randomBytes(24).toString("hex");
  const settings = withAuthToken(house.settings, token);
  let outcome: Promise<Outcome> | undefined;
  const watched: Evaluator = (asked, green) => {
    const onTally: Watcher["onTally"] = (...news) => void [green, watcher].map((each) => each.onTally?.(...news));
    outcome = evaluator(asked, { signal: watcher.signal, onTally });
    return outcome;
  };
  const green = await serveGreen(watched, { settings, log: createLog("green", settings, house.runLog) });
  const call = new Scope();
  try {
    const connection = await connect(green.url, { host: settings.host, token, signal: call.signal });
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
