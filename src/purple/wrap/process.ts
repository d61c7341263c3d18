import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { AttemptContext } from "../../core/contract/attempt.js";
import { codeOf, GaiaError, messageOf } from "../../core/contract/errors.js";
import { Failure } from "../../core/contract/failure.js";
import { getReaper } from "../../core/process/reaper.js";
import { abortable, briefly } from "../../core/process/waiting.js";
import type { Confinement, Invocation } from "../../core/sandbox/command.js";
import type { Redact } from "../../core/settings/secrets.js";
import { terminalText } from "../../core/text/terminal-text.js";
import { Output } from "../tools/python/output.js";

interface CommandRun extends Invocation {
  cwd: string;
  /** An open file. Node's own pipes are sockets, on which opening `/dev/stdin` fails. */
  stdin: number;
  stdout: Output;
  redact: Redact;
  adviceOn: Confinement["adviceOn"];
}

export const REPLY_CHARS = 200_000;
const TRACED_CHARS = 8000;
const ERROR_CHARS = 1000;
/** How long a process that could not be found may hold the output open. */
const DRAIN_MS = 2000;

/**
 * Runs a command to its end, and leaves none of its processes. It emits no `prompt` event: a trace with one and no tool
 * calls would be diagnosed as an unread attachment.
 */
export async function runCommand(job: CommandRun, { signal, emit }: AttemptContext): Promise<void> {
  const [stdout, stderr] = [job.stdout, new Output()];
  const textOf = (output: Output): string => job.redact(terminalText(output.text(REPLY_CHARS)));
  const endOf = (output: Output, chars: number): string => textOf(output).trim().slice(-chars).toWellFormed();
  const trace = (name: string, output: Output): void => {
    if (output.length > 0) emit({ type: "note", kind: "info", text: `${name}:\n${endOf(output, TRACED_CHARS)}` });
  };
  try {
    const { signalCode, exitCode } = await runToEnd(job, stderr, signal);
    if (exitCode === 0) return;
    const failure = signalCode ? `was ended by ${signalCode}` : `exited with status ${exitCode}`;
    const lastOutput = endOf(stderr, ERROR_CHARS) || endOf(stdout, ERROR_CHARS);
    const advice = job.adviceOn(`${endOf(stdout, TRACED_CHARS)}\n${endOf(stderr, TRACED_CHARS)}`);
    throw new GaiaError(`The command ${failure}${lastOutput ? `: ${lastOutput}` : "."}${advice ? `\n${advice}` : ""}`);
  } catch (error) {
    trace("stdout", stdout);
    throw error;
  } finally {
    trace("stderr", stderr);
  }
}

async function runToEnd(job: CommandRun, stderr: Output, signal: AbortSignal): Promise<ChildProcess> {
  const { program, args, cwd, stdin, stdout } = job;
  const [reaper, marker] = [await getReaper(), randomUUID()];
  signal.throwIfAborted();
  let child: ChildProcess;
  try {
    const env = { ...job.env, GAIA_WRAP_TASK: marker };
    child = spawn(program, args, { cwd, env, stdio: [stdin, "pipe", "pipe"], detached: process.platform !== "win32" });
    if (child.pid) reaper.watch({ marker, leader: child.pid });
    await once(child, "spawn");
  } catch (error) {
    throw startFailure(program, error);
  }
  child.stdout?.setEncoding("utf8").on("data", (text: string) => stdout.add(text));
  child.stderr?.setEncoding("utf8").on("data", (text: string) => stderr.add(text));
  const closed = new Promise((resolve) => child.once("close", resolve));
  try {
    await abortable(once(child, "exit"), signal);
    return child;
  } finally {
    await reaper.end(marker);
    // The service stops waiting soon after the limit, and the trace should still get what was printed.
    await briefly(closed, signal.aborted ? 50 : DRAIN_MS);
    for (const stream of [child.stdout, child.stderr]) stream?.destroy();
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
