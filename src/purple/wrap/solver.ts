import { mkdir, open, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { scopeWithin } from "../../core/attempt/context.js";
import type { AttemptContext } from "../../core/contract/attempt.js";
import { GaiaError } from "../../core/contract/errors.js";
import { Failure, stopsRun } from "../../core/contract/failure.js";
import type { Attempt, Question } from "../../core/contract/solver.js";
import type { Tool } from "../../core/contract/tool.js";
import { Cleanup } from "../../core/process/cleanup.js";
import type { Confinement } from "../../core/sandbox/command.js";
import type { Host } from "../../core/settings/host.js";
import { answerRedactor, redactor } from "../../core/settings/secrets.js";
import { terminalText } from "../../core/text/terminal-text.js";
import { allowanceOf, budgetFor } from "../service/caps.js";
import { maxCharsFor } from "../tools/cut.js";
import { Output } from "../tools/python/output.js";
import { openWorkspace } from "../tools/workspace.js";
import { filledIn, type Placeholders, type WrappedCommand } from "./command.js";
import type { Meter, MeteredAttempt } from "./meter/meter.js";
import { Recorder } from "./meter/recorder.js";
import { LimitIgnored } from "./meter/session.js";
import { type CommandRun, runCommand } from "./process.js";
import { copyFolder, type TemplateFile, writeFilled } from "./template.js";

export interface Setup {
  command: WrappedCommand;
  confinement: Confinement;
  meter: Meter | undefined;
  /** Our tools, with the window that their results must fit. */
  offer?: { tools: Tool[]; window: number } | undefined;
  template?: string;
  placeholderFiles: TemplateFile[];
}

/** One run of the command. */
interface Task {
  question: Question;
  maxSteps: number;
  context: AttemptContext;
  recorder: Recorder;
  stdout: Output;
}

const REPLY_CHARS = 200_000;
const TRACED_CHARS = 8000;
const ERROR_CHARS = 1000;
const UNMETERED_NOTE =
  "The command got no reply through the meter. If it used a model, point it at OPENAI_BASE_URL, ANTHROPIC_BASE_URL or {base_url}.";

export async function solve(setup: Setup, question: Question, whole: AttemptContext): Promise<Attempt> {
  const { meter, command } = setup;
  const allowance = allowanceOf(question.limits, meter?.caps ?? {});
  const scope = scopeWithin(
    whole,
    allowance.seconds,
    new Failure("timeout", "The command was killed at the time limit."),
  );
  const context = { ...whole, signal: scope.signal, budget: budgetFor(allowance, whole.budget) };
  try {
    const stop = (reason: unknown): void => scope.abort(reason);
    const metered = await meter?.open({ allowance, stop, context, host: command.host });
    const recorder = metered?.session.recorder ?? new Recorder(context.emit, redactor(command.host));
    const task: Task = { question, maxSteps: allowance.steps, context, recorder, stdout: new Output() };
    if (metered) return await solveMetered(setup, task, metered);
    await run(setup, task);
    return { reply: replyOf(setup, task), endedBy: null, usage: recorder.usage(Boolean(setup.offer)) };
  } finally {
    scope.abort();
  }
}

async function solveMetered(setup: Setup, task: Task, metered: MeteredAttempt): Promise<Attempt> {
  const { session } = metered;
  const failure = await run(setup, task, metered).catch((error: unknown) => error);
  await session.finish().finally(metered.close);
  const { aborted, reason } = task.context.signal;
  if (aborted && !(reason instanceof LimitIgnored) && (failure || stopsRun(reason))) throw reason;
  // An agent that crashes when it is refused a call has run out of steps or money. That is no error to be retried.
  if (failure && !session.limit) throw failure;
  const isMetered = session.recorder.usage() !== null;
  if (!isMetered) task.context.emit({ type: "note", kind: "info", text: UNMETERED_NOTE });
  const usage = session.recorder.usage(Boolean(setup.offer));
  return { reply: replyOf(setup, task), endedBy: session.limit ?? (isMetered ? "answer" : null), usage };
}

async function run(setup: Setup, task: Task, metered?: MeteredAttempt): Promise<void> {
  const { command, confinement, template, offer } = setup;
  const { question, context, recorder } = task;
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
  await writeFilled(state, setup.placeholderFiles, placeholders);
  const files = workspace.names.map((name) => join(workspace.folder, name));
  const prompt = [...files.map((file) => `Attached file: ${file}`), question.text].join("\n\n");
  const values = { prompt, file: files[0] ?? "", state, max_steps: String(task.maxSteps), ...placeholders };
  const filled = filledIn(command, values);
  const env = { ...filled.env, ...metered?.variables, ...((metered || offer) && proxyBypass(command.host)) };
  const invocation = await confinement.enter({ ...filled, env }, { folder: workspace.folder, temp });
  await writeFile(input, command.readsStdin ? prompt : "");
  const stdin = cleanup.add(await open(input));
  await runTraced({ ...invocation, cwd: workspace.folder, stdin: stdin.fd }, setup, task);
}

function proxyBypass({ proxy }: Host): Record<string, string> {
  const hosts = [...proxy.bypass, "127.0.0.1"].join();
  return { NO_PROXY: hosts, no_proxy: hosts };
}

function replyOf({ command }: Setup, { stdout }: Task): string {
  return answerRedactor(command.host)(terminalText(stdout.text(REPLY_CHARS)));
}

/** It emits no `prompt` event: a trace with one and no tool calls would be diagnosed as an unread attachment. */
async function runTraced(
  job: Omit<CommandRun, "stdout" | "stderr" | "signal">,
  { command: { host }, confinement }: Setup,
  { context: { signal, emit }, stdout }: Task,
): Promise<void> {
  const stderr = new Output();
  const textOf = (output: Output): string => redactor(host)(terminalText(output.text(REPLY_CHARS)));
  const endOf = (output: Output, chars: number): string => textOf(output).trim().slice(-chars).toWellFormed();
  const trace = (name: string, output: Output): void => {
    if (output.length > 0) emit({ type: "note", kind: "info", text: `${name}:\n${endOf(output, TRACED_CHARS)}` });
  };
  try {
    const failure = await runCommand({ ...job, stdout, stderr, signal });
    if (failure === null) return;
    const lastOutput = endOf(stderr, ERROR_CHARS) || endOf(stdout, ERROR_CHARS);
    const advice = confinement.adviceOn(`${endOf(stdout, TRACED_CHARS)}\n${endOf(stderr, TRACED_CHARS)}`);
    throw new GaiaError(`The command ${failure}${lastOutput ? `: ${lastOutput}` : "."}${advice ? `\n${advice}` : ""}`);
  } catch (error) {
    trace("stdout", stdout);
    throw error;
  } finally {
    trace("stderr", stderr);
  }
}
