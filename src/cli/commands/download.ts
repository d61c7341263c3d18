import type { Command } from "commander";
import { parseLevel } from "../../core/contract/benchmark.js";
import { loadEnvironment } from "../../core/settings/environment.js";
import { readGreenSettings } from "../../core/settings/settings.js";
import { flag, type SharedFlags } from "../flags.js";
import { print, printJson, say, showProgress } from "../output.js";
import { stopSignal } from "../signals.js";

export function register(program: Command): void {
  program
    .command("download")
    .description("fetch a split or level of GAIA for offline use")
    .addOption(flag.split())
    .addOption(flag.level())
    .addOption(flag.json())
    .action(download);
}

async function download({ split = "validation", level: given, json }: SharedFlags<"split" | "level">): Promise<void> {
  const { downloadGaia } = await import("../../green/benchmarks/gaia/index.js");
  const [level, signal] = [parseLevel(given ?? "all"), stopSignal()];
  try {
    const options = { split, level, onProgress: showProgress(), signal };
    const done = await downloadGaia({ ...options, settings: readGreenSettings(loadEnvironment()) });
    if (json) return printJson(done);
    print(`GAIA ${split}, ${level ? `level ${level}` : "all levels"}, revision ${done.revision.slice(0, 7)}`);
    print(`Tasks: ${done.tasks}. Attachments: ${done.attachments}. Folder: ${done.folder}`);
  } catch (error) {
    if (!signal.aborted) throw error;
    say("Interrupted. The same command goes on from here.");
    process.exitCode = 130;
  }
}
