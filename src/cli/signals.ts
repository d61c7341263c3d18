import { once } from "node:events";
import { Cleanup } from "../core/process/cleanup.js";
import { Scope } from "../core/process/waiting.js";
import type { ModelContext } from "../launch/model.js";
import { showProgress } from "./output.js";

/**
 * Aborts on Ctrl-C, SIGTERM or a closed terminal, and when the launcher that started this process is gone.
 * A second Ctrl-C exits at once.
 */
export function stopSignal(): AbortSignal {
  const controller = new Scope();
  const stop = (): void => controller.abort();
  process.on("SIGTERM", stop).on("SIGHUP", stop);
  let first: number | undefined;
  process.on("SIGINT", () => {
    first ??= Date.now();
    // npx forwards the terminal's own signal, so one key press can arrive twice.
    if (Date.now() - first > 500) process.exit(130);
    stop();
  });
  if (process.send) {
    process.on("disconnect", stop);
    if (!process.connected) stop();
  }
  return controller.signal;
}

/** For a command that starts things. Declare it with `await using`, and they are closed when the command ends. */
export function commandContext(): ModelContext & AsyncDisposable {
  const cleanup = new Cleanup();
  return { cleanup, signal: stopSignal(), onProgress: showProgress(), [Symbol.asyncDispose]: cleanup.close };
}

export async function stopped(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, "abort");
}
