import { createLog } from "../core/log.js";
import { batched } from "../core/process/batched.js";
import type { Cleanup } from "../core/process/cleanup.js";
import type { Confinement } from "../core/sandbox/command.js";
import type { PurpleRequest } from "../launch/purple-protocol.js";
import { createExecutor } from "../purple/service/executor.js";
import { readExecutorConfig } from "../purple/service/executor-config.js";
import { servePurple } from "../purple/service/service.js";
import { builtInTools } from "../purple/tools/index.js";

let confinement: Confinement | undefined;

/** What a launcher asks of its purple's process. It gives the URL of what it serves. */
export async function checkOrServe({ type, settings, command }: PurpleRequest, cleanup: Cleanup): Promise<string> {
  const executorConfig = await readExecutorConfig(settings);
  if (command) {
    const { confinementOf, serveCommand } = await import("../purple/wrap/agent.js");
    const { connectMeter } = await import("../purple/wrap/meter/meter.js");
    confinement ??= await confinementOf(command, settings);
    if (type === "check") return "";
    const meter = await connectMeter({ ...settings, prices: executorConfig.prices });
    return serveCommand(command, { settings, meter, confinement }, cleanup);
  }
  if (type === "check") {
    // The model may take a while to start, and the tools' code can load meanwhile.
    for (const [name, load] of Object.entries(builtInTools)) if (settings.tools?.includes(name) ?? true) void load();
    return "";
  }
  // The launcher knows the same secrets, and takes them out of an answer only after it has judged.
  const { solver, profile } = cleanup.add(await createExecutor(executorConfig, (answer) => answer));
  const stderr = batched((text) => process.stderr.write(text));
  const options = { settings, log: createLog("purple", settings, stderr), restoresAttempts: true };
  return cleanup.add(await servePurple(solver, { ...options, profile: async () => profile })).url;
}
