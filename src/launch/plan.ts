import { isUndefined, memoize, omitBy, pick } from "es-toolkit";
import { UsageError } from "../core/contract/errors.js";
import { type EvalConfig, parseEvalConfig, scorerNamed } from "../core/contract/request.js";
import type { Environment } from "../core/settings/environment.js";
import { type ExecutorOptions, flagFor, variablesOf } from "../core/settings/flags.js";
import { settingsToStore } from "../core/settings/recorded.js";
import {
  type GreenSettings,
  type PurpleSettings,
  readGreenSettings,
  readPurpleSettings,
} from "../core/settings/settings.js";
import { datasetOf, type LoadedBenchmark } from "../green/benchmarks/index.js";
import { refusal } from "../green/evaluator/same-run.js";
import { latestSetup, type StoredRun } from "../green/store/records.js";
import type { ModelContext } from "./model.js";
import type { LaunchExtras, LaunchOptions, Target } from "./options.js";
import { changedVariables, withStoredSettings } from "./stored-settings.js";
import { nameOf, storedTarget, targetOf } from "./target.js";

/** A launch with its flags, environment and any earlier run folded together. */
export interface Plan {
  /** For a `--config` module that reads variables of its own. */
  env: Environment;
  settings: GreenSettings;
  /** Read on first use, so that a mistake in them does not stop a run of another agent. */
  agentSettings(): PurpleSettings;
  /** The settings that the run records. */
  recorded: Record<string, string>;
  dataset: string;
  config: EvalConfig;
  target: Target;
  maxCost: number | undefined;
}

/** What starting or reaching the agent needs. */
export interface LaunchContext extends ModelContext {
  plan: Plan;
  benchmark: LoadedBenchmark;
}

export async function planNewRun(options: LaunchOptions & LaunchExtras, env: Environment): Promise<Plan> {
  if (options.retryErrors) throw new UsageError("--retry-errors needs --resume DIR.");
  const base = withSettings(env, options);
  const { config } = base.settings;
  return {
    ...base,
    dataset: await datasetOf(options.dataset ?? "gaia", config),
    config: parseEvalConfig(configOf(options)).config,
    target: await targetOf(options, config, options.target ?? { kind: "executor" }),
    maxCost: options.maxCost,
  };
}

/** The run's own settings. A flag may repeat one, and only `--max-cost` and `--prices` may change. */
export async function planResume(
  options: LaunchOptions & LaunchExtras,
  env: Environment,
  { dir, environment }: StoredRun,
): Promise<Plan> {
  const { settings } = environment;
  const { agent } = latestSetup(environment);
  if (agent.kind === "predictions")
    throw new UsageError(`${dir} was scored from a file, so there is nothing to resume.`);
  if (options.out !== undefined)
    throw new UsageError("--out cannot go with --resume: a run goes on in its own folder.");
  const base = withSettings(withStoredSettings(env, agent), options);
  const stored = storedTarget(agent);
  const target = await targetOf(options, base.settings.config, stored);
  const { GAIA_PRICES: _, ...given } = settingsToStore(variablesOf(options));
  const changes = Object.entries(given).flatMap(([name, value]) => {
    const was = agent.settings[name] ?? (name === "OPENAI_MODEL" ? agent.profile?.model?.name : undefined);
    return value === was ? [] : [`${flagFor(name)} was ${was ?? "not set"} and is now ${value}`];
  });
  if (agent.kind === "executor") changes.push(...changedVariables(env, agent));
  if (nameOf(target) !== nameOf(stored)) changes.push(`its agent was ${nameOf(stored)} and is now ${nameOf(target)}`);
  if (options.label !== undefined && options.label !== environment.label)
    changes.push(`its label is ${environment.label ?? "not set"}`);
  if (changes.length > 0) throw refusal(dir, changes);

  // Whatever else differs shows when the evaluator compares this run with the stored one.
  const scorer = settings.scorer === "custom" ? undefined : settings.scorer;
  return {
    ...base,
    dataset: await datasetOf(options.dataset ?? settings.dataset, base.settings.config),
    config: parseEvalConfig({ ...settings, scorer, ...omitBy(configOf(options), isUndefined) }).config,
    target,
    maxCost: options.maxCost ?? settings.max_cost ?? undefined,
  };
}

function withSettings(
  env: Environment,
  flags: ExecutorOptions,
): Pick<Plan, "env" | "settings" | "agentSettings" | "recorded"> {
  return {
    env,
    settings: readGreenSettings(env, flags),
    agentSettings: memoize(() => readPurpleSettings(env, flags)),
    recorded: settingsToStore(variablesOf(flags, env)),
  };
}

function configOf(options: LaunchOptions): Record<string, unknown> {
  const sameNames = pick(options, ["level", "split", "timeout", "concurrency", "repeat", "sample", "audit"]);
  return { ...sameNames, task_ids: options.taskIds, max_steps: options.maxSteps, scorer: scorerNamed(options) };
}
