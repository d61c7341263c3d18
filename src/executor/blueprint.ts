import { readFile } from "node:fs/promises";
import { documentSettings } from "../config/documents.js";
import type { Environment } from "../config/environment.js";
import { type ExecutorSettings, executorSettings, priceSetting } from "../config/executor.js";
import { memorySettings } from "../config/memory.js";
import { modelSettings } from "../config/model.js";
import { type GaiaConfig, loadConfigModule } from "../config/module.js";
import { sandboxSettings } from "../config/sandbox.js";
import { strategySettings } from "../config/strategies.js";
import { webSettings } from "../config/web.js";
import { messageOf, UsageError } from "../contract/errors.js";
import type { Prices } from "../contract/prices.js";
import { decodeText } from "../system/decode.js";
import { systemPrompt } from "./prompt.js";
import { checkToolNames } from "./toolbox.js";

/** All that the user has said about the executor. */
export interface Blueprint {
  settings: ExecutorSettings;
  config: GaiaConfig;
  prompt: string;
  prices: Prices | undefined;
}

/** Reads and checks the executor's settings and files without starting anything, so that a mistake costs no wait. */
export async function readBlueprint(env: Environment): Promise<Blueprint> {
  for (const read of [modelSettings, webSettings, documentSettings, sandboxSettings, memorySettings, strategySettings])
    read(env);
  const settings = executorSettings(env);
  const config = await loadConfigModule(settings.configFile);
  checkToolNames(settings.tools, config);
  const configured = typeof config.prompt === "function" ? config.prompt(systemPrompt) : config.prompt;
  const prompt = settings.systemPromptFile ? await readPrompt(settings.systemPromptFile) : (configured ?? systemPrompt);
  return { settings, config, prompt, prices: priceSetting(env) ?? config.prices };
}

async function readPrompt(path: string): Promise<string> {
  const bytes = await readFile(path).catch((error: unknown) => {
    throw new UsageError(`Cannot read the --system-prompt file: ${messageOf(error)}`);
  });
  const prompt = decodeText(bytes).replace(/\r\n?/g, "\n").trim();
  if (!prompt) throw new UsageError(`The --system-prompt file ${path} is empty.`);
  return prompt;
}
