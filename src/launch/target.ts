import { dirname, resolve } from "node:path";
import type { PlacedCommand } from "../core/contract/command.js";
import { UsageError } from "../core/contract/errors.js";
import { flagFor, flagRows, variablesOf } from "../core/settings/flags.js";
import { loadConfigModule } from "../core/settings/module.js";
import { publicUrl } from "../core/settings/secrets.js";
import { parseUrl, parseValue, redisUrl } from "../core/settings/values.js";
import type { RunEnvironment } from "../green/store/records.js";
import type { LaunchExtras, LaunchOptions, Target } from "./options.js";

type Options = LaunchOptions & LaunchExtras;

/** The evaluator uses these too, so they may stand beside `--agent` and `--queue`. */
const sharedSettings = flagRows.flatMap(([, { owner, variable }]) => (owner === "purple" ? [] : [variable]));
const LOOP_FLAGS = ["strategy", "votes", "voteModels", "plannerModel", "systemPrompt", "toolCalls"] as const;

/** `config` is the path of the `--config` module, and `usual` the agent when the options name none. */
export async function targetOf(options: Options, config: string | undefined, usual: Target): Promise<Target> {
  const { agent, queue, command: words } = options;
  if ([agent, queue, words].filter((each) => each !== undefined).length > 1)
    throw new UsageError("Give only one of --agent, --queue and a command after --.");
  if (words) return commandTarget({ command: words, folder: process.cwd() }, options);
  if (agent !== undefined && isAgentName(agent)) return commandTarget(await configuredAgent(agent, config), options);
  const isUnnamed = agent === undefined && queue === undefined;
  if (isUnnamed && "command" in usual && usual.command)
    return commandTarget(await withKeys(usual.command, config), options);
  const { allow, commandEnv, stateTemplate, unconfined } = options;
  if ((allow || commandEnv || stateTemplate || unconfined) && options.cell === undefined)
    throw new UsageError("--allow, --env, --state-template and --unconfined are for a command, which goes after --.");
  if (isUnnamed) return usual;
  const stray = Object.keys(variablesOf(options)).find((name) => !sharedSettings.includes(name));
  if (stray) {
    const [flag, other] = agent === undefined ? ["--queue", "gaia worker"] : ["--agent", "that agent"];
    throw new UsageError(
      `${flagFor(stray)} sets up our own executor, so it has no effect beside ${flag}. Give it to ${other}.`,
    );
  }
  if (agent !== undefined) return { kind: "remote", url: parseUrl("--agent", agent) };
  return { kind: "queue", url: parseValue("--queue", redisUrl, queue ?? "") };
}

export function isAgentName(agent: string): boolean {
  return /^[a-z][\w-]*$/i.test(agent);
}

export function storedTarget({ kind, url, command }: RunEnvironment["agent"]): Target {
  return kind === "remote" || kind === "queue" ? { kind, url: url ?? "" } : { kind: "executor", command };
}

/** A run keeps no key, so a command that held one cannot be run from the record. */
async function withKeys(command: PlacedCommand, config: string | undefined): Promise<PlacedCommand> {
  if (!JSON.stringify(command).includes("[redacted]")) return command;
  if (command.name) return { ...command, ...(await configuredAgent(command.name, config)) };
  throw new UsageError("The run's command held a key, which was not stored. Give it again after --, with its --env.");
}

export function nameOf(target: Target): string {
  if ("url" in target) return publicUrl(target.url);
  return target.command ? (target.command.name ?? "a command") : "our executor";
}

async function configuredAgent(name: string, config: string | undefined): Promise<PlacedCommand> {
  const { agents = {} } = await loadConfigModule(config);
  const agent = Object.hasOwn(agents, name) ? agents[name] : undefined;
  if (agent && config) return { ...agent, name, folder: dirname(config) };
  const known = Object.keys(agents).join(", ") || "none";
  throw new UsageError(
    `--agent takes a URL that starts with http:// or https://, or a name under \`agents\` in --config (it has ${known}), not "${name}".`,
  );
}

function commandTarget(agent: PlacedCommand, options: Options): Target {
  const stray = options.cell === undefined && LOOP_FLAGS.find((name) => options[name] !== undefined);
  if (stray) {
    const flag = flagFor(Object.keys(variablesOf({ [stray]: options[stray] }))[0] ?? stray);
    throw new UsageError(`${flag} sets up our own agent's loop, so it has no effect on a command.`);
  }
  const { allow = [], commandEnv = [], stateTemplate, unconfined } = options;
  // A flag's path starts from the current folder, wherever the agent's own do.
  const fromHere = (path: string): string =>
    agent.folder === process.cwd() || path.startsWith("~") ? path : resolve(path);
  const isAllowed = (path: string): boolean =>
    agent.allow?.some((own) => resolve(agent.folder, own) === resolve(path)) ?? false;
  const command = {
    ...agent,
    env: [...new Set([...(agent.env ?? []), ...commandEnv])],
    allow: [...(agent.allow ?? []), ...allow.map(fromHere).filter((path) => !isAllowed(path))],
    ...(stateTemplate !== undefined && { stateTemplate: fromHere(stateTemplate) }),
    ...(unconfined && { unconfined }),
  };
  return { kind: "executor", command };
}
