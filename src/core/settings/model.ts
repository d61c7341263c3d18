import type { Facts } from "../contract/profile.js";
import type { PurpleSettings } from "./settings.js";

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

export function modelSettings(settings: PurpleSettings): ModelSettings {
  const baseUrl = settings.baseUrl ?? impliedEndpoint(settings);
  const host = baseUrl && new URL(baseUrl).hostname;
  const isRouter = host === "openrouter.ai" && settings.openrouterKey !== undefined;
  const usual = host === "api.openai.com" ? "gpt-4o" : host === "openrouter.ai" ? "openai/gpt-4o" : undefined;
  return {
    // People paste the address of the server, or of the route itself.
    baseUrl: baseUrl?.replace(/\/chat\/completions$/, "").replace(/^(https?:\/\/[^/]+)$/, "$1/v1"),
    apiKey: isRouter ? settings.openrouterKey : settings.openaiKey,
    keyName: isRouter ? "OPENROUTER_API_KEY" : "OPENAI_API_KEY",
    model: settings.model ?? usual,
    sampling: samplingOf(settings),
    toolCalls: settings.toolCalls,
    window: settings.contextWindow,
    vision: settings.modelVision,
  };
}

/** With both keys set, a name such as `qwen/qwen3-32b` can only be OpenRouter's. */
function impliedEndpoint({ openrouterKey, openaiKey, model }: PurpleSettings): string | undefined {
  if (openrouterKey && (!openaiKey || model?.includes("/"))) return OPENROUTER;
  return openaiKey ? OPENAI : undefined;
}

function samplingOf({ temperature, topP, topK, seed, maxTokens, reasoningEffort }: PurpleSettings): Facts {
  const fields = {
    temperature,
    top_p: topP,
    top_k: topK,
    seed,
    max_tokens: maxTokens,
    reasoning_effort: reasoningEffort,
  };
  return Object.fromEntries(
    Object.entries(fields).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])),
  );
}
