import { UsageError } from "../contract/errors.js";
import { type Environment, overlay } from "./environment.js";
import { modelSettings } from "./model.js";
import { numberSetting, urlSetting } from "./values.js";

export interface StrategySettings {
  votes: number;
  /** For every voter but the first. */
  voteTemperature: number | undefined;
  /** The settings that reach the planner's model, where it has one of its own. */
  plannerEnv: Environment | undefined;
}

export function strategySettings(env: Environment): StrategySettings {
  return {
    votes: numberSetting(env, "GAIA_VOTES", { min: 1, max: 25, whole: true }) ?? 3,
    voteTemperature: numberSetting(env, "GAIA_VOTE_TEMPERATURE", { min: 0, max: 2 }),
    plannerEnv: plannerEnvironment(env),
  };
}

/** They describe the workers' model, and may be false of the planner's. */
const modelTraits = ["OPENAI_MODEL", "GAIA_CONTEXT_WINDOW", "GAIA_TOOL_CALLS", "GAIA_MODEL_VISION"];
const keys = ["OPENAI_API_KEY", "OPENROUTER_API_KEY"];

function plannerEnvironment(env: Environment): Environment | undefined {
  const { GAIA_PLANNER_MODEL: model, GAIA_PLANNER_API_KEY: key } = env;
  const ownUrl = urlSetting(env, "GAIA_PLANNER_BASE_URL");
  if (!model && !ownUrl) return undefined;
  if (!ownUrl && /^(builtin$|hf:)/.test(model ?? "")) throw plannerNeedsEndpoint();
  const { baseUrl } = modelSettings(env);
  const elsewhere = ownUrl !== undefined && (!baseUrl || new URL(ownUrl).origin !== new URL(baseUrl).origin);
  // The workers' key must never go to another server.
  const dropped = [...modelTraits, ...(elsewhere || key ? keys : [])];
  const kept = Object.fromEntries(Object.entries(env).filter(([name]) => !dropped.includes(name)));
  return overlay(kept, { OPENAI_BASE_URL: ownUrl ?? baseUrl, OPENAI_MODEL: model, OPENAI_API_KEY: key });
}

export function plannerNeedsEndpoint(): UsageError {
  return new UsageError(
    "A second model on this machine needs a server of its own. Start the planner's with `gaia model`, and set GAIA_PLANNER_BASE_URL in place of --planner-model.",
  );
}
