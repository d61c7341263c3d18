import { type Environment, overlay } from "../core/settings/environment.js";
import { executorFlags } from "../core/settings/executor-flags.js";
import { publicUrl } from "../core/settings/secrets.js";
import type { RunEnvironment } from "../green/store/records.js";

/** The settings that decide what the executor does, and that are no secret. */
const recorded = [
  ...Object.values(executorFlags).map(({ setting }) => setting),
  "GAIA_MAX_TOKENS",
  "GAIA_CONTEXT_WINDOW",
  "GAIA_MODEL_VISION",
  "GAIA_LEAK_GUARD",
  "GAIA_VOTE_TEMPERATURE",
  "GAIA_PLANNER_BASE_URL",
];

/** What a run records, so that it can start the same executor again. The built-in model goes by its resolved name. */
export function settingsToStore(env: Environment): Record<string, string> {
  const entries = recorded.flatMap((name) => {
    const value = env[name];
    if (value === undefined || (name === "OPENAI_MODEL" && value === "builtin")) return [];
    return [[name, name.endsWith("_BASE_URL") ? publicUrl(value) : value]];
  });
  return Object.fromEntries(entries);
}

/** Today's environment, with a run's own settings in place of today's. Keys are always today's. */
export function withStoredSettings(env: Environment, { settings, profile }: RunEnvironment["agent"]): Environment {
  const today = settingsToStore(env);
  // A base URL that is unchanged keeps the parts that were not stored.
  const stays = (name: string): boolean =>
    !recorded.includes(name) ||
    (today[name] !== undefined && today[name] === settings[name]) ||
    (name === "GAIA_PRICES" && !settings[name]);
  const wasBuiltin = profile?.model?.server === "gaia-model" && !settings.OPENAI_BASE_URL;
  const kept = Object.fromEntries(Object.entries(env).filter(([name]) => stays(name)));
  return overlay(wasBuiltin ? { OPENAI_MODEL: "builtin" } : {}, settings, kept);
}
