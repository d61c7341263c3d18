import type { Prices } from "../core/contract/prices.js";
import { createLog } from "../core/log.js";
import { batched } from "../core/process/batched.js";
import type { Confinement } from "../core/sandbox/command.js";
import type { PurpleRequest } from "../launch/purple-protocol.js";
import { createExecutor } from "../purple/service/executor.js";
import { readExecutorConfig } from "../purple/service/executor-config.js";
import { servePurple } from "../purple/service/service.js";
import { builtInTools } from "../purple/tools/index.js";
import type { WrappedCommand } from "../purple/wrap/command.js";

type Open = { close(): Promise<void> }[];

let confinement: Confinement | undefined;

/** What a launcher asks of its purple's process. Whatever is started goes into `open`, in the order for closing. */
export async function checkOrServe({ type, settings, command }: PurpleRequest, open: Open): Promise<string> {
  const executorConfig = await readExecutorConfig(settings);
  if (command) return serveCommand({ type, settings, command }, executorConfig.prices, open);
  if (type === "check") {
    // The model may take a while to start, and the tools' code can load meanwhile.
    for (const [name, load] of Object.entries(builtInTools)) if (settings.tools?.includes(name) ?? true) void load();
    return "";
  }
  // The launcher knows the same secrets, and takes them out of an answer only after it has judged.
  const executor = await createExecutor(executorConfig, (answer) => answer);
  open.push(executor);
  const profile = async (): Promise<typeof executor.profile> => executor.profile;
  const service = await servePurple(executor.solver, {
    settings,
    log: createLog(
      "purple",
      settings,
      batched((text) => process.stderr.write(text)),
    ),
    profile,
    restoresAttempts: true,
  });
  open.unshift(service);
  return service.url;
}

async function serveCommand(
  { type, settings, command }: PurpleRequest & { command: WrappedCommand },
  prices: Prices | undefined,
  open: Open,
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
