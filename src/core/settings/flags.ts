import { type Environment, overlay } from "./environment.js";
import { absolutePath, homeOf } from "./host.js";
import { rows, type SettingName, type Table } from "./table/index.js";
import type { Row } from "./table/row.js";

export type FlagName = { [Name in SettingName]: Table[Name] extends { flag: string } ? Name : never }[SettingName];

/** The settings that have a flag, as the command line or the library gives them. */
export type ExecutorOptions = {
  [Name in FlagName]?: string | number | boolean | string[] | Record<string, unknown>;
};

export const flagRows = rows.filter(([, row]) => row.flag) as [FlagName, Row & { flag: string }][];

/** The flags that were given, by their variables: the form in which a run records them. */
export function variablesOf(options: ExecutorOptions): Record<string, string> {
  const entries = flagRows.flatMap(([name, { variable, path }]) => {
    const value = options[name];
    if (value === undefined) return [];
    const isObject = typeof value === "object" && !Array.isArray(value);
    const given = isObject ? JSON.stringify(value) : String(value) || (name === "tools" ? "none" : "");
    return [[variable, path && given ? absolutePath(given, homeOf({})) : given]];
  });
  return Object.fromEntries(entries);
}

/** Flag beats environment. A flag that asks for a model on this machine also beats an endpoint in the environment. */
export function withFlags(env: Environment, options: ExecutorOptions): Environment {
  const paths = flagRows.flatMap(([, { variable, path }]) =>
    path && env[variable] ? [[variable, absolutePath(env[variable], homeOf(env))]] : [],
  );
  const wantsLocal = /^(builtin$|hf:)/.test(String(options.model));
  const below = wantsLocal ? { ...env, OPENAI_BASE_URL: undefined } : env;
  return overlay(below, Object.fromEntries(paths), variablesOf(options));
}

/** The flag that sets this variable, or else the variable's own name. */
export function flagFor(variable: string): string {
  return flagRows.find(([, row]) => row.variable === variable)?.[1].flag.split(" ")[0] ?? variable;
}
