import { accessSync, constants, existsSync, mkdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { Command } from "commander";
import { GaiaError, UsageError } from "../../core/contract/errors.js";
import { evalResultSchema } from "../../core/contract/result.js";
import { loadEnvironment } from "../../core/settings/environment.js";
import { publicUrl } from "../../core/settings/secrets.js";
import { readGreenSettings } from "../../core/settings/settings.js";
import { writeExport, writeFailure } from "../../green/store/files.js";
import { readScenario, type Scenario } from "../../launch/scenario/file.js";
import type { SandboxFlags } from "../../launch/scenario/sandbox.js";
import { type RunningScenario, startScenario } from "../../launch/scenario/scenario.js";
import { addSandboxFlags } from "../command-flags.js";
import { flag, numberOption } from "../flags.js";
import { print, printJson, say } from "../output.js";
import { commandContext, stopped } from "../signals.js";

interface RunFlags extends SandboxFlags {
  showLogs?: boolean;
  serveOnly?: boolean;
  cardTimeout: number;
  out: string;
  json?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command("run")
    .description("run an AgentBeats scenario")
    .argument("[scenario]", "the scenario's file", "scenario.toml")
    .option("--show-logs", "show what the agents print")
    .option("--serve-only", "start the agents, show their logs, and send no request")
    .addOption(numberOption("--card-timeout <seconds>", "the wait for an agent's card", { min: 0 }).default(60))
    .option("--out <file>", "the results file, in the platform's form", "output/results.json")
    .addOption(flag.json().conflicts("serveOnly"));
  addSandboxFlags(command).action(run);
}

async function run(path: string, flags: RunFlags): Promise<void> {
  await using context = commandContext();
  const scenario = readScenario(path);
  if (scenario.ignored.length > 0) say(`Ignoring in ${path}: ${scenario.ignored.join(", ")}.`);
  if (!flags.serveOnly) checkWritable(flags.out);
  const env = loadEnvironment();
  const running = await startScenario(scenario, {
    ...context,
    ...flags,
    env,
    settings: readGreenSettings(env),
    onLog: flags.showLogs || flags.serveOnly ? (agent, line): void => say(`[${agent}] ${line}`) : undefined,
  });
  if (flags.serveOnly) await serve(scenario, running, context.signal);
  else await assess(running, flags);
}

/** A results file that cannot be written should show before the hours are spent. */
function checkWritable(path: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    accessSync(existsSync(path) ? path : dirname(path), constants.W_OK);
  } catch (error) {
    throw writeFailure(path, error);
  }
  if (existsSync(path) && statSync(path).isDirectory())
    throw new UsageError(`--out must name a file, and ${path} is a folder.`);
}

async function serve({ green, participants }: Scenario, running: RunningScenario, user: AbortSignal): Promise<void> {
  for (const { name, endpoint } of [green, ...participants]) say(`${name}: ${publicUrl(endpoint)}`);
  say("The agents are ready. Press Ctrl-C to stop them.");
  // With no command to start, nothing else would keep this process up.
  const awake = setInterval(() => {}, 60_000);
  await stopped(running.signal);
  clearInterval(awake);
  if (!user.aborted) throw running.signal.reason;
}

async function assess(running: RunningScenario, { out, json }: RunFlags): Promise<void> {
  const { file, summary } = await running.assess();
  const isComplete = file.status === "completed";
  if (json) printJson(file);
  else if (isComplete) print(summary);
  writeExport(out, `${JSON.stringify(file, null, 2)}\n`);
  if (!isComplete) throw new GaiaError(`The assessment ended as ${file.status}. ${summary}`.trim());
  say(`Results: ${out}`);
  if (file.results.length > 0 && file.results.every(hasOnlyErrors)) {
    throw new GaiaError("Every task ended in an error. The causes are in the run folder, and --show-logs shows them.");
  }
}

function hasOnlyErrors(row: unknown): boolean {
  const tasks = evalResultSchema.safeParse(row).data?.task_results ?? [];
  return tasks.length > 0 && tasks.every(({ status }) => status === "error");
}
