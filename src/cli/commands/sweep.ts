import type { Command } from "commander";
import { loadEnvironment } from "../../core/settings/environment.js";
import { roundPercentages } from "../../green/analysis/statistics.js";
import { summarizeSweep } from "../../green/analysis/sweep/result.js";
import type { SweepResult } from "../../green/analysis/sweep/types.js";
import { sideLetter } from "../../green/analysis/wording.js";
import type { Stop } from "../../green/evaluator/pacer.js";
import type { Tally } from "../../green/evaluator/tally.js";
import type { LaunchOptions } from "../../launch/options.js";
import { runSweep, type SweepOptions } from "../../launch/sweep/sweep.js";
import { sweepWriteUp } from "../../viewer/markdown.js";
import { type CommandFlags, withCommand } from "../command-flags.js";
import { flag, repeated } from "../flags.js";
import { addLaunchFlags, datasetFallback } from "../launch-flags.js";
import { type RunProgress, withProgress } from "../live-run.js";
import { print, printJson, say } from "../output.js";
import { parseFactors } from "../vary.js";
import { pathWord } from "../views/result.js";
import { sweepView } from "../views/sweep.js";

interface SweepFlags extends Omit<LaunchOptions, "env">, CommandFlags {
  vary?: string[];
  json?: boolean;
  markdown?: boolean;
}

const EXAMPLES = `
Examples:
  gaia sweep --vary model=a,b --vary system-prompt=p1.txt,p2.txt --out runs/grid
  gaia sweep --config gaia.config.ts --vary agent=,theirs --vary model=a,b
  gaia sweep --vary 'tools=,"python,read_file"'    an empty value is the default; quotes keep a comma`;

export function register(program: Command): void {
  const command = program
    .command("sweep")
    .description("run every combination of some flags, and give each flag's effect")
    .option("--vary <flag=a,b>", "a flag of launch with the values to compare (repeatable)", repeated)
    .addOption(flag.markdown())
    .addHelpText("after", EXAMPLES);
  addLaunchFlags(command).action(run);
}

async function run(words: string[], all: SweepFlags, command: Command): Promise<void> {
  const { json, markdown, vary: given = [], ...flags } = withCommand(words, all);
  const vary = parseFactors(given, command);
  const env = loadEnvironment();
  const options = { ...flags, ...(await datasetFallback(flags, env)), vary, env };
  await withProgress(async ({ signal, onProgress, onStart, progress }) => {
    const { sweep, stop } = await runSweep({
      ...options,
      signal,
      onProgress,
      onStart,
      onTally: overAllCells(progress),
    }).finally(progress.stop);
    const result = summarizeSweep(sweep);
    if (json) printJson(roundPercentages(result));
    else print(markdown ? sweepWriteUp(sweep) : sweepView(result));
    return conclude(result, pathWord(sweep.dir), stop);
  });
}

/** One tally for the sweep. It starts with the first attempt to end, since every cell has given its total by then. */
function overAllCells(progress: RunProgress): SweepOptions["onTally"] {
  const tallies = new Map<number, Tally>();
  const total = (field: keyof Tally): number => [...tallies.values()].reduce((sum, tally) => sum + tally[field], 0);
  return (cell, tally, row) => {
    tallies.set(cell, tally);
    const all = { done: total("done"), total: total("total"), correct: total("correct"), errors: total("errors") };
    if (row) progress.update(all, row, sideLetter(cell));
  };
}

function conclude({ complete, cells }: SweepResult, dir: string, stop: Stop | undefined): number {
  const noneAnswered = cells.every(({ result }) => result.task_results.every(({ status }) => status === "error"));
  if (complete) {
    say(
      noneAnswered
        ? "\ngaia: Every task ended in an error."
        : `\nEach cell is a run folder. To read them: gaia view ${dir}`,
    );
    return noneAnswered ? 1 : 0;
  }
  say(`\nThe sweep stopped. ${stop?.message ?? ""}`);
  say(
    `What finished is kept. To go on: gaia sweep --resume ${dir}${stop?.cause === "cost" ? " --max-cost DOLLARS" : ""}`,
  );
  if (stop?.cause === "interrupted") return 130;
  return noneAnswered && (stop?.cause === "fatal" || stop?.cause === "streak") ? 1 : 3;
}
