import type { Facts } from "../contract/profile.js";
import type { Environment } from "./environment.js";
import { choiceSetting, numberSetting, switchSetting, urlSetting } from "./values.js";

export interface ModelSettings {
  /** Undefined when neither an endpoint nor a key is set. */
  baseUrl: string | undefined;
  apiKey: string | undefined;
  /** The variable that the key comes from, for messages. */
  keyName: string;
  model: string | undefined;
  /** Only what the user set, by the names that endpoints use. */
  sampling: Facts;
  toolCalls: "native" | "schema" | undefined;
  window: number | undefined;
  vision: boolean | undefined;
}

const OPENAI = "https://api.openai.com/v1";
const OPENROUTER = "https://openrouter.ai/api/v1";

export function modelSettings(env: Environment): ModelSettings {
  const baseUrl = urlSetting(env, "OPENAI_BASE_URL") ?? impliedEndpoint(env);
  const host = baseUrl && new URL(baseUrl).hostname;
  const keyName = host === "openrouter.ai" && env.OPENROUTER_API_KEY ? "OPENROUTER_API_KEY" : "OPENAI_API_KEY";
  const usual = host === "api.openai.com" ? "gpt-4o" : host === "openrouter.ai" ? "openai/gpt-4o" : undefined;
  return {
    // People paste the address of the server, or of the route itself.
    baseUrl: baseUrl?.replace(/\/chat\/completions$/, "").replace(/^(https?:\/\/[^/]+)$/, "$1/v1"),
    apiKey: env[keyName]?.trim(),
    keyName,
    model: env.OPENAI_MODEL ?? usual,
    sampling: samplingOf(env),
    toolCalls: choiceSetting(env, "GAIA_TOOL_CALLS", ["native", "schema"]),
    window: numberSetting(env, "GAIA_CONTEXT_WINDOW", { min: 512, whole: true }),
    vision: switchSetting(env, "GAIA_MODEL_VISION"),
  };
}

/** With both keys set, a name such as `qwen/qwen3-32b` can only be OpenRouter's. */
function impliedEndpoint(env: Environment): string | undefined {
  if (env.OPENROUTER_API_KEY && (!env.OPENAI_API_KEY || env.OPENAI_MODEL?.includes("/"))) return OPENROUTER;
  return env.OPENAI_API_KEY ? OPENAI : undefined;
}

function samplingOf(env: Environment): Facts {
  const fields = {
    temperature: numberSetting(env, "GAIA_TEMPERATURE", { min: 0, max: 2 }),
    top_p: numberSetting(env, "GAIA_TOP_P", { min: 0, max: 1 }),
    top_k: numberSetting(env, "GAIA_TOP_K", { min: 0, whole: true }),
    seed: numberSetting(env, "GAIA_SEED", { min: 0, whole: true }),
    max_tokens: numberSetting(env, "GAIA_MAX_TOKENS", { min: 1, whole: true }),
    reasoning_effort: env.GAIA_REASONING_EFFORT,
  };
  return Object.fromEntries(
    Object.entries(fields).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])),
  );
}
