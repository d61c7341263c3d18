import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { availableParallelism, tmpdir } from "node:os";
import pLimit from "p-limit";
import { GaiaError } from "../../core/contract/errors.js";
import { packagePath } from "../../core/process/package.js";
import { Scope } from "../../core/process/waiting.js";
import { megabyte, type ProcessOptions } from "../limits.js";
import { UnreadableError } from "../source.js";
import type { JobRequest, JobResult, Jobs } from "./jobs.js";

/** Runs a job in a process that has no keys, under a cap on time and memory. */
export type Pool = <Job extends keyof Jobs>(
  job: Job,
  args: Parameters<Jobs[Job]>,
  signal?: AbortSignal,
) => ReturnType<Jobs[Job]>;

const IDLE_MILLISECONDS = 60_000;

/** Processes start when needed, are reused, never keep their parent alive, and end with it. */
export function openPool(limits: ProcessOptions): Pool {
  const { seconds, megabytes, advice } = limits;
  const inTurn = pLimit(Math.min(Math.max(availableParallelism(), 2), 4));
  const idle = new Map<ChildProcess, NodeJS.Timeout>();

  function take(): ChildProcess {
    // The oldest has most readers loaded, and most likely has the PDF open that is asked about.
    for (const [child, timer] of [...idle].sort(([a], [b]) => (a.pid ?? 0) - (b.pid ?? 0))) {
      clearTimeout(timer);
      idle.delete(child);
      if (child.connected) return child;
    }
    return start(limits);
  }

  function keep(child: ChildProcess): void {
    const retire = (): void => {
      idle.delete(child);
      child.kill("SIGKILL");
    };
    idle.set(child, setTimeout(retire, IDLE_MILLISECONDS).unref());
  }

  /** The timer is what keeps the parent alive meanwhile. */
  async function run(request: JobRequest, signal?: AbortSignal): Promise<unknown> {
    signal?.throwIfAborted();
    const child = take();
    const over = (limit: string): GaiaError => new GaiaError(`Reading ${request.args[0].name} ${limit}.`);
    using job = new Scope(signal);
    job.abortAfter(seconds, over(`took more than the limit of ${seconds} s (${advice.seconds})`));
    const onExit = (): void =>
      job.abort(over(`needed more than the limit of ${megabytes} MB (${advice.megabytes}), or crashed the reader`));
    let result: JobResult;
    try {
      // A send fails when the process has died, and its exit says why.
      child.on("exit", onExit).send(request, () => {});
      [result] = await once(child, "message", { signal: job.signal });
    } catch (error) {
      child.kill("SIGKILL");
      throw job.signal.reason ?? error;
    } finally {
      child.off("exit", onExit);
    }
    keep(child);
    if ("value" in result) return result.value;
    throw result.unreadable ? new UnreadableError(result.failure) : new GaiaError(result.failure);
  }

  return (job, args, signal) => inTurn(run, { job, args }, signal) as ReturnType<Jobs[typeof job]>;
}

/** For a caller that has no settings to raise the limits. `advice` ends the message of a file that is over one. */
export function openPlainPool(seconds: number, megabytes: number, advice = "it may be damaged"): Pool {
  return openPool({ seconds, megabytes, variables: {}, advice: { seconds: advice, megabytes: advice } });
}

function start({ megabytes, variables }: ProcessOptions): ChildProcess {
  const child = fork(packagePath("dist/documents/parser/worker.js"), [process.pid, megabytes * megabyte].map(String), {
    cwd: tmpdir(),
    env: variables,
    // Below the cap, so that garbage is collected before the cap is reached.
    execArgv: [`--max-old-space-size=${Math.floor(megabytes * 0.75)}`],
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  child.on("error", () => {}).unref();
  child.channel?.unref();
  return child;
}
