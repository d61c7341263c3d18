import type { Command } from "commander";
import { ranges } from "../core/contract/request.js";
import type { Environment } from "../core/settings/environment.js";
import { readGreenSettings } from "../core/settings/settings.js";
import type { LaunchOptions } from "../launch/options.js";
import { PLACEHOLDERS } from "./command-flags.js";
import { flag, numberOption } from "./flags.js";
import { say } from "./output.js";
import { addRunFlags } from "./run-flags.js";

const FALLBACK_NOTICE =
  "GAIA is not cached and no HF_TOKEN is set, so this run uses the practice set. Its score is no GAIA score.\n" +
  "For GAIA, accept its terms at https://huggingface.co/datasets/gaia-benchmark/GAIA and put a token in HF_TOKEN.";

/** The flags that `launch` and `sweep` share. */
export function addLaunchFlags(command: Command): Command {
  command
    .usage("[options] [-- <command...>]")
    .argument("[command...]", "a command-line agent to evaluate in place of ours; what it prints is its reply")
    .addHelpText("after", PLACEHOLDERS)
    .optionsGroup("What to run:")
    .addOption(flag.dataset())
    .addOption(flag.split())
    .addOption(flag.level())
    .addOption(flag.taskIds())
    .addOption(numberOption("--sample <n>", "this many tasks, drawn in proportion to the levels", ranges.sample))
    .option("--audit", "send up to 12 tasks once more with a decoy file, to catch answers that are looked up")
    .option("--resume <dir>", "go on with a run that stopped, under its own settings")
    .option("--retry-errors", "with --resume: also run again the attempts that ended in an error");
  return addRunFlags(command);
}

/** The practice set stands in, with a notice, when no dataset is named and GAIA cannot be had. */
export async function datasetFallback(options: LaunchOptions, env: Environment): Promise<{ dataset?: string }> {
  const unnamed = options.dataset === undefined && options.split !== "test" && options.resume === undefined;
  if (!unnamed) return {};
  const { gaiaIsAvailable } = await import("../green/benchmarks/gaia/index.js");
  if (await gaiaIsAvailable(readGreenSettings(env, options), "validation")) return {};
  say(FALLBACK_NOTICE);
  return { dataset: "practice" };
}
