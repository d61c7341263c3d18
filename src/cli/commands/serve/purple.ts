import type { Command } from "commander";
import type { ListenOptions } from "../../../core/a2a/server.js";
import { messageOf, UsageError } from "../../../core/contract/errors.js";
import { defaults, ranges } from "../../../core/contract/request.js";
import { createLog } from "../../../core/log.js";
import { Cleanup } from "../../../core/process/cleanup.js";
import { loadAgentEnvironment } from "../../../core/settings/environment.js";
import type { ExecutorOptions } from "../../../core/settings/flags.js";
import { readPurpleSettings } from "../../../core/settings/settings.js";
import { provideModel } from "../../../launch/model.js";
import { readExecutorConfig } from "../../../purple/service/executor-config.js";
import { lazyExecutor } from "../../../purple/service/lazy-executor.js";
import { servePurple } from "../../../purple/service/service.js";
import { flag, numberOption } from "../../flags.js";
import { showProgress } from "../../output.js";
import { addCapFlags, addExecutorFlags, type CapFlags, withCaps } from "../../run-flags.js";
import { stopped, stopSignal } from "../../signals.js";

interface PurpleFlags extends ListenOptions, ExecutorOptions, CapFlags {
  blockingTimeout: number;
  tracesDir?: string;
}

export function register(program: Command): void {
  const command = program
    .command("purple")
    .description("serve the executor")
    .addOption(flag.host())
    .addOption(flag.port(9002))
    .addOption(flag.cardUrl())
    .addOption(
      numberOption(
        "--blocking-timeout <seconds>",
        "time for a caller that waits and names no limit",
        ranges.timeout,
      ).default(defaults.blockingTimeout),
    )
    .option("--traces-dir <dir>", "keep each task's trace here");
  addExecutorFlags(addCapFlags(command)).action(run);
}

async function run(flags: PurpleFlags): Promise<void> {
  const signal = stopSignal();
  const given = withCaps(readPurpleSettings(loadAgentEnvironment(), flags), flags);
  const log = createLog("purple", given);
  const executorConfig = await readExecutorConfig(given);
  const cleanup = new Cleanup();
  try {
    const { settings } = cleanup.add(
      await provideModel(given, { orBuiltin: false, signal, onProgress: showProgress() }),
    );
    const { solver, profile } = cleanup.add(lazyExecutor({ ...executorConfig, settings }));
    const { host, port, cardUrl, blockingTimeout, tracesDir } = flags;
    const service = cleanup.add(
      await servePurple(solver, { host, port, cardUrl, blockingTimeout, tracesDir, settings, log, profile }),
    );
    log.info(`The executor is listening at ${service.url}`);
    const ready = profile().then(
      (agent) => log.info({ agent }, "ready"),
      (error: unknown) => {
        if (error instanceof UsageError) throw error;
        log.warn(`${messageOf(error)} Tasks fail until then.`);
      },
    );
    await Promise.race([stopped(signal), ready.then(() => stopped(signal))]);
  } finally {
    await cleanup.close();
  }
}
