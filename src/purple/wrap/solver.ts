import { mkdir, open, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { scopeWithin } from "../../core/attempt/context.js";
import type { AttemptContext } from "../../core/contract/attempt.js";
import { GaiaError } from "../../core/contract/errors.js";
import { Failure, stopsRun } from "../../core/contract/failure.js";
import type { AgentProfile, Facts } from "../../core/contract/profile.js";
import { defaults } from "../../core/contract/request.js";
import type { Attempt, Question, Solver } from "../../core/contract/solver.js";
import type { Emit } from "../../core/contract/trace.js";
import { getReaper } from "../../core/process/reaper.js";
import { makeScratchFolder, removeFolder } from "../../core/process/scratch.js";
import { answerRedactor, redactDeep, redactor } from "../../core/settings/secrets.js";
import { terminalText } from "../../core/text/terminal-text.js";
import { Output } from "../tools/python/output.js";
import { openWorkspace } from "../tools/workspace.js";
import { filledIn, type WrappedCommand, withoutKey } from "./command.js";
import type { Meter, MeteredAttempt } from "./meter/meter.js";
import { LimitIgnored } from "./meter/session.js";
import { type Job, runJob } from "./process.js";
import { copyFolder, freezeTemplate, type TemplateFile, takeMeteredFiles, writeFilled } from "./template.js";

export interface WrapOptions {
  stateTemplate?: string | undefined;
  /** What the operator says of the command's model, and of how many tasks it can take at once. */
  model?: string | undefined;
  concurrency?: number | undefined;
}

export interface WrappedAgent {
  solver: Solver;
  profile: AgentProfile;
  close(): Promise<void>;
}

interface Setup {
  command: WrappedCommand;
  meter: Meter | undefined;
  template: string | undefined;
  meteredFiles: TemplateFile[];
}

/** One run of the command. */
interface Task {
  question: Question;
  maxSteps: number;
  signal: AbortSignal;
  emit: Emit;
  stdout: Output;
}

const REPLY_CHARS = 200_000;
const TRACED_CHARS = 8000;
const ERROR_CHARS = 1000;
const UNMETERED_NOTE =
  "The command got no reply through the meter. If it used a model, point it at OPENAI_BASE_URL, ANTHROPIC_BASE_URL or {base_url}.";

/** A command-line agent as a Solver. With a meter, its calls to the model go through that. */
export async function wrapCommand(given: WrappedCommand, options: WrapOptions, meter?: Meter): Promise<WrappedAgent> {
  const { stateTemplate, model, concurrency } = options;
  // Started now, so that no task's clock pays for it.
  await getReaper();
  const command = meter?.secret ? withoutKey(given, meter.secret) : given;
  const setup: Setup = { command, meter, template: undefined, meteredFiles: [] };
  const facts: Facts = { sandbox: "none", leak_guard: false, ...command.facts, ...meter?.facts };
  if (model && !meter) facts.model = model;
  if (concurrency) facts.slots = concurrency;
  if (stateTemplate !== undefined) {
    setup.template = await makeScratchFolder("template");
    facts.state_template = await freezeTemplate(stateTemplate, setup.template);
    if (meter) setup.meteredFiles = await takeMeteredFiles(setup.template, meter.secret);
  }
  const info = meter ? { ...meter.info, slots: concurrency ?? meter.info.slots } : null;
  const profile = { strategy: "wrap", model: info, tools: [], tools_off: {}, prompt_hash: null, facts };
  return {
    solver: (question, context) => solve(setup, question, context),
    profile: redactDeep(profile, redactor(command.host)),
    async close(): Promise<void> {
      if (setup.template) await removeFolder(setup.template);
    },
  };
}

async function solve(setup: Setup, question: Question, context: AttemptContext): Promise<Attempt> {
  const { meter } = setup;
  const timeout = Math.min(question.limits.timeout ?? defaults.timeout, meter?.caps.seconds ?? Infinity);
  const maxSteps = Math.min(question.limits.maxSteps ?? defaults.maxSteps, meter?.caps.steps ?? Infinity);
  const scope = scopeWithin(context, timeout, new Failure("timeout", "The command was killed at the time limit."));
  const task: Task = { question, maxSteps, signal: scope.signal, emit: context.emit, stdout: new Output() };
  try {
    const stop = (reason: unknown): void => scope.abort(reason);
    const metered = await meter?.open({
      maxSteps,
      stop,
      context: { ...context, signal: scope.signal },
      host: setup.command.host,
    });
    if (metered) return await solveMetered(setup, task, metered);
    await run(setup, task);
    return { reply: replyOf(setup, task), endedBy: null, usage: null };
  } finally {
    scope.abort();
  }
}

async function solveMetered(setup: Setup, task: Task, metered: MeteredAttempt): Promise<Attempt> {
  const { session } = metered;
  let failure: unknown;
  try {
    await run(setup, task, metered).catch((error: unknown) => {
      failure = error;
    });
    await session.finish();
  } finally {
    await metered.close();
  }
  const { aborted, reason } = task.signal;
  if (aborted && !(reason instanceof LimitIgnored) && (failure || stopsRun(reason))) throw reason;
  // An agent that crashes when it is refused a call has run out of steps or money. That is no error to be retried.
  if (failure && !session.limit) throw failure;
  const usage = session.recorder.usage();
  if (!usage) task.emit({ type: "note", kind: "info", text: UNMETERED_NOTE });
  return { reply: replyOf(setup, task), endedBy: session.limit ?? (usage && "answer"), usage };
}

async function run({ command, template, meteredFiles }: Setup, task: Task, metered?: MeteredAttempt): Promise<void> {
  const folders: string[] = [];
  try {
    const { folder: cwd, names } = await openWorkspace(task.question.files);
    folders.push(cwd);
    const own = await makeScratchFolder("wrap");
    folders.push(own);

    const [state, input] = [join(own, "state"), join(own, "prompt.txt")];
    await (template ? copyFolder(template, state) : mkdir(state));
    if (metered) await writeFilled(state, meteredFiles, metered.placeholders);
    const files = names.map((name) => join(cwd, name));
    const prompt = [...files.map((file) => `Attached file: ${file}`), task.question.text].join("\n\n");
    const values = { prompt, file: files[0] ?? "", state, max_steps: String(task.maxSteps), ...metered?.placeholders };
    const { env, ...invocation } = filledIn(command, values);
    await writeFile(input, command.readsStdin ? prompt : "");
    const stdin = await open(input);
    const job = { ...invocation, env: { ...env, ...metered?.variables }, cwd, stdin: stdin.fd };
    await runTraced(job, command, task).finally(() => stdin.close());
  } finally {
    await Promise.all(folders.map(removeFolder));
  }
}

function replyOf({ command }: Setup, { stdout }: Task): string {
  return answerRedactor(command.host)(terminalText(stdout.text(REPLY_CHARS)));
}

/** It emits no `prompt` event: a trace with one and no tool calls would be diagnosed as an unread attachment. */
async function runTraced(
  job: Omit<Job, "stdout" | "stderr" | "signal">,
  { host }: WrappedCommand,
  { signal, emit, stdout }: Task,
): Promise<void> {
  const stderr = new Output();
  const textOf = (output: Output): string => redactor(host)(terminalText(output.text(REPLY_CHARS)));
  const endOf = (output: Output, chars: number): string => textOf(output).trim().slice(-chars).toWellFormed();
  const trace = (name: string, output: Output): void => {
    if (output.length > 0) emit({ type: "note", kind: "info", text: `${name}:\n${endOf(output, TRACED_CHARS)}` });
  };
  try {
    const failure = await runJob({ ...job, stdout, stderr, signal });
    if (failure === null) return;
    const lastOutput = endOf(stderr, ERROR_CHARS) || endOf(stdout, ERROR_CHARS);
    throw new GaiaError(`The command ${failure}${lastOutput ? `: ${lastOutput}` : "."}`);
  } catch (error) {
    trace("stdout", stdout);
    throw error;
  } finally {
    trace("stderr", stderr);
  }
}
