import { spawn } from "node:child_process";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { packagePath } from "../../src/core/process/package.js";
import { tempFolder } from "./files.js";

/** Starts the real command in an empty folder, with an empty home and none of the developer's settings. */
export function startGaia(args, { env = {}, cwd = tempFolder(), input = "" } = {}) {
  const child = spawn(process.execPath, [packagePath("bin/gaia.js"), ...args.map(String)], {
    cwd,
    env: { PATH: process.env.PATH, HOME: join(cwd, "home"), HF_HUB_OFFLINE: "1", ...env },
  });
  child.stdin.on("error", () => {}).end(input);
  const running = { child, cwd, stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      running[stream] += text;
    });
  }
  running.ended = new Promise((resolve) => {
    child.on("close", (status, signal) =>
      resolve({ status, signal, cwd, stdout: running.stdout, stderr: running.stderr }),
    );
  });
  /** Waits until the output matches, and gives the match. */
  running.printed = (pattern) =>
    until(
      () => pattern.exec(running.stdout + running.stderr),
      () => `${pattern} in:\n${running.stderr}`,
    );
  onTestFinished(async () => {
    child.kill("SIGTERM");
    await running.ended;
  });
  return running;
}

/** Runs the command to its end: `{status, stdout, stderr, cwd}`. */
export function gaia(args, options) {
  return startGaia(args, options).ended;
}

/** Waits until `look` gives something truthy, and gives that. */
export function until(look, describe = () => String(look)) {
  return vi.waitFor(
    async () => {
      const found = await look();
      if (!found) throw new Error(`Still waiting for ${describe()}`);
      return found;
    },
    { timeout: 60_000, interval: 25 },
  );
}
