import type { Command } from "commander";
import type { Check } from "../../core/contract/check.js";
import { messageOf } from "../../core/contract/errors.js";
import { shutdownWarning } from "../../core/contract/profile.js";
import { loadEnvironment } from "../../core/settings/environment.js";
import type { ExecutorOptions } from "../../core/settings/flags.js";
import { readHost } from "../../core/settings/host.js";
import { redactDeep, redactor } from "../../core/settings/secrets.js";
import { type PurpleSettings, readGreenSettings, readPurpleSettings } from "../../core/settings/settings.js";
import { checkDataset } from "../../green/benchmarks/gaia/index.js";
import { modelToStart } from "../../launch/model.js";
import { checkLocalModel } from "../../local-model/start.js";
import { checkModel } from "../../purple/agent/check.js";
import { openModel } from "../../purple/service/executor.js";
import { readExecutorConfig } from "../../purple/service/executor-config.js";
import { checkBrowser } from "../../purple/tools/browser/check.js";
import { checkDocuments } from "../../purple/tools/files/check.js";
import { checkSandbox } from "../../purple/tools/python/check.js";
import { checkSearch } from "../../purple/tools/web/check.js";
import { flag } from "../flags.js";
import { print, printJson } from "../output.js";
import { addExecutorFlags } from "../run-flags.js";

export function register(program: Command): void {
  const command = program
    .command("doctor")
    .description("check the token, model, search, sandbox and browser, and say how to mend each")
    .addOption(flag.json());
  addExecutorFlags(command).action(run);
}

async function run(flags: ExecutorOptions & { json?: boolean }): Promise<void> {
  const env = loadEnvironment();
  // Each line of the error is one invalid setting, and both agents report those that they share.
  const invalid = new Set<string>();
  const settingsBy = <T>(read: () => T): T | undefined => {
    try {
      return read();
    } catch (error) {
      for (const line of messageOf(error).split("\n")) invalid.add(line);
      return undefined;
    }
  };
  const green = settingsBy(() => readGreenSettings(env, flags));
  const purple = settingsBy(() => readPurpleSettings(env, flags));
  const found = await Promise.all([
    [...invalid].flatMap(failure("settings")),
    green ? checkDataset(green).catch(failure("dataset")) : [],
    purple ? checkExecutor(purple) : [],
  ]);
  const checks = redactDeep(found.flat(), redactor(readHost(env)));
  if (flags.json) printJson(checks);
  else print(checks.map(lineOf).join("\n"));
  if (checks.some(({ state }) => state === "fail")) process.exitCode = 1;
}

async function checkExecutor(settings: PurpleSettings): Promise<Check[]> {
  const areas = { model: checkModelAndFiles, search: checkSearch, sandbox: checkSandbox, browser: checkBrowser };
  return (await Promise.all(Object.entries(areas).map(([name, check]) => check(settings).catch(failure(name))))).flat();
}

/** What the readers need depends on whether the model can see. */
async function checkModelAndFiles(settings: PurpleSettings): Promise<Check[]> {
  let vision = false;
  const checkEndpoint = async (): Promise<Check[]> => {
    const executorConfig = await readExecutorConfig(settings);
    if ((await modelToStart(settings, true)) !== undefined) return checkLocalModel(settings);
    const model = await openModel(executorConfig);
    vision = model.info.vision;
    const shutdown = shutdownWarning(model.info);
    return [
      await checkModel(model),
      ...(shutdown ? [{ name: "model", state: "warn" as const, detail: shutdown }] : []),
    ];
  };
  const model = await checkEndpoint().catch(failure("model"));
  return [...model, ...(await checkDocuments(settings, { vision }).catch(failure("documents")))];
}

function failure(name: string): (error: unknown) => Check[] {
  return (error) => [{ name, state: "fail", detail: messageOf(error) }];
}

function lineOf({ name, state, detail, remedy }: Check): string {
  return `${state.padEnd(5)} ${name}: ${detail}${remedy ? `\n      ${remedy}` : ""}`;
}
