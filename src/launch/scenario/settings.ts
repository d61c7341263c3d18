import { parseEvalRequest } from "../../core/contract/request.js";
import { type Environment, overlay, withoutHubToken } from "../../core/settings/environment.js";
import { type GreenSettings, readPurpleSettings } from "../../core/settings/settings.js";
import { gaiaIsAvailable } from "../../green/benchmarks/gaia/index.js";
import { type ModelContext, modelToStart, provideModel, SMALL_MODEL_NOTICE } from "../model.js";
import { runsOurs } from "./command.js";
import type { Scenario, ScenarioAgent } from "./file.js";

export interface ScenarioContext extends ModelContext {
  /** For the commands, which parse it themselves. */
  env: Environment;
  settings: GreenSettings;
}

const FALLBACK_NOTICE =
  "GAIA is not cached and no HF_TOKEN is set, so the evaluator uses the practice set. Its score is no GAIA score.";

export function requestOf({ participants, config }: Scenario): string {
  const urls = Object.fromEntries(participants.map(({ name, endpoint }) => [name, endpoint]));
  return JSON.stringify({ participants: urls, config });
}

/** The green's environment. For our own green, this also checks the request, before anything is started. */
export async function greenEnvironment(
  scenario: Scenario,
  { env, settings, onProgress }: ScenarioContext,
): Promise<Environment> {
  const { command } = scenario.green;
  if (!runsOurs(command, "green") || scenario.participants.length === 0) return env;
  const { agentUrl, config, ignored } = parseEvalRequest(requestOf(scenario));
  if (ignored.length > 0) onProgress({ type: "notice", text: `Ignoring in [config]: ${ignored.join(", ")}.` });

  const unnamed = runsOurs(command, "green", "--dataset") && !settings.servedDataset && config.split === "validation";
  const fallsBack = unnamed && !(await gaiaIsAvailable(settings, config.split));
  if (fallsBack) onProgress({ type: "notice", text: FALLBACK_NOTICE });
  // An agent that is started here requires the same GAIA_AUTH_TOKEN.
  const isStarted = scenario.participants.some((agent) => agent.endpoint === agentUrl && agent.command.length > 0);
  const auth = isStarted ? { GAIA_AGENT_URL: agentUrl, GAIA_AGENT_TOKEN: settings.authToken } : {};
  return overlay(env, auth, fallsBack ? { GAIA_DATASET: "practice" } : {});
}

/**
 * Gives each participant's environment. A model that our executor needs on this machine is started here, so that its
 * download shows, and does not count against the wait for the cards.
 */
export async function participantEnvironment(
  { participants }: Scenario,
  context: ScenarioContext,
): Promise<(agent: ScenarioAgent) => Environment> {
  const { env, onProgress } = context;
  const plain = withoutHubToken(env);
  const needsModel = ({ command }: ScenarioAgent): boolean => runsOurs(command, "purple", "--model", "--base-url");
  if (!participants.some(needsModel)) return () => plain;
  const given = readPurpleSettings(plain);
  if ((await modelToStart(given, true)) === "builtin") onProgress({ type: "notice", text: SMALL_MODEL_NOTICE });
  const { baseUrl, model } = await provideModel(given, context, true);
  const withModel = overlay(plain, { OPENAI_BASE_URL: baseUrl, OPENAI_MODEL: model });
  return (agent) => (needsModel(agent) ? withModel : plain);
}
