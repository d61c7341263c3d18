import { pickBy } from "es-toolkit";
import { UsageError } from "../core/contract/errors.js";
import { scorerNamed } from "../core/contract/request.js";
import { isLoopbackName } from "../core/net/request-guards.js";
import { type Environment, overlay } from "../core/settings/environment.js";
import { flagFor, variablesOf } from "../core/settings/flags.js";
import { modelSettings, PROVIDERS } from "../core/settings/model.js";
import { evaluatorVariables, settingsToStore } from "../core/settings/recorded.js";
import { publicUrl } from "../core/settings/secrets.js";
import { type PurpleSettings, readPurpleSettings } from "../core/settings/settings.js";
import { runsHere } from "../core/settings/table/model.js";
import type { RunEnvironment } from "../green/store/records.js";
import { localSource } from "../launch/model.js";
import type { LaunchExtras, LaunchOptions } from "../launch/options.js";
import { withStoredSettings } from "../launch/stored-settings.js";
import { isAgentName, storedTarget } from "../launch/target.js";

type Agent = RunEnvironment["agent"];

export interface RerunFlags extends LaunchOptions {
  /** Takes nothing of the agent from the old run. */
  fresh?: boolean;
}

export interface RerunPlan {
  options: LaunchOptions & LaunchExtras;
  /** What was carried over and what was changed, to be said before anything is spent. */
  notices: string[];
}

/** These describe one model, and would be false of another. */
const ofTheModel = ["GAIA_CONTEXT_WINDOW", "GAIA_MODEL_VISION", "GAIA_TOOL_CALLS", "GAIA_PRICES"];

/** Flag beats environment beats the old run. */
export function planRerun(flags: RerunFlags, env: Environment, { agent, settings }: RunEnvironment): RerunPlan {
  const isNamed = [flags.agent, flags.queue, flags.command, flags.baseUrl, flags.model, flags.fresh].some(
    (flag) => flag !== undefined,
  );
  if (agent.kind === "predictions" && !isNamed) {
    throw new UsageError(
      "That run was scored from a file, so it has no agent. Name one with --agent, --base-url or --model, or take the environment's with --fresh.",
    );
  }
  const whom = isNamed ? {} : targetOf(agent);
  const judge = { GAIA_JUDGE_MODEL: settings.judge_model };
  const carried = overlay(judge, flags.fresh ? {} : carriedSettings(agent, variablesOf(flags, env), flags));
  const { timeout, max_steps: maxSteps, concurrency, max_cost } = settings;
  const options: RerunPlan["options"] = {
    dataset: settings.dataset,
    split: settings.split,
    level: settings.level,
    repeat: settings.repeat,
    scorer:
      scorerNamed(flags) ?? (["tolerant", "judge"] as const).find((name) => name === settings.scorer) ?? "official",
    ...(agent.kind !== "predictions" && { timeout, maxSteps, maxCost: max_cost ?? undefined }),
    // Another agent says for itself how many tasks it takes.
    ...(!isNamed && { concurrency }),
    ...whom,
    // Another model is tried with the same command.
    ...(agent.command && !flags.fresh && { target: storedTarget(agent) }),
    ...flags,
    env: overlay(carried, env),
  };
  const now = variablesOf(flags, overlay(carried, env));
  const isOurs = agent.kind === "executor" && flags.agent === undefined && flags.queue === undefined;
  if (isOurs && !isNamed) refuseOtherProvider(agent, readPurpleSettings(now, flags));

  const kept = [
    ...Object.entries(whom).map(([name, url]) => `--${name} ${url}`),
    ...Object.entries(carried).map(([name, value]) => `${flagFor(name)} ${value}`),
  ];
  const changed = isOurs ? changes(withStoredSettings({}, agent), now) : [];
  const notices = [
    kept.length > 0 && `As in the old run: ${kept.join(", ")}`,
    changed.length > 0 && `Changed: ${changed.join("; ")}`,
  ];
  return { options, notices: notices.filter((notice) => typeof notice === "string") };
}

function targetOf({ kind, url }: Agent): Pick<LaunchOptions, "agent" | "queue"> {
  if (url === null) return {};
  return kind === "queue" ? { queue: url } : { agent: url };
}

function carriedSettings(agent: Agent, today: Environment, flags: RerunFlags): Environment {
  const was = withStoredSettings({}, agent);
  const isElsewhere = (flags.agent !== undefined && !isAgentName(flags.agent)) || flags.queue !== undefined;
  const isOtherModel = today.OPENAI_MODEL !== undefined && today.OPENAI_MODEL !== was.OPENAI_MODEL;
  const dropped = [
    ...(isOtherModel ? ofTheModel : []),
    // A model that runs on this machine and an endpoint rule each other out.
    runsHere(today.OPENAI_MODEL) && "OPENAI_BASE_URL",
    today.OPENAI_BASE_URL && localSource(readPurpleSettings(was), false) && "OPENAI_MODEL",
    ...Object.keys(variablesOf(flags)),
  ];
  const isKept = (name: string): boolean =>
    today[name] === undefined &&
    !dropped.includes(name) &&
    (!isElsewhere || (evaluatorVariables.includes(name) && !ofTheModel.includes(name)));
  return pickBy(was, (_, name) => isKept(name));
}

/** The old run's flags may have overridden this very environment, so only a flag moves a run to a paid provider. */
function refuseOtherProvider(agent: Agent, now: PurpleSettings): void {
  const server = agent.profile?.model?.server;
  if (server === "config") return;
  const keyed = Object.entries(PROVIDERS).find(([name]) => name === server)?.[1].url;
  const stored =
    agent.settings.OPENAI_BASE_URL ?? (now.anthropicBaseUrl && server === "other" ? now.anthropicBaseUrl : keyed);
  const was = stored && new URL(stored).hostname;
  const { baseUrl } = modelSettings(now);
  const remedy = "Say which with --base-url or --model, or take the environment's with --fresh.";
  if (localSource(now, true) || baseUrl === undefined) {
    if (!was || (now.model && localSource(now, false))) return;
    throw new UsageError(`The old run used ${was}, and no key for it is set. Set one, or name another --model.`);
  }
  const host = new URL(baseUrl).hostname;
  if (host === was || isLoopbackName(host)) return;
  const before = was ?? "a model on this machine";
  throw new UsageError(`The old run used ${before}, but the environment selects ${publicUrl(baseUrl)}. ${remedy}`);
}

function changes(was: Environment, now: Environment): string[] {
  const [before, after] = [settingsToStore(was), settingsToStore(now)];
  return Object.keys({ ...before, ...after })
    .filter((name) => before[name] !== after[name])
    .map(
      (name) => `${flagFor(name)} was ${was[name] ?? "not set"} and is now ${after[name] ?? now[name] ?? "not set"}`,
    );
}
