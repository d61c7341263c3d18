import type { Command } from "commander";
import { mapKeys } from "es-toolkit";
import type { ListenOptions } from "../../../core/a2a/server.js";
import { UsageError } from "../../../core/contract/errors.js";
import { ranges } from "../../../core/contract/request.js";
import { loadAgentEnvironment } from "../../../core/settings/environment.js";
import { type ExecutorOptions, flagRows, variablesOf } from "../../../core/settings/flags.js";
import { settingsToStore } from "../../../core/settings/recorded.js";
import { readPurpleSettings } from "../../../core/settings/settings.js";
import { modelRows } from "../../../core/settings/table/model.js";
import { webRows } from "../../../core/settings/table/web.js";
import { provideModel } from "../../../launch/model.js";
import { confinementOf, serveCommand } from "../../../purple/wrap/agent.js";
import { readCommand } from "../../../purple/wrap/command.js";
import { connectMeter } from "../../../purple/wrap/meter/meter.js";
import { addCommandFlags, type CommandFlags, PLACEHOLDERS } from "../../command-flags.js";
import { addListenFlags, numberOption } from "../../flags.js";
import { addCapFlags, type CapFlags, settingOption, withCaps } from "../../run-flags.js";
import { commandContext, stopped } from "../../signals.js";

interface WrapFlags extends ListenOptions, CommandFlags, ExecutorOptions, CapFlags {
  meter?: boolean;
  name?: string;
  concurrency?: number;
}

const EXAMPLE = `

Example:
  gaia wrap --port 9010 --env 'AGENT_HOME={state}' -- my-agent --ask '{prompt}'`;

const METER_GROUP = "With --meter:";

export function register(program: Command): void {
  const command = program
    .command("wrap")
    .description("serve any command-line agent as a purple")
    .usage("[options] -- <command...>")
    .argument("<command...>", "the agent's program and arguments; what it prints is its reply")
    .passThroughOptions();
  addCommandFlags(addListenFlags(command, 9002))
    .option("--name <name>", "the agent's name on its card (default: the program's)")
    .option("--model <name>", "with --meter, the model to use; without, the one that the command uses, for the record")
    .addOption(numberOption("--concurrency <n>", "tasks that an evaluator should send at once", ranges.concurrency))
    .option("--meter", "relay the command's model calls, to trace, count and limit them")
    .optionsGroup(METER_GROUP);
  for (const [name] of flagRows)
    if (name in modelRows && name !== "model" && name !== "toolCalls") command.addOption(settingOption(name));
  addCapFlags(command).optionsGroup("With {mcp_url}:");
  for (const [name] of flagRows)
    if (name in webRows || name === "tools" || name === "config") command.addOption(settingOption(name));
  command.addHelpText("after", PLACEHOLDERS + EXAMPLE).action(run);
}

async function run(words: string[], flags: WrapFlags, parsed: Command): Promise<void> {
  if (!flags.meter) refuseMeterFlags(parsed);
  await using context = commandContext();
  const env = loadAgentEnvironment();
  const { name, allow, stateTemplate, unconfined, model, concurrency, host, port, cardUrl } = flags;
  const given = { command: words, env: flags.env, allow, stateTemplate, unconfined, name, folder: process.cwd() };
  const command = readCommand(given, env);
  const own = withCaps(readPurpleSettings(env, flags), flags);
  const confinement = await confinementOf(command, own);
  const meter = flags.meter ? await connectMeter(await provideModel(own, context)) : undefined;
  // With these, a run can say how to serve the command again.
  const facts = mapKeys(settingsToStore(variablesOf({ ...flags, model: undefined })), (_, name) => `setting.${name}`);
  const options = { settings: own, confinement, meter, model, concurrency, facts, host, port, cardUrl };
  await serveCommand(command, options, context.cleanup);
  await stopped(context.signal);
}

function refuseMeterFlags(parsed: Command): void {
  const given = parsed.options.find(
    (option) => option.helpGroupHeading === METER_GROUP && parsed.getOptionValue(option.attributeName()) !== undefined,
  );
  if (given) throw new UsageError(`${given.long} needs --meter: without it, the command calls its model directly.`);
}
