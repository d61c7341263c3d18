import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { openAttempt } from "../src/core/attempt/context.js";
import { findSandbox } from "../src/core/sandbox/probe.js";
import { readPurpleSettings } from "../src/core/settings/settings.js";
import { openSession } from "../src/purple/tools/python/session.js";
import { openWorkspace } from "../src/purple/tools/workspace.js";
import type { Row } from "./row.js";

const SECONDS = 20;
const MAX_SHARE = 0.002;

/** The nanoseconds that the main threads of a process and its descendants have run. */
function runTime(pid: string): number {
  const own = Number(readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ")[0]);
  return childrenOf(pid).reduce((sum, child) => sum + runTime(child), own);
}

function childrenOf(parent: string): string[] {
  return readdirSync("/proc").filter((pid) => procFile(pid, "status").includes(`\nPPid:\t${parent}\n`));
}

function procFile(pid: string, name: string): string {
  try {
    return /^\d+$/.test(pid) ? readFileSync(`/proc/${pid}/${name}`, "utf8") : "";
  } catch {
    return "";
  }
}

/** What a Python session and its watchdog cost between two calls. */
export const idle: Row = async () => {
  const sandbox = await findSandbox(readPurpleSettings(process.env));
  if ("reason" in sandbox) throw new Error(sandbox.reason);
  const workspace = await openWorkspace([]);
  const question = { text: "", files: [], limits: {} };
  const context = { question, workspace, maxChars: 100, ...openAttempt() };
  const session = await openSession({ sandbox, access: { tools: [] }, view: async () => ({ text: "" }) }, context);
  try {
    await session.run("1", context);
    const watchdog = childrenOf(String(process.pid)).find((pid) => procFile(pid, "cmdline").includes("launch.py"));
    if (!watchdog) throw new Error("The watchdog is not running.");
    const before = runTime(watchdog);
    await sleep(SECONDS * 1000);
    const share = (runTime(watchdog) - before) / (SECONDS * 1e9);
    const ours = `${(share * 100).toFixed(3)}% of a core`;
    const measure = `An idle Python session under ${sandbox.backend}`;
    return [{ measure, ours, beside: "", target: "under 0.2%", result: ours, holds: share < MAX_SHARE }];
  } finally {
    context.close();
    await session.close();
    await workspace.close();
  }
};
