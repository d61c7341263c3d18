import { extractAnswer } from "../../core/answers/extract.js";
import { alongside } from "../../core/attempt/context.js";
import type { AttemptContext } from "../../core/contract/attempt.js";
import { GaiaError } from "../../core/contract/errors.js";
import { Failure, kindOf, stopsRun } from "../../core/contract/failure.js";
import type { Model } from "../../core/contract/model.js";
import { endedBySchema, type Question } from "../../core/contract/solver.js";
import type { AttemptOptions, AttemptResult, Strategy, StrategyContext } from "../../core/contract/strategy.js";
import type { Tool } from "../../core/contract/tool.js";
import type { Emit } from "../../core/contract/trace.js";
import { abortable, Scope } from "../../core/process/waiting.js";
import { type Allowance, isSpent, LoopLimits, usedSoFar } from "../agent/limits.js";
import { runLoop } from "../agent/loop.js";
import type { Agent, Ending } from "../agent/session.js";
import { guarded } from "../tools/guards/guarded-tool.js";
import { type OpenWorkspace, openWorkspace } from "../tools/workspace.js";

export type AgentOn = (model?: AttemptOptions["model"]) => Promise<Agent>;

interface StrategyJob extends AttemptContext {
  question: Question;
  /** The caller's limits, within the operator's caps. */
  allowance: Allowance;
  agentOn: AgentOn;
  guardsLeaks: boolean;
}

type LoopJob = AttemptContext & { question: Question };

export function describer(agentOn: AgentOn): StrategyContext["describe"] {
  return (choice) =>
    agentOn(choice).then(({ model, tools }) => ({ model: model.info, tools: tools.map(({ name }) => name) }));
}

/** One strategy at work on one question. Whatever it leaves running is stopped when it returns. */
export class StrategyRun {
  readonly #scope: Scope;
  readonly #deadline: number;
  readonly #attempts: Promise<AttemptResult>[] = [];
  #spent = 0;
  #count = 0;
  #sharedLimits: LoopLimits | undefined;
  #sharedFolder: Promise<OpenWorkspace> | undefined;
  #isLastCallTaken = false;
  #latestReply: string | undefined;

  constructor(private readonly job: StrategyJob) {
    this.#scope = new Scope(job.signal);
    this.#deadline = job.clock.seconds + job.allowance.seconds;
  }

