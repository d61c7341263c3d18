import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import type { Command } from "commander";
import { lookup } from "mime-types";
import { extractAnswer } from "../../core/answers/extract.js";
import { withAttempt } from "../../core/attempt/context.js";
import { messageOf, UsageError } from "../../core/contract/errors.js";
import type { Attachment } from "../../core/contract/solver.js";
import type { TraceEvent } from "../../core/contract/trace.js";
import { loadAgentEnvironment, overlay } from "../../core/settings/environment.js";
import type { ExecutorOptions } from "../../core/settings/flags.js";
import { readPurpleSettings } from "../../core/settings/settings.js";
import { oneLine } from "../../core/text/terminal-text.js";
import { noteWording } from "../../green/analysis/trace-wording.js";
import { modelToStart, provideModel, SMALL_MODEL_NOTICE } from "../../launch/model.js";
import { createExecutor } from "../../purple/service/executor.js";
import { readExecutorConfig } from "../../purple/service/executor-config.js";
import { flag, repeated, type SharedFlags } from "../flags.js";
import { print, printJson, say } from "../output.js";
import { addExecutorFlags, addLimitFlags } from "../run-flags.js";
import { commandContext } from "../signals.js";

type AskFlags = ExecutorOptions & SharedFlags<"timeout" | "maxSteps"> & { file?: string[] };

const MAX_FILE_MB = 512;

export function register(program: Command): void {
  const command = program
    .command("ask")
    .description("put one question to the executor")
    .argument("<question...>")
    .option("--file <path>", "attach a file; may be repeated", repeated)
    .addOption(flag.json());
  addExecutorFlags(addLimitFlags(command)).action(run);
}

async function run(words: string[], flags: AskFlags): Promise<void> {
  const text = words.join(" ");
  if (!text.trim()) throw new UsageError("The question is empty.");
  const files = await Promise.all((flags.file ?? []).map(attach));
  // One person's questions share one memory, and are no benchmark: a page that quotes one is worth reading.
  const personal = { GAIA_SHARED_MEMORY: "1", GAIA_LEAK_GUARD: "off" };
  const given = readPurpleSettings(overlay(personal, loadAgentEnvironment()), flags);
  const executorConfig = await readExecutorConfig(given);
  await using context = commandContext();
  const { signal, cleanup } = context;
  try {
    const settings = await provideModel(given, context, true);
    const { solver } = cleanup.add(await createExecutor({ ...executorConfig, settings }));
    const limits = { timeout: flags.timeout, maxSteps: flags.maxSteps };
    const { reply, endedBy, usage } = await withAttempt({ signal, emit: showStep }, (attempt) =>
      solver({ text, files, limits }, attempt),
    );
    if ((await modelToStart(given, true)) === "builtin") say(SMALL_MODEL_NOTICE);
    if (flags.json) printJson({ answer: extractAnswer(reply), ended_by: endedBy, usage });
    else print(extractAnswer(reply));
  } catch (error) {
    if (!signal.aborted) throw error;
    process.exitCode = 130;
  }
}

async function attach(path: string): Promise<Attachment> {
  try {
    if ((await stat(path)).size > MAX_FILE_MB * 1e6) throw new Error(`it is over the limit of ${MAX_FILE_MB} MB.`);
    return { name: basename(path), mediaType: lookup(path) || "application/octet-stream", bytes: await readFile(path) };
  } catch (error) {
    throw new UsageError(`Cannot attach ${path}: ${messageOf(error)}`);
  }
}

function showStep(event: TraceEvent): void {
  const who = event.member ? `${event.member} ` : "";
  if (event.type === "model") {
    for (const call of event.calls) say(`${who}${event.step}. ${oneLine(`${call.name} ${call.arguments}`, 160)}`);
  } else if (event.type === "tool") say(`   ${oneLine(event.output, 160)}`);
  else if (event.type === "note" && !event.kind.startsWith("cache")) {
    const { title, text } = noteWording(event);
    say(`${who}(${title}: ${oneLine(text, 160)})`);
  }
}
