import { basename } from "node:path";
import type { Command } from "commander";
import type { ListenOptions } from "../../../core/a2a/server.js";
import { UsageError } from "../../../core/contract/errors.js";
import { ranges } from "../../../core/contract/request.js";
import { createLog } from "../../../core/log.js";
import { packageVersion } from "../../../core/process/package.js";
import { loadAgentEnvironment } from "../../../core/settings/environment.js";
import { type ExecutorOptions, flagRows } from "../../../core/settings/flags.js";
import { type PurpleSettings, readPurpleSettings, readServiceSettings } from "../../../core/settings/settings.js";
import { modelRows } from "../../../core/settings/table/model.js";
import { Cleanup } from "../../../launch/cleanup.js";
import { provideModel } from "../../../launch/model.js";
import { servePurple } from "../../../purple/service/service.js";
import { readCommand } from "../../../purple/wrap/command.js";
import { connectMeter, type Meter } from "../../../purple/wrap/meter/meter.js";
import { type WrapOptions, wrapCommand } from "../../../purple/wrap/solver.js";
import { flag, numberOption } from "../../flags.js";
import { showProgress } from "../../output.js";
import { addCapFlags, type CapFlags, settingOption, withCaps } from "../../run-flags.js";
import { serveUntilStopped, stopSignal } from "../../signals.js";

interface WrapFlags extends ListenOptions, WrapOptions, Omit<ExecutorOptions, "model">, CapFlags {
  meter?: boolean;
  env?: string[];
  name?: string;
}

const PLACEHOLDERS = `
In the command's arguments and in --env values:
  {prompt}     the question; without it, the question goes to stdin
  {file}       the path of the attachment, or nothing
  {state}      the task's own state folder
  {max_steps}  the run's step limit
With --meter, also in the files of the state template:
  {base_url}   the task's own endpoint, as in OPENAI_BASE_URL
  {api_key}    its throwaway key
  {model}      the model's name

Example:
  gaia wrap --port 9010 --env 'AGENT_HOME={state}' -- my-agent --ask '{prompt}'`;

const METER_GROUP = "With --meter:";

const DESCRIPTION = "A command-line agent, run once for each question. It is not confined and has no leak guard.";

export function register(program: Command): void {
  const command = program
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
    .option("--model <name>", "with --meter, the model to use; without, the one that the command uses, for the record")
    .addOption(numberOption("--concurrency <n>", "tasks that an evaluator should send at once", ranges.concurrency))
    .option("--meter", "relay the command's model calls, to trace, count and limit them")
    .optionsGroup(METER_GROUP);
  for (const [name] of flagRows)
    if (name in modelRows && name !== "model" && name !== "toolCalls") command.addOption(settingOption(name));
  addCapFlags(command).addHelpText("after", PLACEHOLDERS).action(run);
}

async function run(words: string[], flags: WrapFlags, parsed: Command): Promise<void> {
  if (!flags.meter) refuseMeterFlags(parsed);
  const signal = stopSignal();
  const env = loadAgentEnvironment();
  const command = readCommand(words, flags.env ?? [], env);
  const settings = { ...readServiceSettings(env), host: command.host };
  const log = createLog("wrap", settings);
  const cleanup = new Cleanup();
  try {
    const meter = flags.meter
      ? await startMeter(withCaps(readPurpleSettings(env, flags), flags), signal, cleanup)
      : undefined;
    const { solver, profile } = cleanup.add(await wrapCommand(command, flags, meter));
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
    await cleanup.close();
  }
}

function refuseMeterFlags(parsed: Command): void {
  const given = parsed.options.find(
    (option) => option.helpGroupHeading === METER_GROUP && parsed.getOptionValue(option.attributeName()) !== undefined,
  );
  if (given) throw new UsageError(`${given.long} needs --meter: without it, the command calls its model directly.`);
}

async function startMeter(given: PurpleSettings, signal: AbortSignal, cleanup: Cleanup): Promise<Meter> {
  const { settings } = cleanup.add(await provideModel(given, { orBuiltin: false, signal, onProgress: showProgress() }));
  return connectMeter(settings);
}
