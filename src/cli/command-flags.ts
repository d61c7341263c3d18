import type { Command } from "commander";
import type { CommandAgent } from "../core/contract/command.js";
import { UsageError } from "../core/contract/errors.js";
import type { LaunchOptions } from "../launch/options.js";
import { repeated } from "./flags.js";

export type CommandFlags = Omit<CommandAgent, "command">;

export const PLACEHOLDERS = `
In the command's arguments and in --env values:
  {prompt}     the question; without it, the question goes to stdin
  {file}       the path of the attachment, or nothing
  {state}      the task's own state folder
  {max_steps}  the run's step limit
Also in the files of the state template:
  {mcp_url}    an MCP server with our tools, for this task alone
  {base_url}   the task's own metered endpoint, as in OPENAI_BASE_URL
  {api_key}    its throwaway key
  {model}      the model's name`;

/** The flags of every command that starts someone else's program. */
export function addSandboxFlags(command: Command): Command {
  return command
    .option("--allow <path>", "a further file or folder that the agent may read (repeatable)", repeated)
    .option("--unconfined", "run it without the sandbox, with your keys and the gold answers in reach");
}

/** The flags of every command that runs a command-line agent. */
export function addCommandFlags(command: Command): Command {
  return addSandboxFlags(command)
    .option("--env <name[=value]>", "set a variable for the command, or pass one through (repeatable)", repeated)
    .option("--state-template <dir>", "each task's state folder starts as a copy of this");
}

/** A run's flags with the words after `--`, as options. There, `env` is the whole environment. */
export function withCommand<Flags extends Omit<LaunchOptions, "env">>(
  words: string[],
  { env: commandEnv, ...flags }: Flags & Pick<CommandFlags, "env">,
): Omit<Flags, "env"> & LaunchOptions {
  const dashes = process.argv.indexOf("--");
  if (words.length > (dashes < 0 ? 0 : process.argv.length - dashes - 1))
    throw new UsageError(`"${words[0]}" is no flag's value. An agent's command goes last, after --.`);
  return { ...flags, ...(commandEnv && { commandEnv }), ...(words.length > 0 && { command: words }) };
}
