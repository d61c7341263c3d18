import type { z } from "zod";
import { pricesSchema } from "../contract/prices.js";
import type { Environment } from "./environment.js";
import { absolutePath, homeOf } from "./host.js";
import { rows, type SettingName, type Table, table } from "./table/index.js";
import { runsHere } from "./table/model.js";
import type { Row } from "./table/row.js";

export type FlagName = { [Name in SettingName]: Table[Name] extends { flag: string } ? Name : never }[SettingName];

/** The settings that have a flag: typed, or as they are written on the command line. */
export type ExecutorOptions = { [Name in FlagName]?: z.output<Table[Name]["type"]> | string };

export const flagRows = rows.filter(([, row]) => row.flag) as [FlagName, Row & { flag: string }][];

/** A flag's value as it would be written. Each row checks that one form, and a run records it. */
function writtenFlag(name: SettingName, options: ExecutorOptions): string | undefined {
  return written(name, "flag" in table[name] ? options[name as FlagName] : undefined);
}

/** Any setting's typed value as it would be written. */
export function written(name: SettingName, value: unknown): string | undefined {
  const prices = /prices$/i.test(name) && pricesSchema.safeParse(value).data;
  if (prices) return [prices.prompt, prices.completion, prices.cached ?? []].flat().join();
  if (typeof value !== "object" || Array.isArray(value))
    return value === undefined ? undefined : String(value).trim() || (name === "tools" ? "none" : undefined);
  if (name !== "votePrices") return JSON.stringify(value);
  return Object.entries(value ?? {})
    .map(([model, own]) => `${model}=${written("prices", own)}`)
    .join(";");
}

/** Where a setting comes from: a flag beats the environment. `label` is the name that the user wrote. */
export function sourceOf(
  name: SettingName,
  env: Environment,
  options: ExecutorOptions,
): { label: string; text: string } | undefined {
  const { variable, aliases = [], path }: Row = table[name];
  // A flag that asks for a model on this machine also beats an endpoint in the environment.
  const isOverruled = name === "baseUrl" && runsHere(options.model);
  const set = isOverruled ? undefined : [variable, ...aliases].find((each) => env[each]?.trim());
  const flagged = writtenFlag(name, options);
  const text = flagged ?? (set && env[set]);
  if (!text) return undefined;
  return {
    label: flagged ? flagFor(variable) : String(set),
    text: path ? absolutePath(text.trim(), homeOf(env)) : text,
  };
}

/** The settings that were given, by their variables, as a run records and compares them. */
export function variablesOf(options: ExecutorOptions, env: Environment = {}): Record<string, string> {
  return Object.fromEntries(
    rows.flatMap(([name, { variable }]) => {
      const source = sourceOf(name, env, options);
      return source ? [[variable, source.text]] : [];
    }),
  );
}

/** The flag that sets this variable, or else the variable's own name. */
export function flagFor(variable: string): string {
  return flagRows.find(([, row]) => row.variable === variable)?.[1].flag.split(" ")[0] ?? variable;
}
