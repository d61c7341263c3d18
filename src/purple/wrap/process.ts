import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { codeOf, GaiaError, messageOf } from "../../core/contract/errors.js";
import { Failure } from "../../core/contract/failure.js";
import { getReaper, type Reaper } from "../../core/process/reaper.js";
import { abortable, briefly } from "../../core/process/waiting.js";
import type { Invocation } from "../../core/sandbox/command.js";
import type { Output } from "../tools/python/output.js";

export interface CommandRun extends Invocation {
  cwd: string;
  /** An open file. Node's own pipes are sockets, on which opening `/dev/stdin` fails. */
  stdin: number;
  stdout: Output;
  stderr: Output;
  signal: AbortSignal;
}

/** How long a process that could not be found may hold the output open. */
const DRAIN_MS = 2000;

/** Runs a command to its end, and leaves none of its processes. It gives how it failed, or null if it did not. */
export async function runCommand(job: CommandRun): Promise<string | null> {
  const [reaper, marker] = [await getReaper(), randomUUID()];
  job.signal.throwIfAborted();
  const child = await start(job, reaper, marker);
  child.stdout?.setEncoding("utf8").on("data", (text: string) => job.stdout.add(text));
  child.stderr?.setEncoding("utf8").on("data", (text: string) => job.stderr.add(text));
  const closed = new Promise((resolve) => child.once("close", resolve));
  try {
    await abortable(once(child, "exit"), job.signal);
  } finally {
    await reaper.end(marker);
    // The service stops waiting soon after the limit, and the trace should still get what was printed.
    await briefly(closed, job.signal.aborted ? 50 : DRAIN_MS);
    for (const stream of [child.stdout, child.stderr]) stream?.destroy();
  }
  if (child.signalCode) return `was ended by ${child.signalCode}`;
  return child.exitCode === 0 ? null : `exited with status ${child.exitCode}`;
}

async function start(
  { program, args, env, cwd, stdin }: CommandRun,
  reaper: Reaper,
  marker: string,
): Promise<ChildProcess> {
  try {
    const child = spawn(program, args, {
      cwd,
      env: { ...env, GAIA_WRAP_TASK: marker },
      stdio: [stdin, "pipe", "pipe"],
      detached: process.platform !== "win32",
    });
    if (child.pid) reaper.watch({ marker, leader: child.pid });
    await once(child, "spawn");
    return child;
  } catch (error) {
    throw startFailure(program, error);
  }
}

function startFailure(program: string, error: unknown): GaiaError {
  const code = codeOf(error);
  const remedy = "Leave {prompt} out of the command, and it gets the prompt on stdin.";
  if (code === "E2BIG" || code === "ENAMETOOLONG")
    return new GaiaError(`The prompt is too long for a command line. ${remedy}`);
  if (code === "ERR_INVALID_ARG_VALUE")
    return new GaiaError(`The prompt holds a NUL character, which a command line cannot. ${remedy}`);
  if (code === "ENOENT")
    return new Failure("fatal", `Cannot start ${program}: it or the interpreter on its #! line is gone.`);
  const message = `Cannot start ${program}: ${code ?? messageOf(error)}`;
  return code === "EACCES" ? new Failure("fatal", message) : new GaiaError(message);
}
