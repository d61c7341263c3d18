import { UsageError } from "../contract/errors.js";
import type { Environment } from "./environment.js";

export interface Range {
  min?: number;
  max?: number;
  whole?: boolean;
}

/** `name` is the flag or variable, for the message. */
export function parseNumber(name: string, text: string, { min = -Infinity, max = Infinity, whole }: Range): number {
  const value = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text.trim()) ? Number(text) : Number.NaN;
  if (Number.isFinite(value) && value >= min && value <= max && (!whole || Number.isInteger(value))) return value;
  const bounds = max < Infinity ? ` from ${min} to ${max}` : min > -Infinity ? ` of at least ${min}` : "";
  throw new UsageError(`${name} must be a ${whole ? "whole " : ""}number${bounds}, not "${text}".`);
}

export function numberSetting(env: Environment, name: string, range: Range): number | undefined {
  const text = env[name];
  return text === undefined ? undefined : parseNumber(name, text, range);
}

export function choiceSetting<const T extends string>(env: Environment, name: string, choices: T[]): T | undefined {
  const text = env[name];
  if (text === undefined) return undefined;
  const choice = choices.find((candidate) => candidate === text.trim().toLowerCase());
  if (choice === undefined) throw new UsageError(`${name} must be one of ${choices.join(", ")}, not "${text}".`);
  return choice;
}

export function switchSetting(env: Environment, name: string): boolean | undefined {
  const choice = choiceSetting(env, name, ["1", "true", "yes", "on", "0", "false", "no", "off"]);
  return choice === undefined ? undefined : ["1", "true", "yes", "on"].includes(choice);
}

export function listSetting(env: Environment, name: string): string[] | undefined {
  return env[name]?.split(/[,\s]+/).filter(Boolean);
}

/** An http or https URL, without a trailing slash. The message leaves the value out, since a URL can hold a password. */
export function parseUrl(name: string, text: string): string {
  if (!/^https?:\/\//i.test(text.trim()) || !URL.canParse(text.trim())) {
    throw new UsageError(`${name} must be a URL that starts with http:// or https://.`);
  }
  return text.trim().replace(/\/+$/, "");
}

export function urlSetting(env: Environment, name: string): string | undefined {
  const text = env[name];
  return text === undefined ? undefined : parseUrl(name, text);
}
