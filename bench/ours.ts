import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../src/core/process/package.js";
import { type Command, type Measured, measure } from "./measure.js";
import type { Options } from "./row.js";
import { expectAllRight, type Setting } from "./scripted.js";

export function gaia(cwd: string, ...args: (string | number)[]): Command {
  return { program: process.execPath, args: [packagePath("bin/gaia.js"), ...args], cwd };
}

/** A plain `gaia launch`, with its default tools, its traces and its report. `bin` is another build's command. */
export async function launchScripted(
  { dataset, baseUrl, concurrency, tasks, records, bin }: Setting & { bin?: string },
  ...more: (string | number)[]
): Promise<Measured> {
  const flags = ["--dataset", dataset, "--base-url", baseUrl, "--model", "scripted", "--concurrency", concurrency];
  const forRecords = records ? ["--config", packagePath("bench/records.config.mjs"), "--max-steps", 50] : [];
  const command = gaia(dataset, "launch", ...flags, ...forRecords, ...more, "--json");
  if (bin) command.args[0] = bin;
  const measured = await measure({ ...command, ...(records && { env: { GAIA_CONTEXT_WINDOW: "1000000" } }) });
  expectAllRight("gaia", JSON.parse(measured.stdout).score, tasks);
  return measured;
}

/** Practice level 1 on a real model, one task at a time. It gives the run folder. */
export async function launchPractice(options: Options, baseUrl: string): Promise<string> {
  const { folder, taskIds, tools, timeout } = options;
  const out = mkdtempSync(join(folder, "run-"));
  const what = ["--dataset", "practice", "--level", 1, ...(taskIds ? ["--task-ids", taskIds] : [])];
  const how = ["--base-url", baseUrl, "--tools", tools, "--timeout", timeout, "--concurrency", 1];
  await measure(gaia(folder, "launch", ...what, ...how, "--out", out));
  return out;
}
