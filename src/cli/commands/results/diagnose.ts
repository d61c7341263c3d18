import { createInterface } from "node:readline/promises";
import type { Command } from "commander";
import { sum } from "es-toolkit";
import { UsageError } from "../../../core/contract/errors.js";
import { isSelfHosted } from "../../../core/contract/model.js";
import { defaults } from "../../../core/contract/request.js";
import { type BilledModel, connectModel } from "../../../core/model/connect.js";
import { adoptModel } from "../../../core/model/custom-model.js";
import { loadAgentEnvironment } from "../../../core/settings/environment.js";
import type { ExecutorOptions } from "../../../core/settings/flags.js";
import { loadConfigModule } from "../../../core/settings/module.js";
import { type PurpleSettings, readPurpleSettings } from "../../../core/settings/settings.js";
import { oneLine } from "../../../core/text/terminal-text.js";
import { countText, moneyText, plural, shortId } from "../../../green/analysis/wording.js";
import { diagnoseFailures, expectedTokens, type FailedAttempt, undiagnosed } from "../../../green/diagnose/diagnose.js";
import { readNamedRun } from "../../../green/interchange/sources.js";
import { readOpinions } from "../../../green/store/opinions.js";
import type { StoredRun } from "../../../green/store/records.js";
import { provideModel } from "../../../launch/model.js";
import { flag, numberOption, type SharedFlags } from "../../flags.js";
import { print, printJson, say } from "../../output.js";
import { settingOption } from "../../run-flags.js";
import { commandContext } from "../../signals.js";
import { opinionsView } from "../../views/opinions.js";

type DiagnoseFlags = ExecutorOptions & SharedFlags<"concurrency" | "maxCost"> & { dryRun?: boolean; yes?: boolean };

export function register(program: Command): void {
  const command = program
    .command("diagnose")
    .description("have a model read each failed trace and say where it first went wrong")
    .argument("<run>", "a run folder")
    .option("--dry-run", "only say what it would cost")
    .option("--yes", "do not ask before spending money")
    .addOption(numberOption("--max-cost <dollars>", "stop once this much is spent", { min: 0 }))
    .addOption(flag.concurrency("requests"))
    .addOption(flag.json());
  for (const name of ["model", "baseUrl", "api", "reasoningEffort", "prices", "config"] as const) {
    command.addOption(settingOption(name));
  }
  command.action(diagnose);
}

async function diagnose(path: string, flags: DiagnoseFlags): Promise<void> {
  const run = readNamedRun(path);
  const failures = undiagnosed(run);
  if (failures.length === 0) say("No failed attempt is left to diagnose.");
  else {
    await using context = commandContext();
    const settings = await provideModel(readPurpleSettings(loadAgentEnvironment(), flags), context);
    await readFailures(run, failures, await connectReader(settings), { ...flags, signal: context.signal });
  }
  const opinions = [...readOpinions(run).values()];
  if (flags.json) printJson({ opinions, undiagnosed: undiagnosed(run).length });
  else if (opinions.length > 0) print(opinionsView(opinions));
}

async function connectReader(settings: PurpleSettings): Promise<BilledModel> {
  const config = await loadConfigModule(settings.config);
  const prices = settings.prices ?? config.prices;
  return config.model ? adoptModel(config.model, prices) : connectModel(settings, { prices });
}

async function readFailures(
  run: StoredRun,
  failures: FailedAttempt[],
  model: BilledModel,
  { concurrency, maxCost, dryRun, yes, signal }: DiagnoseFlags & { signal: AbortSignal },
): Promise<void> {
  const tokens = expectedTokens(run, failures, model.info.window);
  const costs = tokens.flatMap((each) => model.billing.costOf({ tokens: each }) ?? []);
  const cost = costs.length === tokens.length || isSelfHosted(model.info.server) ? sum(costs) : null;
  const size = `about ${countText(sum(tokens.map(({ prompt }) => prompt ?? 0)))} prompt tokens`;
  const money =
    cost === null ? "Its price is not known: give --prices to see the cost." : `That costs about ${moneyText(cost)}.`;
  say(`${model.info.name} is to read ${plural(failures.length, "failed attempt")}, ${size}. ${money}`);
  if (cost === null && maxCost !== undefined) throw new UsageError("--max-cost cannot be kept without --prices.");
  if (dryRun || !(yes || cost === 0 || (await isConfirmed(signal)))) return;

  let done = 0;
  const spent = await diagnoseFailures(run, failures, {
    model,
    maxCost,
    signal,
    concurrency: concurrency ?? model.info.slots ?? defaults.concurrency,
    onEnd({ task }, result) {
      const text = result instanceof Error ? `failed: ${result.message}` : result.cause;
      say(`[${++done}/${failures.length}] ${oneLine(`${shortId(task.task_id)} ${text}`, 300)}`);
    },
  });
  if (spent !== null) say(`Spent ${moneyText(spent)}.`);
  const left = undiagnosed(run).length;
  if (left === 0) return;
  say(`Not diagnosed yet: ${plural(left, "attempt")}. Run the command again to go on.`);
  process.exitCode = signal.aborted ? 130 : 3;
}

/** A script is not asked. */
async function isConfirmed(signal: AbortSignal): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return true;
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  try {
    return /^(y|yes|)$/i.test((await terminal.question("Go on? [Y/n] ", { signal })).trim());
  } finally {
    terminal.close();
  }
}
