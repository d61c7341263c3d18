import { basename } from "node:path";
import type { Command } from "commander";
import type { ListenOptions } from "../../core/a2a/server.js";
import { ranges } from "../../core/contract/request.js";
import { createLog } from "../../core/process/log.js";
import { packageVersion } from "../../core/process/package.js";
import { loadAgentEnvironment } from "../../core/settings/environment.js";
import { readServiceSettings } from "../../core/settings/settings.js";
import { servePurple } from "../../purple/service/service.js";
import { readCommand } from "../../purple/wrap/command.js";
import { type WrapOptions, wrapCommand } from "../../purple/wrap/solver.js";
import { flag, numberOption } from "../flags.js";
import { serveUntilStopped, stopSignal } from "../signals.js";

interface WrapFlags extends ListenOptions, WrapOptions {
  env?: string[];
  name?: string;
}

const PLACEHOLDERS = `
In the command's arguments and in --env values:
  {prompt}     the question; without it, the question goes to stdin
  {file}       the path of the attachment, or nothing
  {state}      the task's own state folder
  {max_steps}  the run's step limit

Example:
  gaia wrap --port 9010 --env 'AGENT_HOME={state}' -- my-agent --ask '{prompt}'`;

const DESCRIPTION = "A command-line agent, run once for each question. It is not confined and has no leak guard.";

export function register(program: Command): void {
  program
    .command("wrap")
    .description("serve any command-line agent as a purple")
    .usage("[options] -- <command...>")
    .argument("<command...>", "the agent's program and arguments; what it prints is its reply")
    .passThroughOptions()
    .addOption(flag.host())
    .addOption(flag.port(9002))
    .addOption(flag.cardUrl())
    .option(
      "--env <name[=value]>",
      "set a variable for the command, or pass one through (repeatable)",
      (text: string, earlier: string[] = []) => [...earlier, text],
    )
    .option("--state-template <dir>", "each task's state folder starts as a copy of this")
    .option("--name <name>", "the agent's name on its card (default: the program's)")
    .option("--model <name>", "the model that the command uses, for the run's record")
    .addOption(numberOption("--concurrency <n>", "tasks that an evaluator should send at once", ranges.concurrency))
    .addHelpText("after", PLACEHOLDERS)
    .action(run);
}

async function run(words: string[], flags: WrapFlags): Promise<void> {
  const signal = stopSignal();
  const env = loadAgentEnvironment();
  const command = readCommand(words, flags.env ?? [], env);
  const settings = { ...readServiceSettings(env), host: command.host };
  const log = createLog("wrap", settings);
  const { solver, profile, close } = await wrapCommand(command, flags);
  try {
    const { host, port, cardUrl } = flags;
    // Our bare version would read as the agent's own.
    const version = `wrapped-by-gaia-${packageVersion()}`;
    const card = { name: flags.name || basename(command.program), description: DESCRIPTION, version };
    const service = await servePurple(solver, {
      host,
      port,
      cardUrl,
      settings,
      log,
      card,
      profile: async () => profile,
    });
    log.info({ agent: profile.facts }, `${card.name} is listening at ${service.url}`);
    await serveUntilStopped(signal, service);
  } finally {
    await close();
  }
}
