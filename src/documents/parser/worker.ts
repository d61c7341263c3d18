// A parsing process. Its arguments are its parent's pid and its cap on memory, in bytes.
import { isMainThread, Worker, workerData } from "node:worker_threads";

/** Runs in a thread of its own, so that it acts even while a parser never yields. */
function watch(parent: number, maxBytes: number): void {
  setInterval(() => {
    if (process.ppid !== parent || process.memoryUsage.rss() > maxBytes) process.kill(process.pid, "SIGKILL");
  }, 100);
}

async function serve(): Promise<void> {
  const { GaiaError, messageOf } = await import("../../core/contract/errors.js");
  const { UnreadableError } = await import("../source.js");
  const { jobs } = await import("./jobs.js");
  process.on("message", async ({ job, args }: import("./jobs.js").JobRequest) => {
    let result: import("./jobs.js").JobResult;
    try {
      result = { value: await Reflect.apply(jobs[job], undefined, args) };
    } catch (error) {
      const isOurs = error instanceof GaiaError;
      const failure = isOurs
        ? error.message
        : `${args[0].name} is corrupt or cut short: ${messageOf(error).slice(0, 200)}`;
      result = { failure, unreadable: !isOurs || error instanceof UnreadableError };
    }
    process.send?.(result);
  });
  // pdf.js leaves promises rejected that nobody awaits. A job's own failure is reported above.
  process.on("unhandledRejection", () => {});
}

if (isMainThread) {
  new Worker(new URL(import.meta.url), { workerData: process.argv.slice(2).map(Number) }).unref();
  await serve();
} else watch(workerData[0], workerData[1]);
