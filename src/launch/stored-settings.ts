import { pickBy } from "es-toolkit";
import { type Environment, overlay } from "../core/settings/environment.js";
import { recordedVariables, requiredVariables, settingsToStore } from "../core/settings/recorded.js";
import type { RunEnvironment } from "../green/store/records.js";

type Agent = RunEnvironment["agent"];

/** A run that does not list what it recorded is older than the required variables, so it says nothing of them. */
function recordedBy({ recorded }: Agent): string[] {
  return recorded ?? recordedVariables.filter((name) => !requiredVariables.includes(name));
}

/** A sentence for each variable that a resume requires to be unchanged, and that now has another value. */
export function changedVariables(env: Environment, agent: Agent): string[] {
  const today = settingsToStore(env);
  return recordedBy(agent)
    .filter((name) => requiredVariables.includes(name) && today[name] && today[name] !== agent.settings[name])
    .map((name) => `${name} was ${agent.settings[name] ?? "not set"} and is now ${today[name]}`);
}

/** Today's environment, with a run's own settings in place of today's. Keys are always today's. */
export function withStoredSettings(env: Environment, agent: Agent): Environment {
  const { settings } = agent;
  const recorded = recordedBy(agent);
  const today = settingsToStore(env);
  // A base URL that is unchanged keeps the parts that were not stored.
  const stays = (name: string): boolean =>
    !recorded.includes(name) ||
    (today[name] !== undefined && today[name] === settings[name]) ||
    (name === "GAIA_PRICES" && !settings[name]);
  const kept = pickBy(env, (_, name) => stays(name));
  return overlay({ OPENAI_MODEL: unnamedModel(agent) }, settings, kept);
}

/**
 * The model of a run that named none. A default changes from release to release, so it is asked for by name. A server
 * with one model is not: it would answer to any name, and a change of its model would go unnoticed.
 */
function unnamedModel({ kind, settings, profile }: Agent): string | undefined {
  if (kind !== "executor" || !profile?.model) return undefined;
  const { name, server } = profile.model;
  if (server === "gaia-model" && !settings.OPENAI_BASE_URL) return "builtin";
  return /^(openai\/)?gpt-[\w.-]+$/.test(name) && !["llama-server", "gaia-model"].includes(server) ? name : undefined;
}
