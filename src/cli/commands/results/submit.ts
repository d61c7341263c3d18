import type { Command } from "commander";
import { plural, someOf } from "../../../green/analysis/wording.js";
import { readNamedRun } from "../../../green/interchange/sources.js";
import { buildSubmission } from "../../../green/interchange/submission.js";
import { writeExport } from "../../../green/store/files.js";
import { print, say } from "../../output.js";

export function register(program: Command): void {
  program
    .command("submit")
    .description("write and check the GAIA leaderboard's file for a run of the test split")
    .argument("<run...>", "a run folder, or several that make up the split")
    .option("--out <file>", "where to write the JSONL (default: stdout)")
    .action(submit);
}

function submit(paths: string[], { out }: { out?: string }): void {
  const runs = paths.map(readNamedRun);
  const { lines, unanswered } = buildSubmission(runs);
  if (out === undefined) print(lines.join("\n"));
  else writeExport(out, `${lines.join("\n")}\n`);
  if (runs.some((run) => run.environment.settings.repeat > 1)) say("The file holds each task's first attempt.");
  if (unanswered.length > 0) {
    say(`Warning: an empty answer goes in for ${plural(unanswered.length, "task")}: ${someOf(unanswered, 10)}.`);
    say("An account gets one submission a day. `gaia launch --resume RUN --retry-errors` runs errors again.");
  }
  say(`${lines.length} rows pass the leaderboard's checks${out === undefined ? "" : `: ${out}`}`);
}
