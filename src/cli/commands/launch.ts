import type { Command } from "commander";
import { loadEnvironment } from "../../core/settings/environment.js";
import { readPurpleSettings } from "../../core/settings/settings.js";
import { estimateFacts, estimateOf } from "../../green/analysis/estimate.js";
import { localSource, SMALL_MODEL_NOTICE } from "../../launch/model.js";
import type { LaunchOptions } from "../../launch/options.js";
import { samplePacer } from "../../launch/sample.js";
import { type CommandFlags, withCommand } from "../command-flags.js";
import { addLaunchFlags, datasetFallback } from "../launch-flags.js";
import { runLive } from "../live-run.js";
import { print, printJson, say } from "../output.js";
import { factList, paragraphs } from "../views/layout.js";
import { pathWord, resultView } from "../views/result.js";

export function register(program: Command): void {
  const command = program
    .command("launch")
    .description("start both agents, run an evaluation and print the result")
    .option("--estimate", "run a few tasks, which a resume keeps, and give the whole run's likely cost and time");
  addLaunchFlags(command).action(run);
}

type LaunchFlags = Omit<LaunchOptions, "env"> & CommandFlags & { json?: boolean; estimate?: boolean };

async function run(words: string[], flags: LaunchFlags): Promise<void> {
  const { json, estimate, ...options } = withCommand(words, flags);
  const env = loadEnvironment();
  const pacer = estimate ? samplePacer() : undefined;
  await runLive({ ...options, ...(await datasetFallback(options, env)), env, pacer }, ({ result, run }) => {
    const forecast = estimate ? estimateOf(run) : undefined;
    if (json) printJson({ ...result, estimate: forecast });
    else print(paragraphs(resultView(result, run), forecast ? factList(estimateFacts(forecast)) : null));
    if (json) say([result.notice, `Run folder: ${run.dir}`].filter(Boolean).join("\n"));
    if (result.rerun && result.complete) say(`\nFor what it fixed: gaia rerun ${pathWord(run.dir)} --verdict`);
    const { kind, profile } = run.environment.agent;
    const isOurs = kind === "executor" && options.resume === undefined && profile?.model?.server !== "config";
    if (isOurs && localSource(readPurpleSettings(env, options), true) === "builtin") say(`\n${SMALL_MODEL_NOTICE}`);
  });
}
