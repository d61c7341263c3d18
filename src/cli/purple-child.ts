import { messageOf, UsageError } from "../core/contract/errors.js";
import { Cleanup } from "../core/process/cleanup.js";
import { tuneV8 } from "../core/process/v8.js";
import { briefly } from "../core/process/waiting.js";
import { startSandboxProbe } from "../core/sandbox/probe.js";
import type { PurpleReply, PurpleRequest } from "../launch/purple-protocol.js";

// The entry point of the purple's process under `gaia launch`.

const cleanup = new Cleanup();

async function handle(request: PurpleRequest): Promise<string> {
  const { type, settings, command } = request;
  // The probe takes as long as loading the rest of the code.
  if (type === "check" && !command && (settings.tools?.includes("python") ?? true)) await startSandboxProbe(settings);
  const { checkOrServe } = await import("./purple-serve.js");
  tuneV8();
  return checkOrServe(request, cleanup);
}

async function stop(): Promise<void> {
  await briefly(cleanup.close(), 6000);
  process.exit(0);
}

process.on("message", (request: PurpleRequest) => {
  const reply = (message: PurpleReply): unknown => process.send?.(message, () => {});
  handle(request).then(
    (url) => reply({ type: "done", url }),
    (error: unknown) => reply({ type: "failed", message: messageOf(error), usage: error instanceof UsageError }),
  );
});
// Ctrl-C reaches the whole process group. The launcher cancels its tasks first, and then lets go of this process.
process
  .on("SIGINT", () => {})
  .on("SIGTERM", stop)
  .on("SIGHUP", stop)
  .on("disconnect", stop);
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
if (!process.connected) void stop();
