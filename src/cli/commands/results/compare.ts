import type { Command } from "commander";
import { type ScorerName, scorers } from "../../../core/answers/scorers.js";
import { UsageError } from "../../../core/contract/errors.js";
import { compareRuns } from "../../../green/analysis/comparison.js";
import { regressionCheck, solePair } from "../../../green/analysis/paired-test.js";
import { roundPercentages } from "../../../green/analysis/statistics.js";
import { regrade } from "../../../green/interchange/scoring.js";
import { readRuns } from "../../../green/interchange/sources.js";
import { builtInScorer } from "../../../green/scoring/scorer.js";
import { writeUp } from "../../../viewer/markdown.js";
import { choiceOption, flag } from "../../flags.js";
import { print, printJson, say } from "../../output.js";
import { comparisonView } from "../../views/comparison.js";

interface Options {
  scorer?: ScorerName;
  json?: boolean;
  markdown?: boolean;
  failIfWorse?: boolean;
}

const WORSE_STATUS = 4;

export function register(program: Command): void {
  const scorerHelp = "score every run again with this scorer (default: keep the recorded verdicts)";
  program
    .command("compare")
    .description("pair runs task by task, and say whether a lead is more than chance")
    .argument("<run...>", "run folders, or atomic-agent's matrix.jsonl")
    .addOption(choiceOption("--scorer <scorer>", scorerHelp, Object.keys(scorers)))
    .addOption(flag.json())
    .addOption(flag.markdown())
    .option("--fail-if-worse", `exit with ${WORSE_STATUS} when the second run is significantly worse than the first`)
    .action(compare);
}

async function compare(paths: string[], { scorer, json, markdown, failIfWorse }: Options): Promise<void> {
  const runs = await Promise.all(readRuns(paths).map((run) => (scorer ? regrade(run, builtInScorer(scorer)) : run)));
  if (runs.length < 2) throw new UsageError("Name at least two runs: gaia compare A B");
  if (failIfWorse && runs.length > 2)
    throw new UsageError("--fail-if-worse takes two runs: the baseline, then the new one.");
  const comparison = compareRuns(runs);
  const pair = solePair(comparison);
  if (json) printJson(roundPercentages({ ...pair, ...comparison }));
  else print(markdown ? writeUp(runs) : comparisonView(comparison));
  if (!failIfWorse || !pair) return;
  const { isWorse, text } = regressionCheck(pair);
  say(`\n${text}`);
  if (isWorse) process.exitCode = WORSE_STATUS;
}
