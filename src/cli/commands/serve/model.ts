import type { Command } from "commander";
import { GaiaError } from "../../../core/contract/errors.js";
import { loadAgentEnvironment } from "../../../core/settings/environment.js";
import { readPurpleSettings } from "../../../core/settings/settings.js";
import { startLocalModel } from "../../../local-model/start.js";
import { flag } from "../../flags.js";
import { print, printJson, showProgress } from "../../output.js";
import { stopped, stopSignal } from "../../signals.js";

export function register(program: Command): void {
  program
    .command("model")
    .description("serve a model on this machine as an OpenAI-compatible endpoint")
    .argument("[source]", "builtin, a .gguf file, hf:OWNER/REPO[:QUANT] or a folder of Llama safetensors", "builtin")
    .addOption(flag.port(8080))
    .addOption(flag.json())
    .action(serveModel);
}

async function serveModel(source: string, { port, json }: { port: number; json?: boolean }): Promise<void> {
  const signal = stopSignal();
  const options = { settings: readPurpleSettings(loadAgentEnvironment()), onProgress: showProgress(), signal, port };
  const served = await startLocalModel(source, options).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  if (!served) {
    process.exitCode = 130;
    return;
  }
  const { model, baseUrl, window } = served;
  if (json) printJson({ model, base_url: baseUrl, window });
  else print(`Serving ${model} at ${baseUrl} with a window of ${window} tokens.`);

  const ending = await Promise.race([served.ended, stopped(signal).finally(served.close)]);
  if (ending && !signal.aborted) throw new GaiaError(ending);
}
