import type { Command } from "commander";
import { loadEnvironment } from "../../core/settings/environment.js";
import { readGreenSettings, readPurpleSettings } from "../../core/settings/settings.js";
import { gaiaIsAvailable } from "../../green/benchmarks/gaia/index.js";
import { localSource, SMALL_MODEL_NOTICE } from "../../launch/model.js";
import type { LaunchOptions } from "../../launch/options.js";
import { flag } from "../flags.js";
import { runLive } from "../live-run.js";
import { print, printJson, say } from "../output.js";
import { addRunFlags } from "../run-flags.js";
import { resultView, shownPath } from "../views/result.js";

const FALLBACK_NOTICE =
  "GAIA is not cached and no HF_TOKEN is set, so this run uses the practice set. Its score is no GAIA score.\n" +
  "For GAIA, accept its terms at https://huggingface.co/datasets/gaia-benchmark/GAIA and put a token in HF_TOKEN.";

export function register(program: Command): void {
  const command = program
    .command("launch")
    .description("start both agents, run an evaluation and print the result")
    .optionsGroup("What to run:")
    .addOption(flag.dataset())
    .addOption(flag.split())
    .addOption(flag.level())
    .addOption(flag.taskIds())
    .option("--resume <dir>", "go on with a run that stopped, under its own settings")
    .option("--retry-errors", "with --resume: also run again the attempts that ended in an error");
  addRunFlags(command).action(run);
}

async function run({ json, ...options }: LaunchOptions & { json?: boolean }): Promise<void> {
  const env = loadEnvironment();
  const unnamed = options.dataset === undefined && options.split !== "test" && options.resume === undefined;
  const fallsBack = unnamed && !(await gaiaIsAvailable(readGreenSettings(env, options), "validation"));
  if (fallsBack) say(FALLBACK_NOTICE);

  await runLive({ ...options, env, ...(fallsBack && { dataset: "practice" }) }, ({ result, run }) => {
    if (json) printJson(result);
    else print(resultView(result, run));
    if (json) say([result.notice, `Run folder: ${run.dir}`].filter(Boolean).join("\n"));
    if (result.rerun && result.complete) say(`\nFor what it fixed: gaia rerun ${shownPath(run.dir)} --verdict`);
    const { kind, profile } = run.environment.agent;
    const isOurs = kind === "executor" && options.resume === undefined && profile?.model?.server !== "config";
    if (isOurs && localSource(readPurpleSettings(env, options), true) === "builtin") say(`\n${SMALL_MODEL_NOTICE}`);
  });
}
