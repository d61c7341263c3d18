import type { Command } from "commander";
import { UsageError } from "../../../core/contract/errors.js";
import { tasksAtOnce } from "../../../core/contract/profile.js";
import { defaults } from "../../../core/contract/request.js";
import { createLog } from "../../../core/log.js";
import { abortable } from "../../../core/process/waiting.js";
import { loadAgentEnvironment, overlay } from "../../../core/settings/environment.js";
import type { ExecutorOptions } from "../../../core/settings/flags.js";
import { publicUrl, redactor } from "../../../core/settings/secrets.js";
import { readPurpleSettings } from "../../../core/settings/settings.js";
import { parseValue, redisUrl } from "../../../core/settings/values.js";
import { provideModel } from "../../../launch/model.js";
import { lazyExecutor } from "../../../purple/service/executor.js";
import { readExecutorConfig } from "../../../purple/service/executor-config.js";
import { flag, type SharedFlags } from "../../flags.js";
import { addCapFlags, addExecutorFlags, type CapFlags, withCaps } from "../../run-flags.js";
import { commandContext, stopped } from "../../signals.js";

type WorkerFlags = ExecutorOptions & CapFlags & SharedFlags<"queue" | "concurrency">;

export function register(program: Command): void {
  const command = program
    .command("worker")
    .description("take tasks from a queue, for `gaia launch --queue`")
    .option("--queue <url>", "the Redis or Valkey server (default: GAIA_QUEUE)")
    .addOption(flag.concurrency());
  addExecutorFlags(addCapFlags(command)).action(run);
}

async function run(flags: WorkerFlags): Promise<void> {
  await using context = commandContext();
  const { signal, cleanup } = context;
  const named = { GAIA_QUEUE: flags.queue && parseValue("--queue", redisUrl, flags.queue) };
  const given = withCaps(readPurpleSettings(overlay(loadAgentEnvironment(), named), flags), flags);
  const { queueUrl: url, queueLease: lease } = given;
  if (!url) throw new UsageError("Name the queue with --queue redis://HOST:PORT, or with GAIA_QUEUE.");
  const log = createLog("worker", given);
  const executorConfig = await readExecutorConfig(given);
  const { connectRedis } = await import("../../../core/queue/redis.js");
  const { QueueWorker } = await import("../../../core/queue/worker.js");
  const redis = await connectRedis(url, signal, (text) => log.warn(text));
  cleanup.add({ close: async () => redis.disconnect() });
  const settings = await provideModel(given, context);
  const { solver, ...executor } = cleanup.add(lazyExecutor({ ...executorConfig, settings }));
  // No job is taken before the endpoint has answered.
  const profile = await abortable(executor.profile(), signal);
  const concurrency = flags.concurrency ?? tasksAtOnce(profile) ?? defaults.concurrency;
  const redact = redactor(settings.host);
  const worker = cleanup.add(new QueueWorker(redis, { solver, profile, concurrency, lease, log, redact }));
  log.info({ agent: profile, concurrency }, `Worker ${worker.id} is taking tasks from ${publicUrl(url)}`);
  await abortable(stopped(signal), worker.leaving);
}
