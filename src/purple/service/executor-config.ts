import { readFile } from "node:fs/promises";
import { messageOf, UsageError } from "../../core/contract/errors.js";
import type { Prices } from "../../core/contract/prices.js";
import { documentSettings } from "../../core/settings/documents.js";
import { memorySettings } from "../../core/settings/memory.js";
import { modelSettings } from "../../core/settings/model.js";
import { type GaiaConfig, loadConfigModule } from "../../core/settings/module.js";
import { sandboxSettings } from "../../core/settings/sandbox.js";
import type { PurpleSettings } from "../../core/settings/settings.js";
import { delegateSettings, plannerSettings, voterSettings } from "../../core/settings/side-models.js";
import { webSettings } from "../../core/settings/web.js";
import { decodeText } from "../../core/text/decode.js";
import { strategyNamed } from "../strategies/index.js";
import { checkToolNames } from "../tools/toolbox.js";

export interface ExecutorConfig {
  settings: PurpleSettings;
  config: GaiaConfig;
  /** The system prompt, given ours for the model. */
  prompt(ours: string): string;
  prices: Prices | undefined;
}

/** Reads and checks the executor's settings and files without starting anything, so that a mistake costs no wait. */
export async function readExecutorConfig(settings: PurpleSettings, more: GaiaConfig = {}): Promise<ExecutorConfig> {
  // These throw where settings that are each valid do not fit together.
  for (const read of [modelSettings, webSettings, documentSettings, sandboxSettings, memorySettings]) read(settings);
  plannerSettings(settings);
  delegateSettings(settings);
  for (const name of settings.voteModels ?? []) voterSettings(settings, name);
  const loaded = await loadConfigModule(settings.config);
  const config = { ...loaded, ...more, tools: [...(loaded.tools ?? []), ...(more.tools ?? [])] };
  strategyNamed(settings.strategy, config);
  checkToolNames(settings.tools, config);
  const given = settings.systemPrompt ? await readPrompt(settings.systemPrompt) : config.prompt;
  const prompt = typeof given === "function" ? given : (ours: string): string => given ?? ours;
  return { settings, config, prompt, prices: settings.prices ?? config.prices };
}

async function readPrompt(path: string): Promise<string> {
  const bytes = await readFile(path).catch((error: unknown) => {
    throw new UsageError(`Cannot read the --system-prompt file: ${messageOf(error)}`);
  });
  const prompt = decodeText(bytes).replace(/\r\n?/g, "\n").trim();
  if (!prompt) throw new UsageError(`The --system-prompt file ${path} is empty.`);
  return prompt;
}
