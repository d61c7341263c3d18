import { randomUUID } from "node:crypto";
import { mkdir, open, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { DeadlineError, GaiaError } from "../../core/contract/errors.js";
import type { AgentProfile, Facts } from "../../core/contract/profile.js";
import type { Attempt, Question, SolveOptions, Solver } from "../../core/contract/solver.js";
import { makeScratchFolder, removeFolder } from "../../core/process/scratch.js";
import { Scope } from "../../core/process/waiting.js";
import { childEnvironment } from "../../core/settings/host.js";
import { redactor } from "../../core/settings/secrets.js";
import { terminalText } from "../../core/text/terminal-text.js";
import { Output } from "../tools/python/output.js";
import { openWorkspace } from "../tools/workspace.js";
import { filledIn, type WrappedCommand } from "./command.js";
import { type Job, runJob } from "./process.js";
import { type Reaper, startReaper } from "./reaper.js";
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
  reaper: Reaper;
  template: string | undefined;
}

const REPLY_CHARS = 200_000;
const TRACED_CHARS = 8000;
const ERROR_CHARS = 1000;

/** A command-line agent as a Solver. */
export async function wrapCommand(command: WrappedCommand, options: WrapOptions): Promise<WrappedAgent> {
  const { stateTemplate, model, concurrency } = options;
  const reaper = await startReaper(childEnvironment(command.host));
  const setup: Setup = { command, reaper, template: undefined };
  const facts: Facts = { sandbox: "none", leak_guard: false, ...command.facts };
  if (model) facts.model = model;
  if (concurrency) facts.slots = concurrency;
  try {
    if (stateTemplate !== undefined) {
      const folder = await makeScratchFolder("template");
      reaper.watch({ mark: randomUUID(), folders: [folder] });
      setup.template = join(folder, "state");
      facts.state_template = await freezeTemplate(stateTemplate, setup.template);
    }
  } catch (error) {
    await reaper.close();
    throw error;
  }
  return {
    solver: (question, solveOptions) => solve(setup, question, solveOptions),
    profile: { strategy: "wrap", model: null, tools: [], tools_off: {}, prompt_hash: null, facts },
    close: reaper.close,
  };
}

async function solve(
  { command, reaper, template }: Setup,
  question: Question,
  options: SolveOptions,
): Promise<Attempt> {
  const { timeout = 900, maxSteps = 40 } = question.limits;
  const scope = new Scope(options.signal);
  scope.abortAfter(timeout, new DeadlineError("The command was killed at the time limit."));
  const [mark, folders] = [randomUUID(), [] as string[]];
  try {
    const { folder: cwd, names } = await openWorkspace(question.files);
    folders.push(cwd);
    const own = await makeScratchFolder("wrap");
    folders.push(own);
    reaper.watch({ mark, folders });

    const [state, input] = [join(own, "state"), join(own, "prompt.txt")];
    await (template ? copyFolder(template, state) : mkdir(state));
    const files = names.map((name) => join(cwd, name));
    const prompt = [...files.map((file) => `Attached file: ${file}`), question.text].join("\n\n");
    const invocation = filledIn(command, { prompt, file: files[0] ?? "", state, max_steps: String(maxSteps) });
    await writeFile(input, command.readsStdin ? prompt : "");
    const stdin = await open(input);
    const onSpawn = (leader: number | undefined): void => reaper.watch({ mark, leader, folders });
    const job = { ...invocation, cwd, mark, stdin: stdin.fd, signal: scope.signal, onSpawn };
    return await attemptOf(job, command, options).finally(() => stdin.close());
  } finally {
    scope.end();
    reaper.watch({ mark, folders });
    await Promise.allSettled(folders.map(removeFolder));
    reaper.forget(mark);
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
    if (failure === null) return { reply: textOf(stdout), endedBy: null, usage: null };
    const lastWords = endOf(stderr, ERROR_CHARS) || endOf(stdout, ERROR_CHARS);
    throw new GaiaError(`The command ${failure}${lastWords ? `: ${lastWords}` : "."}`);
  } catch (error) {
    trace("stdout", stdout);
    throw error;
  } finally {
    trace("stderr", stderr);
  }
}
