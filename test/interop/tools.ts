import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { packagePath } from "../../src/core/process/package.js";

/** The folder that .ci/agentbeats fills. Without it, these tests are skipped. */
export const tools = process.env.INTEROP_TOOLS;

export const venvs = ["a2a-0.3", "a2a-1"];
export const programs = join(tools ?? "", "programs/bin");

/** The program and arguments that run a script of this folder in a venv. */
export function python(venv, script, ...args) {
  return [join(tools, venv, "bin/python"), ["-B", "-Wignore", packagePath(`test/interop/${script}`), ...args]];
}

/** Gives the JSON that a program prints. */
export async function jsonFrom([program, args], { input = "", ...options } = {}) {
  const running = promisify(execFile)(program, args, options);
  running.child.stdin.on("error", () => {}).end(input);
  return JSON.parse((await running).stdout);
}
