import type { Command } from "commander";
import type { ListenOptions } from "../../../core/a2a/server.js";
import { createLog } from "../../../core/log.js";
import { loadEnvironment } from "../../../core/settings/environment.js";
import type { ExecutorOptions } from "../../../core/settings/flags.js";
import { readGreenSettings, readPurpleSettings } from "../../../core/settings/settings.js";
import { datasetOf } from "../../../green/benchmarks/index.js";
import { serveGreen } from "../../../green/evaluator/service.js";
import { addListenFlags, flag } from "../../flags.js";
import { addEvaluatorFlags, settingOption } from "../../run-flags.js";
import { stopped, stopSignal } from "../../signals.js";

interface GreenFlags extends ListenOptions, ExecutorOptions {
  dataset?: string;
  runsDir?: string;
}

export function register(program: Command): void {
  const command = addListenFlags(program.command("green").description("serve the evaluator"), 9001)
    .addOption(flag.dataset())
    .option("--runs-dir <dir>", "where each evaluation gets its run folder (default: runs)")
    .option("--config <file>", "a module whose `benchmarks` --dataset can name")
    .addOption(settingOption("maxOutage"));
  addEvaluatorFlags(command).action(run);
}

async function run({ dataset, runsDir, host, port, cardUrl, ...flags }: GreenFlags): Promise<void> {
  const signal = stopSignal();
  const env = loadEnvironment();
  const settings = readGreenSettings(env, flags);
  const log = createLog("green", settings);
  const service = await serveGreen({
    ...{ host, port, cardUrl, settings, log },
    mainModel: () => readPurpleSettings(env),
    dataset: await datasetOf(dataset ?? settings.servedDataset ?? "gaia", settings.config),
    runsDir: runsDir ?? settings.runsDir,
    logSink: process.stderr,
  });
  log.info(`The evaluator is listening at ${service.url}`);
  await stopped(signal).finally(service.close);
}