  async solve(strategy: Strategy): Promise<Ending> {
    const { question, agentOn, emit } = this.job;
    const { signal } = this.#scope;
    const context: StrategyContext = {
      attempt: (asked, options = {}) => this.#track(this.#attempt(asked, options)),
      describe: describer(agentOn),
      secondsLeft: () => this.#secondsLeft(),
      limitReached: () => this.#shared().reached(),
      signal,
      emit,
    };
    try {
      return endingOf(await abortable((async () => strategy(question, context))(), signal));
    } catch (error) {
      // A strategy that runs out of time or money in a later attempt keeps what an earlier one found.
      if (signal.aborted || kindOf(error) !== "timeout" || this.#latestReply === undefined) throw error;
      return { reply: this.#latestReply, endedBy: isSpent(this.#spent, this.job.allowance) ? "cost" : "deadline" };
    } finally {
      this.#scope.abort();
      await Promise.allSettled(this.#attempts);
      this.#sharedLimits?.[Symbol.dispose]();
      await this.#sharedFolder?.then(({ close }) => close()).catch(() => {});
    }
  }

  #track(attempt: Promise<AttemptResult>): Promise<AttemptResult> {
    this.#attempts.push(attempt);
    // No strategy may go on past a fault that later tasks would meet too: its answer would pass for the whole agent's.
    attempt.catch((error: unknown) => stopsRun(error) && this.#scope.abort(error));
    return attempt;
  }

  async #attempt(asked: Parameters<StrategyContext["attempt"]>[0], options: AttemptOptions): Promise<AttemptResult> {
    const { job } = this;
    const { name = `attempt ${++this.#count}`, shared, signal, onEvent } = options;
    const given = typeof asked === "string" ? { text: asked } : asked;
    if (typeof given?.text !== "string")
      throw new Failure("fatal", "A strategy's attempt() takes a string, or a question with `text`.");
    const question = { ...job.question, ...given, earlier: name ? undefined : job.question.earlier };
    const isLast = Boolean(shared && this.#shared().reached());
    if (shared ? isLast && this.#isLastCallTaken : this.#secondsLeft() <= 0 || isSpent(this.#spent, job.allowance))
      throw new Failure("timeout", "The task's limits leave no room for another attempt.");
    this.#isLastCallTaken ||= isLast;

    const cancel = (): void => scope.abort(signal?.reason);
    using scope = new Scope(this.#scope.signal).onEnd(() => signal?.removeEventListener("abort", cancel));
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    const emit: Emit = (event) => {
      if (event.type === "model") this.#spent += event.tokens.cost ?? 0;
      onEvent?.(event);
      job.emit(name ? { ...event, member: event.member ? `${name}, ${event.member}` : name } : event);
    };
    const stop = signal ? scope.signal : this.#scope.signal;
    const variant = variantOf(await abortable(job.agentOn(options.model), stop), options, job.guardsLeaks);
    const agent = question.text === job.question.text ? variant : forQuestion(variant, job.question);
    const run = (own: LoopJob): Promise<Ending> =>
      shared ? this.#runShared(agent, own, isLast) : this.#runAlone(agent, own, options);
    const own = { ...job, question, signal: stop, emit };
    const ending = await (name ? alongside(own, run) : run(own));
    return { ...ending, answer: extractAnswer(ending.reply) };
  }

  async #runAlone(agent: Agent, job: LoopJob, options: AttemptOptions): Promise<Ending> {
    const { timeout = Infinity, maxSteps = Infinity } = options;
    const { allowance } = this.job;
    const workspace = await openWorkspace(job.question.files);
    const [seconds, steps] = [Math.min(timeout, this.#secondsLeft()), Math.min(maxSteps, allowance.steps)];
    const used = usedSoFar(() => this.#spent, job.question.earlier);
    using limits = new LoopLimits({ ...allowance, seconds, steps }, job, used);
    try {
      const ending = await runLoop(agent, { ...job, workspace, limits });
      this.#latestReply = ending.reply || this.#latestReply;
      return ending;
    } finally {
      await workspace.close();
    }
  }

  async #runShared(agent: Agent, job: LoopJob, isLast: boolean): Promise<Ending> {
    const limits = this.#shared();
    this.#sharedFolder ??= openWorkspace(this.job.question.files);
    const workspace = await this.#sharedFolder;
    using work = new Scope(limits.workSignal);
    job.signal.addEventListener("abort", () => work.abort(job.signal.reason));
    const own = isLast ? agent : withoutLastCall(agent, limits, work.signal);
    return await runLoop(own, { ...job, workspace, limits });
  }

  #shared(): LoopLimits {
    const allowance = { ...this.job.allowance, seconds: this.#secondsLeft() };
    const used = usedSoFar(() => this.#spent);
    this.#sharedLimits ??= new LoopLimits(allowance, { signal: this.#scope.signal, clock: this.job.clock }, used);
    return this.#sharedLimits;
  }

  #secondsLeft(): number {
    return this.#deadline - this.job.clock.seconds;
  }
}

/** A user's strategy, written in JavaScript, may return anything. */
function endingOf(given: unknown): Ending {
  const { reply, endedBy } = typeof given === "string" ? { reply: given, endedBy: undefined } : Object(given);
  if (typeof reply === "string")
    return { reply, endedBy: endedBySchema.options.find((known) => known === endedBy) ?? "answer" };
  throw new Failure("fatal", "A strategy must return a string, or an object with a `reply`.");
}

function variantOf(agent: Agent, options: AttemptOptions, guardsLeaks: boolean): Agent {
  const { prompt = agent.prompt, tools, seed, previewFiles = true } = options;
  const { model } = agent;
  const seeded: Model = { info: model.info, reply: (asked, context) => model.reply({ ...asked, seed }, context) };
  const chosen = tools?.map((tool) => (typeof tool === "string" ? toolNamed(tool, agent) : guarded(tool, guardsLeaks)));
  return {
    ...agent,
    model: seed === undefined ? model : seeded,
    prompt: typeof prompt === "function" ? prompt(agent.prompt) : prompt,
    tools: chosen ?? agent.tools,
    preview: previewFiles ? agent.preview : undefined,
  };
}

function toolNamed(name: string, { tools }: Agent): Tool {
  const tool = tools.find((each) => each.name === name);
  if (tool) return tool;
  const known = tools.map((each) => each.name).join(", ") || "none";
  throw new Failure("fatal", `The strategy asks for the tool "${name}", and the agent has: ${known}.`);
}

/** The leak guard and memory must go by the task's own words, whatever an attempt is asked. */
function forQuestion(agent: Agent, question: Question): Agent {
  const tools = agent.tools.map(
    (tool): Tool => ({
      ...tool,
      run: (input, context) => tool.run(input, { ...context, question }),
      brief: async (context) => (await tool.brief?.({ ...context, question })) ?? null,
    }),
  );
  return { ...agent, tools };
}

/** The step and the time that shared limits keep for a last call are not this attempt's to spend. */
function withoutLastCall({ model, ...agent }: Agent, limits: LoopLimits, signal: AbortSignal): Agent {
  const reply: Model["reply"] = async (prompt, context) => {
    if (prompt.answerNow && limits.reached()) throw new GaiaError("The shared budget is spent.");
    return model.reply(prompt, { ...context, signal });
  };
  return { ...agent, model: { info: model.info, reply } };
}
