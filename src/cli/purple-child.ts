import { messageOf, UsageError } from "../core/contract/errors.js";
import type { Prices } from "../core/contract/prices.js";
import { createLog } from "../core/log.js";
import { keepHeapTight } from "../core/process/heap.js";
import { abortable } from "../core/process/waiting.js";
import type { Confinement } from "../core/sandbox/command.js";
import type { PurpleNews, PurpleOrder } from "../launch/purple-protocol.js";
import { createExecutor } from "../purple/service/executor.js";
import { readExecutorConfig } from "../purple/service/executor-config.js";
import { servePurple } from "../purple/service/service.js";
import type { WrappedCommand } from "../purple/wrap/command.js";

// The entry point of the purple's process under `gaia launch`.

const open: { close(): Promise<void> }[] = [];
let confinement: Confinement | undefined;

async function obey({ type, settings, command }: PurpleOrder): Promise<string> {
  const executorConfig = await readExecutorConfig(settings);
  if (command) return serveCommand({ type, settings, command }, executorConfig.prices);
  if (type === "check") return "";
  // The launcher knows the same secrets, and takes them out of an answer only after it has judged.
  const executor = await createExecutor(executorConfig, (answer) => answer);
  open.push(executor);
  const profile = async (): Promise<typeof executor.profile> => executor.profile;
  const service = await servePurple(executor.solver, {
    settings,
    log: createLog("purple", settings),
    profile,
    restoresAttempts: true,
  });
  open.unshift(service);
  return service.url;
}

async function serveCommand(
  { type, settings, command }: PurpleOrder & { command: WrappedCommand },
  prices: Prices | undefined,
): Promise<string> {
  const [{ confinementOf, wrapCommand }, { connectMeter }] = await Promise.all([
    import("../purple/wrap/agent.js"),
    import("../purple/wrap/meter/meter.js"),
  ]);
  confinement ??= await confinementOf(command, settings);
  if (type === "check") return "";
  const meter = await connectMeter({ ...settings, prices });
  const agent = await wrapCommand(command, { settings, meter, confinement });
  open.push(agent);
  const host = { ...settings.host, secrets: [...settings.host.secrets, ...command.host.secrets] };
  const log = createLog("wrap", { ...settings, host });
  const service = await servePurple(agent.solver, {
    settings,
    log,
    card: agent.card,
    profile: async () => agent.profile,
  });
  open.unshift(service);
  return service.url;
}

async function stop(): Promise<void> {
  for (const part of open) await abortable(part.close(), AbortSignal.timeout(3000)).catch(() => {});
  process.exit(0);
}

keepHeapTight();
process.on("message", (order: PurpleOrder) => {
  const tell = (news: PurpleNews): unknown => process.send?.(news, () => {});
  obey(order).then(
    (url) => tell({ type: "done", url }),
    (error: unknown) => tell({ type: "failed", message: messageOf(error), usage: error instanceof UsageError }),
  );
});
// Ctrl-C reaches the whole process group. The launcher cancels its tasks first, and then lets go of this process.
process
  .on("SIGINT", () => {})
  .on("SIGTERM", stop)
  .on("SIGHUP", stop)
  .on("disconnect", stop);
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
if (!process.connected) await stop();
