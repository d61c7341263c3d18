import { UsageError } from "../contract/errors.js";
import type { Prices } from "../contract/prices.js";
import { ranges } from "../contract/request.js";
import type { Environment } from "./environment.js";
import { choiceSetting, listSetting, numberSetting, parseNumber } from "./values.js";

export interface ExecutorSettings {
  strategy: "solo" | "vote" | "team";
  /** Undefined offers every tool that works here. */
  tools: string[] | undefined;
  systemPromptFile: string | undefined;
  configFile: string | undefined;
  /** The operator's caps on one task. A caller can lower them, never raise them. */
  caps: { seconds: number | undefined; steps: number | undefined; cost: number | undefined };
}

export function executorSettings(env: Environment): ExecutorSettings {
  return {
    strategy: choiceSetting(env, "GAIA_STRATEGY", ["solo", "vote", "team"]) ?? "solo",
    tools: listSetting(env, "GAIA_TOOLS")?.filter((name) => name !== "none"),
    systemPromptFile: env.GAIA_SYSTEM_PROMPT,
    configFile: env.GAIA_CONFIG,
    caps: {
      seconds: numberSetting(env, "GAIA_TASK_MAX_SECONDS", ranges.timeout),
      steps: numberSetting(env, "GAIA_TASK_MAX_STEPS", ranges.maxSteps),
      cost: numberSetting(env, "GAIA_TASK_MAX_COST", { min: 0 }),
    },
  };
}

export function priceSetting(env: Environment): Prices | undefined {
  const given = listSetting(env, "GAIA_PRICES")?.map((text) => parseNumber("Each of GAIA_PRICES", text, { min: 0 }));
  if (!given) return undefined;
  const [prompt, completion, cached] = given;
  if (prompt === undefined || completion === undefined || given.length > 3) {
    throw new UsageError("GAIA_PRICES (--prices) must be PROMPT,COMPLETION[,CACHED] in dollars per million tokens.");
  }
  return { prompt, completion, cached };
}
