import type { z } from "zod";
import { UsageError } from "../contract/errors.js";
import { type Environment, withoutHubToken } from "./environment.js";
import { type ExecutorOptions, sourceOf, variablesOf } from "./flags.js";
import { type Host, readHost } from "./host.js";
import { rows, type SettingName, type Table } from "./table/index.js";
import type { Owner, Row } from "./table/row.js";
import { parseValue } from "./values.js";

type ValueOf<R extends Row> = z.output<R["type"]> | (R extends { default: string } ? never : undefined);

/** Plain data, so that it can be sent to another process as it is. */
type SettingsOf<O extends Owner> = { host: Host } & {
  [Name in SettingName as Table[Name]["owner"] extends O ? Name : never]: ValueOf<Table[Name]>;
};

export type ServiceSettings = SettingsOf<"all">;
export type SharedSettings = SettingsOf<"all" | "both">;
export type GreenSettings = SettingsOf<"all" | "both" | "green">;
export type PurpleSettings = SettingsOf<"all" | "both" | "purple">;

export function readServiceSettings(env: Environment): ServiceSettings {
  return parse(["all"], withoutHubToken(env), {});
}

export function readGreenSettings(env: Environment, flags: ExecutorOptions = {}): GreenSettings {
  return parse(["all", "both", "green"], env, flags);
}

export function readPurpleSettings(env: Environment, flags: ExecutorOptions = {}): PurpleSettings {
  const settings: PurpleSettings = parse(["all", "both", "purple"], withoutHubToken(env), flags);
  return withVoteModels(settings, variablesOf(flags, env), flags);
}

/** The voters' names stand in for the strategy, the number of votes and the main model, where those are not given. */
function withVoteModels(settings: PurpleSettings, given: Environment, flags: ExecutorOptions): PurpleSettings {
  const { voteModels: names, strategy, votes, model } = settings;
  const isOtherStrategy = given.GAIA_STRATEGY && strategy !== "vote";
  if (isOtherStrategy && flags.voteModels) {
    throw new UsageError(`--vote-models needs --strategy vote, but the strategy is ${strategy}.`);
  }
  if (!names?.length || isOtherStrategy) return { ...settings, voteModels: undefined };
  const count = Math.max(given.GAIA_VOTES ? votes : 0, names.length);
  return { ...settings, strategy: "vote", votes: count, model: model ?? names[0] };
}

/** A process parses only its own rows, so that a mistake in the other agent's settings does not stop it. */
function parse<O extends Owner>(owners: O[], env: Environment, flags: ExecutorOptions): SettingsOf<O> {
  const problems: string[] = [];
  const own = rows.filter(([, { owner }]) => owners.some((each) => each === owner));
  const values = own.map(([name, row]) => {
    const { label = row.variable, text = row.default } = sourceOf(name, env, flags) ?? {};
    try {
      return [name, text === undefined ? undefined : parseValue(label, row.type, text)];
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      problems.push(error.message);
      return [];
    }
  });
  if (problems.length > 0) throw new UsageError(problems.join("\n"));
  // A flag can hold a secret too, as in a URL's password.
  return { ...Object.fromEntries(values), host: readHost({ ...env, ...variablesOf(flags) }) };
}

/** With the variables by which a benchmark points the agent at a site of its own. */
export function withSiteSettings(settings: PurpleSettings, variables: Environment = {}): PurpleSettings {
  const named = rows.filter(([, { variable }]) => variables[variable]);
  const values = named.map(([name, { variable, type }]) => [
    name,
    parseValue(variable, type, variables[variable] ?? ""),
  ]);
  const site: Partial<PurpleSettings> = Object.fromEntries(values);
  return { ...settings, ...site, allowHosts: [...(settings.allowHosts ?? []), ...(site.allowHosts ?? [])] };
}

/** With further keys to keep out of logs, traces and errors. */
export function withSecrets<T extends ServiceSettings>(settings: T, secrets: readonly string[]): T {
  return { ...settings, host: { ...settings.host, secrets: [...settings.host.secrets, ...secrets] } };
}
