import { once, setMaxListeners } from "node:events";

/**
 * Aborts on Ctrl-C, SIGTERM or a closed terminal, and when the launcher that started this process is gone.
 * A second Ctrl-C exits at once.
 */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  setMaxListeners(Infinity, controller.signal);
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

/** Keeps a service up until it is told to stop, then closes it. */
export async function serveUntilStopped(signal: AbortSignal, service: { close(): Promise<void> }): Promise<void> {
  await stopped(signal);
  await service.close();
}

export async function stopped(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, "abort");
}
