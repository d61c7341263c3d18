import { type Command, Option } from "commander";
import { defaults, ranges } from "../core/contract/request.js";
import { type FlagName, flagRows } from "../core/settings/flags.js";
import type { PurpleSettings } from "../core/settings/settings.js";
import { table } from "../core/settings/table/index.js";
import type { Row } from "../core/settings/table/row.js";
import type { LaunchOptions } from "../launch/options.js";
import { addCommandFlags } from "./command-flags.js";
import { flag, numberOption } from "./flags.js";

export function settingOption(name: FlagName): Option {
  const row: Row = table[name];
  const takesValue = row.flag?.includes(" ");
  return new Option(table[name].flag, row.default && takesValue ? `${row.help} (default: ${row.default})` : row.help);
}

/** The flags of every command that loads and scores tasks. */
export function addEvaluatorFlags(command: Command): Command {
  for (const [name, { owner }] of flagRows) if (owner === "green") command.addOption(settingOption(name));
  return command;
}

/** The flags of every command that starts our executor. */
export function addExecutorFlags(command: Command): Command {
  for (const [name, { owner }] of flagRows.filter(([, row]) => row.owner !== "green")) {
    command.optionsGroup(owner === "purple" ? "Our executor:" : "Both agents:").addOption(settingOption(name));
  }
  return command;
}

export function addLimitFlags(command: Command): Command {
  return command
    .addOption(numberOption("--timeout <seconds>", `time for a task (default: ${defaults.timeout})`, ranges.timeout))
    .addOption(
      numberOption("--max-steps <n>", `model calls for a task (default: ${defaults.maxSteps})`, ranges.maxSteps),
    );
}

/** The flags of every command that makes a run: how, whom and where. */
export function addRunFlags(command: Command): Command {
  addLimitFlags(addEvaluatorFlags(command.optionsGroup("How:")))
    .addOption(flag.concurrency())
    .addOption(numberOption("--repeat <k>", "attempts at each task (default: 1)", ranges.repeat))
    .addOption(flag.scorer())
    .addOption(numberOption("--max-cost <dollars>", "stop, resumably, once this much is spent", { min: 0 }))
    .optionsGroup("Where:")
    .option("--out <dir>", "the run folder (default: a new one under runs/)")
    .addOption(flag.label())
    .addOption(flag.json())
    .optionsGroup("Another agent:")
    .option("--agent <url|name>", "evaluate the A2A agent at this URL, or the one of this name in --config")
    .option("--queue <url>", "hand the tasks to `gaia worker`s through this Redis URL");
  return addExecutorFlags(addCommandFlags(command.optionsGroup("For a command-line agent:")));
}

/** On a service, the limits are the operator's caps: a caller can lower them, never raise them. */
export function addCapFlags(command: Command): Command {
  return command
    .addOption(numberOption("--timeout <seconds>", "the most time for a task", ranges.timeout))
    .addOption(numberOption("--max-steps <n>", "the most model calls for a task", ranges.maxSteps))
    .addOption(numberOption("--max-cost <dollars>", "what a task may spend before it must answer", { min: 0 }));
}

export type CapFlags = Pick<LaunchOptions, "timeout" | "maxSteps" | "maxCost">;

export function withCaps(settings: PurpleSettings, { timeout, maxSteps, maxCost }: CapFlags): PurpleSettings {
  return {
    ...settings,
    taskMaxSeconds: timeout ?? settings.taskMaxSeconds,
    taskMaxSteps: maxSteps ?? settings.taskMaxSteps,
    taskMaxCost: maxCost ?? settings.taskMaxCost,
  };
}
