import { mkdir, open, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { DeadlineError, GaiaError } from "../../core/contract/errors.js";
import type { AgentProfile, Facts } from "../../core/contract/profile.js";
import type { Attempt, Question, SolveOptions, Solver } from "../../core/contract/solver.js";
import { getReaper } from "../../core/process/reaper.js";
import { makeScratchFolder, removeFolder } from "../../core/process/scratch.js";
import { Scope } from "../../core/process/waiting.js";
import { answerRedactor, redactor } from "../../core/settings/secrets.js";
import { terminalText } from "../../core/text/terminal-text.js";
import { Output } from "../tools/python/output.js";
import { openWorkspace } from "../tools/workspace.js";
import { filledIn, type WrappedCommand } from "./command.js";
import { type Job, runJob } from "./process.js";
import { copyFolder, freezeTemplate } from "./template.js";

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
  template: string | undefined;
}

const REPLY_CHARS = 200_000;
const TRACED_CHARS = 8000;
const ERROR_CHARS = 1000;

/** A command-line agent as a Solver. */
export async function wrapCommand(command: WrappedCommand, options: WrapOptions): Promise<WrappedAgent> {
  const { stateTemplate, model, concurrency } = options;
  // Started now, so that no task's clock pays for it.
  await getReaper();
  const setup: Setup = { command, template: undefined };
  const facts: Facts = { sandbox: "none", leak_guard: false, ...command.facts };
  if (model) facts.model = model;
  if (concurrency) facts.slots = concurrency;
  if (stateTemplate !== undefined) {
    setup.template = await makeScratchFolder("template");
    facts.state_template = await freezeTemplate(stateTemplate, setup.template);
  }
  return {
    solver: (question, solveOptions) => solve(setup, question, solveOptions),
    profile: { strategy: "wrap", model: null, tools: [], tools_off: {}, prompt_hash: null, facts },
    async close(): Promise<void> {
      if (setup.template) await removeFolder(setup.template);
    },
  };
}

async function solve({ command, template }: Setup, question: Question, options: SolveOptions): Promise<Attempt> {
  const { timeout = 900, maxSteps = 40 } = question.limits;
  const scope = new Scope(options.signal);
  scope.abortAfter(timeout, new DeadlineError("The command was killed at the time limit."));
  const folders: string[] = [];
  try {
    const { folder: cwd, names } = await openWorkspace(question.files);
    folders.push(cwd);
    const own = await makeScratchFolder("wrap");
    folders.push(own);

    const [state, input] = [join(own, "state"), join(own, "prompt.txt")];
    await (template ? copyFolder(template, state) : mkdir(state));
    const files = names.map((name) => join(cwd, name));
    const prompt = [...files.map((file) => `Attached file: ${file}`), question.text].join("\n\n");
    const invocation = filledIn(command, { prompt, file: files[0] ?? "", state, max_steps: String(maxSteps) });
    await writeFile(input, command.readsStdin ? prompt : "");
    const stdin = await open(input);
    const job = { ...invocation, cwd, stdin: stdin.fd, signal: scope.signal };
    return await attemptOf(job, command, options).finally(() => stdin.close());
  } finally {
    scope.end();
    await Promise.all(folders.map(removeFolder));
  }
}

/** It emits no `prompt` event: a trace with one and no tool calls would be diagnosed as an unread attachment. */
async function attemptOf(
  job: Omit<Job, "stdout" | "stderr">,
  { host }: WrappedCommand,
  { emit }: SolveOptions,
): Promise<Attempt> {
  const [stdout, stderr] = [new Output(), new Output()];
  const textOf = (output: Output): string => redactor(host)(terminalText(output.text(REPLY_CHARS)));
  const endOf = (output: Output, chars: number): string => textOf(output).trim().slice(-chars).toWellFormed();
  const trace = (name: string, output: Output): void => {
    if (output.length > 0) emit({ type: "note", kind: "info", text: `${name}:\n${endOf(output, TRACED_CHARS)}` });
  };
  try {
    const failure = await runJob({ ...job, stdout, stderr });
    if (failure === null)
      return { reply: answerRedactor(host)(terminalText(stdout.text(REPLY_CHARS))), endedBy: null, usage: null };
    const lastOutput = endOf(stderr, ERROR_CHARS) || endOf(stdout, ERROR_CHARS);
    throw new GaiaError(`The command ${failure}${lastOutput ? `: ${lastOutput}` : "."}`);
  } catch (error) {
    trace("stdout", stdout);
    throw error;
  } finally {
    trace("stderr", stderr);
  }
}
