import { messageOf, UsageError } from "../contract/errors.js";
import { readBlueprint } from "../executor/blueprint.js";
import { createExecutor } from "../executor/executor.js";
import { servePurple } from "../executor/service.js";
import type { PurpleNews, PurpleOrder } from "../launch/purple-protocol.js";
import { keepHeapTight } from "../system/heap.js";
import { createLog } from "../system/log.js";
import { abortable } from "../system/waiting.js";

// The entry point of the purple's process under `gaia launch`.

const open: { close(): Promise<void> }[] = [];

async function obey({ type, env }: PurpleOrder): Promise<string> {
  const blueprint = await readBlueprint(env);
  if (type === "check") return "";
  const executor = await createExecutor(env, blueprint);
  open.push(executor);
  const profile = async (): Promise<typeof executor.profile> => executor.profile;
  const service = await servePurple(executor.solver, { env, log: createLog("purple", env), profile });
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
