import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Argument, Command } from "commander";
import { numberOption } from "../src/cli/flags.js";
import { messageOf } from "../src/core/contract/errors.js";
import { ranges } from "../src/core/contract/request.js";
import { packagePath } from "../src/core/process/package.js";
import { readHost } from "../src/core/settings/host.js";
import { describeHost } from "../src/green/store/provenance.js";
import { cache } from "./cache.js";
import { filing } from "./documents/filing.js";
import { hard } from "./hard.js";
import { idle } from "./idle.js";
import { linear } from "./linear.js";
import { memory } from "./memory.js";
import { meter } from "./meter.js";
import type { Finding, Options, Row } from "./row.js";
import { smolagents } from "./smolagents.js";
import { overhead, realistic, releaseStartup, releaseThroughput, scale, startup, throughput } from "./speed.js";
import { outage, ratelimit } from "./trouble.js";
import { viewer } from "./viewer.js";

const documents: Row = async () => {
  const args = [...process.execArgv, packagePath("bench/documents/run.ts")];
  const holds = spawnSync(process.execPath, args, { stdio: "inherit" }).status === 0;
  const [ours, result] = ["see the tables above", "see the tables above"];
  return [
    { measure: "Reading documents", ours, beside: "markitdown", target: "5× as fast, no fact lost", result, holds },
  ];
};

const scripted = {
  "release-throughput": releaseThroughput,
  "release-startup": releaseStartup,
  throughput,
  realistic,
  startup,
  overhead,
  scale,
  hard,
  meter,
};
const rows: Record<string, Row> = {
  ...scripted,
  ratelimit,
  outage,
  idle,
  linear,
  memory,
  viewer,
  documents,
  filing,
  cache,
  smolagents,
};

async function main(names: string[], flags: Omit<Options, "folder">): Promise<void> {
  if (process.platform !== "linux") throw new Error("Memory and CPU time are read from /proc, so this needs Linux.");
  const { machine } = await describeHost(readHost(process.env));
  const hardware = `${machine.cores} cores of ${machine.cpu}, ${machine.memory_gb} GB, ${machine.os}, Node ${machine.node}`;
  const load = loadavg()[0]?.toFixed(1);
  const folder = mkdtempSync(join(tmpdir(), "gaia-bench-"));
  const findings: Finding[] = [];
  for (const name of names) {
    console.error(`Measuring ${name}`);
    const failed = (error: unknown): Finding[] => {
      console.error(messageOf(error));
      return [{ measure: name, ours: "", beside: "", target: "", result: "not measured", holds: false }];
    };
    findings.push(...((await rows[name]?.({ ...flags, folder }).catch(failed)) ?? []));
  }
  console.log(`${hardware}; load ${load} at the start. Memory is the peak of the summed RSS of a side's processes.\n`);
  console.log(tableOf(findings));
  if (findings.every(({ holds }) => holds)) return rmSync(folder, { recursive: true });
  console.error(`The runs are kept in ${folder}`);
  process.exitCode = 1;
}

function tableOf(findings: Finding[]): string {
  const lines = [
    ["Measure", "Ours", "Beside", "Target", "Result", "Holds"],
    Array(6).fill("---"),
    ...findings.map((row) => [row.measure, row.ours, row.beside, row.target, row.result, row.holds ? "yes" : "no"]),
  ];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

await new Command("npm run bench --")
  .description(
    "Measure gaia beside its peers, which are installed, from PyPI or git history, under the temporary folder.",
  )
  .addArgument(new Argument("[row...]").choices(Object.keys(rows)).default(Object.keys(scripted)))
  .option("--base-url <url>", "cache, smolagents: a real model's endpoint")
  .option("--run <dir>", "cache: use this run's traces instead of making a run")
  .option("--pdf <file>", "filing: a real 10-K in place of the invented one", (path) => resolve(path))
  .option("--task-ids <ids>", "cache, smolagents: only these tasks of practice level 1")
  .option("--tools <names>", "cache, smolagents: the tools of every agent", "python_calculator,read_file")
  .addOption(
    numberOption("--timeout <seconds>", "cache, smolagents: the limit for a task", ranges.timeout).default(300),
  )
  .action(main)
  .parseAsync();
