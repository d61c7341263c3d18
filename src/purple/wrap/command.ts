import { statSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../../core/contract/errors.js";
import type { Facts } from "../../core/contract/profile.js";
import { which } from "../../core/process/which.js";
import { type Environment, withoutHubToken } from "../../core/settings/environment.js";
import { childEnvironment, type Host, readHost } from "../../core/settings/host.js";
import { type Redact, redactor, secretsIn } from "../../core/settings/secrets.js";
import { keysIn, namedKeyAt, namesKey } from "./keys.js";

/** A command line with its whole environment. */
export interface Invocation {
  program: string;
  args: string[];
  env: Record<string, string>;
}

/** What the operator typed, checked. Its placeholders are still in it. */
export interface WrappedCommand extends Invocation {
  readsStdin: boolean;
  /** With the command's keys among its secrets. */
  host: Host;
  /** For the card, so without keys. */
  facts: Facts;
}

export type Placeholders = Record<string, string>;

/** `given` are the values of `--env`: `NAME=VALUE`, or `NAME` for one of `env`. */
export function readCommand(words: readonly string[], given: readonly string[], env: Environment): WrappedCommand {
  const [name = "", ...args] = words;
  const variables = Object.fromEntries(given.map((text) => variableOf(text, env)));
  const own = readHost(env);
  const host = { ...own, secrets: [...own.secrets, ...secretsIn(keysIn(variables, words))] };
  const redact = redactor(host);
  const childEnv = { ...childEnvironment(host, "network"), ...variables };
  const program = which({ variables: childEnv }, name);
  if (!program) {
    const hint = /\s/.test(name)
      ? "No shell reads the command, so give its words apart."
      : "Install it, or give its path.";
    throw new UsageError(`There is no program "${redact(name)}" that can be run. ${hint}`);
  }
  return {
    program,
    args: args.map(anchored),
    env: childEnv,
    readsStdin: ![...args, ...Object.values(variables)].some((text) => text.includes("{prompt}")),
    host,
    facts: { command: shownCommand(words, redact), ...variableFacts(given, redact) },
  };
}

/** In one pass, so that what a question holds is never taken for a placeholder. */
export function filledIn({ program, args, env }: Invocation, values: Placeholders): Invocation {
  // The space keeps a question that begins with a dash from being read as a flag.
  const margin = (arg: string): string => (arg.startsWith("{prompt}") && values.prompt?.startsWith("-") ? " " : "");
  return {
    program,
    args: args.map((arg) => margin(arg) + fill(arg, values)),
    env: Object.fromEntries(Object.entries(env).map(([name, value]) => [name, fill(value, values)])),
  };
}

export function fill(text: string, values: Placeholders): string {
  return text.replace(/\{(\w+)\}/g, (whole, name: string) =>
    Object.hasOwn(values, name) ? String(values[name]) : whole,
  );
}

/** The command with `{api_key}` wherever it was given the real key. */
export function withoutKey<T extends Invocation>(command: T, key: string): T {
  const hide = (text: string): string => text.replaceAll(key, "{api_key}");
  const env = Object.fromEntries(Object.entries(command.env).map(([name, value]) => [name, hide(value)]));
  return { ...command, args: command.args.map(hide), env };
}

/** No message repeats the text, which may be a key that lacks its name. */
function variableOf(text: string, env: Environment): [string, string] {
  const [, name, given] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(text) ?? [];
  if (!name) throw new UsageError("--env takes NAME=VALUE, or the NAME of a variable to pass through.");
  if (!withoutHubToken({ [name]: "set" })[name])
    throw new UsageError(`--env ${name} is refused: with a Hub token, an agent could download GAIA's answers.`);
  const value = given ?? env[name];
  if (value === undefined) {
    const shown = redactor({ secrets: secretsIn(keysIn({}, [name])) })(name);
    throw new UsageError(`--env ${shown}: no such variable is set here or in .env. Set it, or write NAME=VALUE.`);
  }
  return [name, value];
}

/** Only values that were typed are published. */
function variableFacts(given: readonly string[], redact: Redact): Facts {
  return Object.fromEntries(
    given.map((text) => {
      const [name = "", ...rest] = text.split("=");
      const typed = namesKey(name) ? "[redacted]" : redact(rest.join("="));
      return [`env.${name}`, rest.length > 0 ? typed : "[passed through]"];
    }),
  );
}

/** The command runs in a task's folder, where `agent.py` or `./config` would no longer be found. */
function anchored(arg: string): string {
  const [, flag = "", path = ""] = /^(--[\w-]+=)?(.*)$/s.exec(arg) ?? [];
  try {
    const isMeant = statSync(path).isFile() ? /[./\\]/.test(path) : /^\.\.?[/\\]./.test(path);
    return isMeant && !path.startsWith("/") ? flag + resolve(path) : arg;
  } catch {
    return arg;
  }
}

/** A named key is left out even where it is too short for `redact`. */
function shownCommand(words: readonly string[], redact: Redact): string {
  const shown = words.map((word, at) => {
    const key = namedKeyAt(words, at);
    return redact(key ? `${word.slice(0, -key.length)}[redacted]` : word);
  });
  return shown.map(quoted).join(" ");
}

function quoted(word: string): string {
  return /^[\w./:,@%+=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
