import { type Command, Option } from "commander";
import { ranges } from "../core/contract/request.js";
import { executorFlags } from "../core/settings/executor-flags.js";
import { flag, numberOption } from "./flags.js";

/** The flags of every command that starts our executor. */
export function addExecutorFlags(command: Command): Command {
  command.optionsGroup("Our executor:");
  for (const { flag, help } of Object.values(executorFlags)) command.addOption(new Option(flag, help));
  return command;
}

export function addLimitFlags(command: Command): Command {
  return command
    .addOption(numberOption("--timeout <seconds>", "time for a task (default: 900)", ranges.timeout))
    .addOption(numberOption("--max-steps <n>", "model calls for a task (default: 40)", ranges.maxSteps));
}

/** The flags of every command that makes a run: how, whom and where. */
export function addRunFlags(command: Command): Command {
  addLimitFlags(command.optionsGroup("How:"))
    .addOption(
      numberOption("--concurrency <n>", "tasks at once (default: the endpoint's slots, else 4)", ranges.concurrency),
    )
    .addOption(numberOption("--repeat <k>", "attempts at each task (default: 1)", ranges.repeat))
    .addOption(flag.scorer())
    .addOption(numberOption("--max-cost <dollars>", "send no more tasks once this much is spent", { min: 0 }))
    .optionsGroup("Where:")
    .option("--out <dir>", "the run folder (default: a new one under runs/)")
    .addOption(flag.label())
    .addOption(flag.json())
    .optionsGroup("Another agent:")
    .option("--agent <url>", "evaluate this A2A agent instead of our executor")
    .option("--queue <url>", "hand the tasks to `gaia worker`s through this Redis URL");
  return addExecutorFlags(command);
}

/** On a service, the limits are the operator's caps: a caller can lower them, never raise them. */
export function addCapFlags(command: Command): Command {
  return command
    .addOption(numberOption("--timeout <seconds>", "the most time for a task", ranges.timeout))
    .addOption(numberOption("--max-steps <n>", "the most model calls for a task", ranges.maxSteps))
    .addOption(numberOption("--max-cost <dollars>", "what a task may spend before it must answer", { min: 0 }));
}

export interface CapFlags {
  timeout?: number;
  maxSteps?: number;
  maxCost?: number;
}

export function capSettings({ timeout, maxSteps, maxCost }: CapFlags): Record<string, string | undefined> {
  return {
    GAIA_TASK_MAX_SECONDS: timeout?.toString(),
    GAIA_TASK_MAX_STEPS: maxSteps?.toString(),
    GAIA_TASK_MAX_COST: maxCost?.toString(),
  };
}
