import type { Command } from "commander";
import type { ListenOptions } from "../../core/a2a/server.js";
import { createLog } from "../../core/process/log.js";
import { loadEnvironment } from "../../core/settings/environment.js";
import { datasetOf } from "../../green/benchmarks/load.js";
import { openHouse } from "../../green/evaluator/open-house.js";
import { serveGreen } from "../../green/evaluator/service.js";
import { flag } from "../flags.js";
import { serveUntilStopped, stopSignal } from "../signals.js";

export function register(program: Command): void {
  program
    .command("green")
    .description("serve the evaluator")
    .addOption(flag.host())
    .addOption(flag.port(9001))
    .addOption(flag.cardUrl())
    .addOption(flag.dataset())
    .option("--runs-dir <dir>", "where each evaluation gets its run folder (default: runs)")
    .action(run);
}

async function run({
  dataset,
  runsDir,
  ...door
}: ListenOptions & { dataset?: string; runsDir?: string }): Promise<void> {
  const signal = stopSignal();
  const env = loadEnvironment();
  const log = createLog("green", env);
  const evaluator = openHouse({
    env,
    dataset: datasetOf(dataset ?? env.GAIA_DATASET ?? "gaia"),
    runsDir: runsDir ?? env.GAIA_RUNS_DIR ?? "runs",
    logSink: process.stderr,
  });
  const service = await serveGreen(evaluator, { ...door, env, log });
  log.info(`The evaluator is listening at ${service.url}`);
  await serveUntilStopped(signal, service);
}
