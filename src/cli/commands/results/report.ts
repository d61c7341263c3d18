import { resolve } from "node:path";
import type { Command } from "commander";
import { readRuns } from "../../../green/interchange/sources.js";
import type { StoredRun } from "../../../green/store/records.js";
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
    .description("write an offline HTML report of one run, or of several side by side")
    .argument("<run...>", "run folders, or atomic-agent's matrix.jsonl")
    .option("--out <file>", "where to write it (default: in the first run's folder)")
    .option("--public", "leave out questions, answers and traces")
    .addOption(flag.json())
    .action(report);
}

function report(paths: string[], options: Options): void {
  const runs = readRuns(paths);
  const path = options.out === undefined ? defaultPath(runs, options) : resolve(options.out);
  writeReport(path, runs, { isPublic: options.public });
  if (options.json) printJson({ report: path });
  else print(shownPath(path));
}

/** Inside a run folder, where git ignores it. Each kind has its own name, so none replaces the run's own report. */
function defaultPath(runs: StoredRun[], options: Options): string {
  const name = `${runs.length > 1 ? "comparison" : "report"}${options.public ? "-public" : ""}.html`;
  const own = runs.find((run) => !run.source);
  return own ? resolve(own.dir, name) : resolve(runs[0]?.dir ?? "", "..", `gaia-${name}`);
}
