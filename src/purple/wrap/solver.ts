import { mkdir, open, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { scopeWithin } from "../../core/attempt/context.js";
import type { AttemptContext } from "../../core/contract/attempt.js";
import { Failure } from "../../core/contract/failure.js";
import type { Attempt, Question } from "../../core/contract/solver.js";
import type { Tool } from "../../core/contract/tool.js";
import { Cleanup } from "../../core/process/cleanup.js";
import type { Confinement } from "../../core/sandbox/command.js";
import { answerRedactor, redactor } from "../../core/settings/secrets.js";
import { terminalText } from "../../core/text/terminal-text.js";
import { allowanceOf, budgetFor } from "../service/caps.js";
import { maxCharsFor } from "../tools/cut.js";
import { Output } from "../tools/python/output.js";
import { openWorkspace } from "../tools/workspace.js";
import { fill, filledIn, type Placeholders, type WrappedCommand } from "./command.js";
import type { Meter, MeteredAttempt } from "./meter/meter.js";
import { Recorder } from "./meter/recorder.js";
import { REPLY_CHARS, runCommand } from "./process.js";
import { copyFolder, type TemplateFile } from "./template.js";

export interface Setup {
  command: WrappedCommand;
  confinement: Confinement;
  meter: Meter | undefined;
  /** Our tools, with the window that their results must fit. */
  offer?: { tools: Tool[]; window: number } | undefined;
  template?: string;
  placeholderFiles: TemplateFile[];
}

interface Task {
  question: Question;
  maxSteps: number;
  context: AttemptContext;
  recorder: Recorder;
  stdout: Output;
  metered: MeteredAttempt | undefined;
}

const OVERDUE = new Failure("timeout", "The command was killed at the time limit.");

export async function solve(setup: Setup, question: Question, whole: AttemptContext): Promise<Attempt> {
  const { meter, command } = setup;
  const allowance = allowanceOf(question.limits, meter?.caps ?? {});
  const scope = scopeWithin(whole, allowance.seconds, OVERDUE);
  const context = { ...whole, signal: scope.signal, budget: budgetFor(allowance, whole.budget) };
  const stop = (reason?: unknown): void => scope.abort(reason);
  try {
    const metered = await meter?.open({ allowance, context, stop, host: command.host });
    const recorder = metered?.session.recorder ?? new Recorder(context.emit, redactor(command.host));
    const stdout = new Output();
    const running = run(setup, { question, maxSteps: allowance.steps, context, recorder, stdout, metered });
    const endedBy = await (metered?.session.endingOf(running).finally(metered.close) ?? running.then(() => null));
    const reply = answerRedactor(command.host)(terminalText(stdout.text(REPLY_CHARS)));
    return { reply, endedBy, usage: recorder.usage(Boolean(setup.offer)) };
  } finally {
    stop();
  }
}

async function run(setup: Setup, { question, maxSteps, context, recorder, stdout, metered }: Task): Promise<void> {
  const { command, confinement, template, offer } = setup;
  await using cleanup = new Cleanup();
  const workspace = cleanup.add(await openWorkspace(question.files));
  const temp = await cleanup.scratchFolder("wrap");
  const placeholders: Placeholders = { ...metered?.placeholders };
  if (offer) {
    const { serveTools } = await import("./tools-server.js");
    const toolContext = { ...context, question, workspace, maxChars: maxCharsFor(offer.window) };
    placeholders.mcp_url = cleanup.add(await serveTools(offer.tools, toolContext, recorder)).url;
  }

  const [state, input] = [join(temp, "state"), join(temp, "prompt.txt")];
  await (template ? copyFolder(template, state) : mkdir(state));
  for (const { name, text, mode } of setup.placeholderFiles)
    await writeFile(join(state, name), fill(text, placeholders), { encoding: "latin1", mode });
  const files = workspace.names.map((name) => join(workspace.folder, name));
  const prompt = [...files.map((file) => `Attached file: ${file}`), question.text].join("\n\n");
  const values = { prompt, file: files[0] ?? "", state, max_steps: String(maxSteps), ...placeholders };
  const filled = filledIn(command, values);
  const direct = [...command.host.proxy.bypass, "127.0.0.1"].join();
  const env = {
    ...filled.env,
    ...metered?.variables,
    ...((metered || offer) && { NO_PROXY: direct, no_proxy: direct }),
  };
  const invocation = await confinement.enter({ ...filled, env }, { folder: workspace.folder, temp });
  await writeFile(input, command.readsStdin ? prompt : "");
  const stdin = cleanup.add(await open(input));
  const io = { stdin: stdin.fd, stdout, redact: redactor(command.host), adviceOn: confinement.adviceOn };
  await runCommand({ ...invocation, ...io, cwd: workspace.folder }, context);
}
