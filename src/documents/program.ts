import { execFile } from "node:child_process";
import { basename } from "node:path";
import { GaiaError } from "../core/contract/errors.js";
import { which } from "../core/process/which.js";
import { megabyte, type ProcessOptions } from "./limits.js";

export interface Exit {
  succeeded: boolean;
  output: Buffer;
  log: string;
}

export interface ProgramContext {
  processes: ProcessOptions;
  signal: AbortSignal;
}

/** Runs ffmpeg or tesseract as a parser is run: without keys, and under the caps on time and, on Linux, memory. */
export function runProgram(path: string, args: string[], context: ProgramContext, input?: Uint8Array): Promise<Exit> {
  const { signal } = context;
  const { seconds, megabytes, variables, advice } = context.processes;
  const prlimit = which({ variables }, "prlimit");
  const capped = prlimit ? [`--data=${megabytes * megabyte}`, "--", path, ...args] : args;
  const options = {
    // Tesseract's threads spin against each other on a busy machine.
    env: { ...variables, OMP_THREAD_LIMIT: "1" },
    encoding: "buffer",
    maxBuffer: 32 * megabyte,
    timeout: Math.ceil(seconds * 1000),
    killSignal: "SIGKILL",
    signal,
  } as const;
  return new Promise((resolve, reject) => {
    const child = execFile(prlimit ?? path, capped, options, (error, output, log) => {
      if (signal.aborted) reject(signal.reason);
      else if (error?.killed)
        reject(new GaiaError(`${basename(path)} took more than the limit of ${seconds} s (${advice.seconds}).`));
      else resolve({ succeeded: !error, output, log: log.toString() });
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

export function lastLine(log: string): string {
  return log.trim().split("\n").at(-1)?.slice(0, 200) ?? "";
}
