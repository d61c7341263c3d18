import type { Command } from "commander";
import type { ListenOptions } from "../../../core/a2a/server.js";
import { messageOf, UsageError } from "../../../core/contract/errors.js";
import { defaults, ranges } from "../../../core/contract/request.js";
import { createLog } from "../../../core/log.js";
import { loadAgentEnvironment } from "../../../core/settings/environment.js";
import type { ExecutorOptions } from "../../../core/settings/flags.js";
import { readPurpleSettings } from "../../../core/settings/settings.js";
import { provideModel } from "../../../launch/model.js";
import { lazyExecutor } from "../../../purple/service/executor.js";
import { readExecutorConfig } from "../../../purple/service/executor-config.js";
import { servePurple } from "../../../purple/service/service.js";
import { addListenFlags, numberOption } from "../../flags.js";
import { addCapFlags, addExecutorFlags, type CapFlags, withCaps } from "../../run-flags.js";
import { commandContext, stopped } from "../../signals.js";

interface PurpleFlags extends ListenOptions, ExecutorOptions, CapFlags {
  blockingTimeout: number;
  tracesDir?: string;
}

export function register(program: Command): void {
  const blockingHelp = "time for a caller that waits and names no limit";
  const blockingTimeout = numberOption("--blocking-timeout <seconds>", blockingHelp, ranges.timeout);
  const command = addListenFlags(program.command("purple").description("serve the executor"), 9002)
    .addOption(blockingTimeout.default(defaults.blockingTimeout))
    .option("--traces-dir <dir>", "keep each task's trace here");
  addExecutorFlags(addCapFlags(command)).action(run);
}

async function run(flags: PurpleFlags): Promise<void> {
  await using context = commandContext();
  const { signal, cleanup } = context;
  const given = withCaps(readPurpleSettings(loadAgentEnvironment(), flags), flags);
  const log = createLog("purple", given);
  const executorConfig = await readExecutorConfig(given);
  const settings = await provideModel(given, context);
  const { solver, profile } = cleanup.add(lazyExecutor({ ...executorConfig, settings }));
  const service = cleanup.add(await servePurple(solver, { ...flags, settings, log, profile }));
  log.info(`The executor is listening at ${service.url}`);
  const ready = profile().then(
    (agent) => log.info({ agent }, "ready"),
    (error: unknown) => {
      if (error instanceof UsageError) throw error;
      log.warn(`${messageOf(error)} Tasks fail until then.`);
    },
  );
  await Promise.race([stopped(signal), ready.then(() => stopped(signal))]);
}
