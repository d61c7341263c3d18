import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Command } from "commander";
import { GaiaError, UsageError } from "../../../core/contract/errors.js";
import { whyUnrelated } from "../../../green/analysis/comparison.js";
import { readRuns } from "../../../green/interchange/sources.js";
import { readRun } from "../../../green/store/reader.js";
import type { StoredRun } from "../../../green/store/records.js";
import { isSweepFolder, readSweepRecord, type StoredSweep } from "../../../green/store/sweep.js";
import { writeReport } from "../../../viewer/index.js";
import { flag } from "../../flags.js";
import { print, printJson } from "../../output.js";
import { shownPath } from "../../views/result.js";

interface Options {
  out?: string;
  public?: boolean;
  json?: boolean;
}

export function register(program: Command): void {
  program
    .command("report")
    .description("write an offline HTML report of a run, of several side by side, or of a sweep")
    .argument("<run...>", "run folders, a sweep's folder, or atomic-agent's matrix.jsonl")
    .option("--out <file>", "where to write it (default: in the first run's folder)")
    .option("--public", "leave out questions, answers, traces, paths and addresses")
    .addOption(flag.json())
    .action(report);
}

function report(paths: string[], options: Options): void {
  const sweep = sweepAmong(paths);
  const runs = sweep?.runs ?? readRuns(paths);
  const obstacle = whyUnrelated(runs);
  if (obstacle) throw new GaiaError(obstacle);
  const path = options.out === undefined ? defaultPath(runs, sweep, options) : resolve(options.out);
  writeReport(path, sweep ?? runs, { isPublic: options.public });
  if (options.json) printJson({ report: path });
  else print(shownPath(path));
}

function sweepAmong(paths: string[]): StoredSweep | undefined {
  const dir = paths.find(isSweepFolder);
  if (dir === undefined) return undefined;
  if (paths.length > 1)
    throw new UsageError(`${dir} is a sweep, so name it alone. Or name cells in it, which are runs.`);
  const record = readSweepRecord(dir);
  return { ...record, dir: resolve(dir), runs: record.cells.map(({ folder }) => readRun(join(dir, folder))) };
}

/** Where git ignores it. Each kind has its own name, so none replaces a run's own report. */
function defaultPath(runs: StoredRun[], sweep: StoredSweep | undefined, options: Options): string {
  const name = `${runs.length > 1 && !sweep ? "comparison" : "report"}${options.public ? "-public" : ""}.html`;
  if (sweep) {
    // Only the cells ignore their files.
    const ignore = join(sweep.dir, ".gitignore");
    if (!existsSync(ignore) || !readFileSync(ignore, "utf8").includes("/report.html"))
      appendFileSync(ignore, "\n/report.html\n");
    return join(sweep.dir, name);
  }
  const own = runs.find((run) => !run.source);
  return own ? resolve(own.dir, name) : resolve(runs[0]?.dir ?? "", "..", `gaia-${name}`);
}
