import { hash } from "node:crypto";
import { statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { mapValues } from "es-toolkit";
import type { PlacedCommand } from "../../core/contract/command.js";
import { UsageError } from "../../core/contract/errors.js";
import type { Facts } from "../../core/contract/profile.js";
import { checksumOf } from "../../core/hub/checksums.js";
import { which } from "../../core/process/which.js";
import { allowedPaths, type Invocation, pathsNamedIn } from "../../core/sandbox/command.js";
import { interpreterWords } from "../../core/sandbox/installation.js";
import { type Environment, withoutHubToken } from "../../core/settings/environment.js";
import { childEnvironment, type Host, readHost } from "../../core/settings/host.js";
import { type Redact, redactor, secretsIn } from "../../core/settings/secrets.js";

/** What the operator typed, checked. Its placeholders are still in it. */
export interface WrappedCommand extends Invocation {
  /** As it was given, but without keys. */
  agent: PlacedCommand;
  readsStdin: boolean;
  /** The files and folders that its words name, and with them those of `--allow`. */
  named: string[];
  readable: string[];
  /** With the command's keys among its secrets. */
  host: Host;
  /** For the card, so without keys. */
  facts: Facts;
}

export type Placeholders = Record<string, string>;

const KEY_NAME = /(KEYS?|TOKEN|SECRETS?|PASS(WORD|WD|PHRASE)?|CREDENTIALS?|AUTH(ORIZATION)?|[_-]PAT)([_-]|$)/i;

const KEY_SHAPES = [
  /(?<![\w-])(?:(?:sk|pk|rk|gsk|hf|gh[pousr]|github_pat|xai|tvly|pplx|xox[abp])[-_]|AIza|AKIA|eyJ)[\w.-]{12,}/g,
  /(?<![\w/-])(?=[a-z]*\d)[a-z\d]{32,}(?![\w/-])/gi,
  /(?<=\b(?:Bearer|Basic) )[\w.~+/=-]{12,}/g,
  /(?<=[?&][\w-]{0,20}(?:key|token|secret|password)=)[^&\s]+/gi,
  /(?<=:\/\/[^/@:\s]{0,200}:)[^/@\s]+(?=@)/g,
];

export function readCommand(agent: PlacedCommand, env: Environment): WrappedCommand {
  const { command: words, env: given = [], allow = [], folder } = agent;
  const [name = "", ...typed] = words;
  const variables = Object.fromEntries(given.map((text) => variableOf(text, env)));
  const own = readHost(env);
  const host = { ...own, secrets: [...own.secrets, ...secretsIn(keysIn(variables, words))] };
  const redact = redactor(host);
  const childEnv = { ...childEnvironment(host, "network"), ...variables };
  const program = which({ variables: childEnv }, /[/\\]/.test(name) ? resolve(folder, name) : name);
  if (!program) {
    const hint = /\s/.test(name)
      ? "No shell reads the command, so give its words apart."
      : "Install it, or give its path.";
    throw new UsageError(`There is no program "${redact(name)}" that can be run. ${hint}`);
  }
  const args = typed.map((arg) => anchored(arg, folder));
  const named = pathsNamedIn([...args, ...given]);
  const shown = { ...agent, command: shownWords(words, redact), env: given.map((text) => shownVariable(text, redact)) };
  return {
    program,
    args,
    env: childEnv,
    agent: shown,
    readsStdin: ![...args, ...Object.values(variables)].some((text) => text.includes("{prompt}")),
    named,
    readable: [...named, ...allowedPaths(allow, host.home, folder)],
    host,
    facts: factsOf(shown),
  };
}

/** One hash of the files that the command names. A program counts if it is a script or was given by its path. */
export async function filesHash({ program, agent, named }: WrappedCommand): Promise<string | undefined> {
  const isOwn = /[/\\]/.test(agent.command[0] ?? "") || interpreterWords(program).length > 0;
  const files = [...(isOwn ? [program] : []), ...named].filter((path) => statSync(path).isFile());
  const sums = await Promise.all(files.map((file) => checksumOf(file, "sha256").catch(() => "unreadable")));
  return files.length > 0 ? hash("sha256", sums.join()).slice(0, 16) : undefined;
}

/** In one pass, so that what a question holds is never taken for a placeholder. */
export function filledIn({ program, args, env }: Invocation, values: Placeholders): Invocation {
  // The space keeps a question that begins with a dash from being read as a flag.
  const margin = (arg: string): string => (arg.startsWith("{prompt}") && values.prompt?.startsWith("-") ? " " : "");
  return {
    program,
    args: args.map((arg) => margin(arg) + fill(arg, values)),
    env: mapValues(env, (value) => fill(value, values)),
  };
}

export function fill(text: string, values: Placeholders): string {
  return text.replace(/\{(\w+)\}/g, (whole, name: string) =>
    Object.hasOwn(values, name) ? String(values[name]) : whole,
  );
}

export function withoutKey<T extends Invocation>(command: T, key: string): T {
  const hide = (text: string): string => text.replaceAll(key, "{api_key}");
  return { ...command, args: command.args.map(hide), env: mapValues(command.env, hide) };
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

function shownVariable(text: string, redact: Redact): string {
  const [name = "", ...rest] = text.split("=");
  const value = rest.join("=");
  if (rest.length === 0) return name;
  return `${name}=${KEY_NAME.test(name) && !/^\{\w+\}$/.test(value) ? "[redacted]" : redact(value)}`;
}

/** Only values that were typed are published. */
function factsOf({ command, env = [], allow = [] }: PlacedCommand): Facts {
  const variables = env.map((text) => {
    const [name, ...rest] = text.split("=");
    return [`env.${name}`, rest.length > 0 ? rest.join("=") : "[passed through]"];
  });
  const allowed = allow.map((path, at) => [`allow.${at + 1}`, path]);
  return { command: command.map(quoted).join(" "), ...Object.fromEntries([...variables, ...allowed]) };
}

/** The command runs in a task's folder, where `agent.py` or `./config` would no longer be found. */
function anchored(arg: string, folder: string): string {
  const [, flag = "", path = ""] = /^(--[\w-]+=)?(.*)$/s.exec(arg) ?? [];
  try {
    const isMeant = statSync(resolve(folder, path)).isFile() ? /[./\\]/.test(path) : /^\.\.?[/\\]./.test(path);
    return isMeant && !isAbsolute(path) ? flag + resolve(folder, path) : arg;
  } catch {
    return arg;
  }
}

/** A named key is left out even where it is too short for `redact`. */
function shownWords(words: readonly string[], redact: Redact): string[] {
  return words.map((word, at) => {
    const key = namedKeyAt(words, at);
    return redact(key ? `${word.slice(0, -key.length)}[redacted]` : word);
  });
}

function quoted(word: string): string {
  return /^[\w./:,@%+=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * The keys among a command's variables and arguments, known by their name or their shape. They come as settings under
 * names that `redactor` takes for keys, so that every log and trace is cleaned of them in the usual way.
 */
function keysIn(variables: Record<string, string>, words: readonly string[]): Environment {
  const named = Object.entries(variables).flatMap(([name, value]) => (KEY_NAME.test(name) ? [value] : []));
  const shaped = [...Object.values(variables), ...words].flatMap((text) =>
    KEY_SHAPES.flatMap((shape) => text.match(shape) ?? []),
  );
  const keys = [...named.filter(canBeKey), ...words.flatMap((_, at) => namedKeyAt(words, at) ?? []), ...shaped];
  return Object.fromEntries(keys.map((key, at) => [`WRAPPED_${at}_KEY`, key]));
}

/** The key that ends this word, as in `--token KEY`, `--token=KEY` or `env API_KEY=KEY`. */
function namedKeyAt(words: readonly string[], at: number): string | undefined {
  const word = words[at] ?? "";
  const [, ownName = "", value = ""] = /^([\w-]+)=(.*)$/s.exec(word) ?? [];
  const flag = /^--[\w-]+$/.exec(words[at - 1] ?? "")?.[0] ?? "";
  const key = KEY_NAME.test(flag) && canBeKey(word) ? word : KEY_NAME.test(ownName) ? value : "";
  return canBeKey(key) ? key : undefined;
}

function canBeKey(value: string): boolean {
  return !/^(--|\{\w+\}|$)/.test(value);
}
