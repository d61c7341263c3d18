import { hasMarkedAnswer } from "../../core/answers/extract.js";
import type { AttemptContext } from "../../core/contract/attempt.js";
import { GaiaError, messageOf } from "../../core/contract/errors.js";
import { Failure, kindOf, stopsRun } from "../../core/contract/failure.js";
import { hasUnusualFields, type Model, type ModelReply, type ToolSpec } from "../../core/contract/model.js";
import type { EndedBy, Question } from "../../core/contract/solver.js";
import type { ToolContext } from "../../core/contract/tool.js";
import { findTextCalls } from "../../core/model/repair/text-calls.js";
import { maxCharsFor } from "../tools/cut.js";
import type { OpenWorkspace } from "../tools/workspace.js";
import { runCalls } from "./calls.js";
import { compact, hasOldResults, needsCompaction } from "./compaction.js";
import { History } from "./history.js";
import type { LoopLimits } from "./limits.js";
import { type Opener, openingMessages } from "./opening.js";
import * as prompts from "./prompt.js";
import { Repetition } from "./repetition.js";
import { restoreTools, type StoredStep, storedWork } from "./replay.js";
import { specsOf } from "./tool-specs.js";

export interface Agent extends Opener {
  model: Model;
}

export interface LoopContext extends AttemptContext {
  question: Question;
  workspace: OpenWorkspace;
  limits: LoopLimits;
  /** For a sub-agent: its name, and what it is told. `question` stays the attempt's, which the leak guard goes by. */
  subTask?: { member: string; task: string };
}

export interface Ending {
  reply: string;
  endedBy: EndedBy;
}

/** `isNotes`: the model was asked to write down its findings, so its text is no answer. */
type StepReply = ModelReply & { isNotes: boolean };

/** Each further try at the last call halves the prompt. */
const LAST_CALL_TRIES = 3;
/** So many replies in a row that are empty or cut off end the work. */
const MAX_USELESS_REPLIES = 3;

/** The state of one run of the loop, and the moves that the loop can make. */
export class Session {
  readonly #repetition: Repetition;
  /** No remark helps a model that is bound by a schema, and it can write no notes. */
  readonly #isTiny: boolean;
  #step = 0;
  #uselessReplies = 0;
  #wasWarned = false;
  /** The latest reply, where it was prose. It serves as the answer if nothing better comes. */
  #prose: string | undefined;
  #replayed = 0;
  #isRestored = false;

  private constructor(
    private readonly agent: Agent,
    private readonly context: LoopContext,
    private readonly specs: ToolSpec[],
    private readonly history: History,
    private readonly stored: StoredStep[],
  ) {
    this.#isTiny = agent.model.info.tool_calls === "schema";
    this.#repetition = new Repetition(agent.tools, this.#isTiny ? 1 : 2);
  }

  static async open(agent: Agent, context: LoopContext): Promise<Session> {
    const { info } = agent.model;
    const specs = specsOf(agent.tools, prompts.formFor(info));
    const work = storedWork(context.question.earlier ?? [], info.name, context.subTask?.member);
    const situation = info.tool_calls === "schema" ? undefined : prompts.situation(context.limits);
    const opening = work
      ? [{ role: "system", text: agent.prompt } as const, work.question]
      : await openingMessages(agent, context.workspace.names, toolContext(context, info.window), situation);
    return new Session(agent, context, specs, new History(opening, specs, info), work?.steps ?? []);
  }

  /** A sub-agent reports in prose. The main agent's prose counts only once it has been asked for its answer. */
  get takesProse(): boolean {
    return this.context.subTask !== undefined || this.#prose !== undefined;
  }

  get #nextStored(): StoredStep | undefined {
    return this.stored[this.#replayed];
  }

  limitReached(): EndedBy | undefined {
    if (this.#nextStored) return this.#nextStored.limit;
    const isStuck = this.#repetition.isStuck || this.#uselessReplies >= MAX_USELESS_REPLIES - Number(this.#isTiny);
    return this.context.limits.reached() ?? (isStuck ? "repetition" : undefined);
  }

  /** One step of the model, or the reason why only the last call is left. */
  async ask(): Promise<StepReply | { limit: EndedBy }> {
    const { limits } = this.context;
    const isFull = needsCompaction(this.history);
    const isNotes = this.#nextStored?.isNotes ?? (isFull && !this.#isTiny && !limits.isLow());
    if (isNotes) this.history.remark(prompts.NOTES_PROMPT);
    else if (isFull) await this.#compact();
    this.#warnOfLimits();
    if (!isNotes) this.#takeStep();
    for (let refusals = 0; ; ) {
      try {
        return { ...(await this.#call(isNotes ? "notes" : "step", limits.workSignal)), isNotes };
      } catch (error) {
        limits.signal.throwIfAborted();
        if (limits.workSignal.aborted) return { limit: "deadline" };
        if (stopsRun(error) || !(error instanceof GaiaError)) throw error;
        const kind = kindOf(error);
        this.#note(isTooLong(error) ? "compaction" : "retry", error.message);
        if (kind === "generation" && ++this.#uselessReplies < MAX_USELESS_REPLIES) {
          this.history.remark(prompts.MALFORMED_CALL_PROMPT);
          continue;
        }
        // Overflows are worded in endless ways, so one refusal of a long history is taken for one.
        const { status, window } = error instanceof Failure ? error.detail : {};
        const mayBeTooLong = kind === "refused" && status && refusals++ === 0 && hasOldResults(this.history);
        if (!(isTooLong(error) || mayBeTooLong)) return { limit: "fault" };
        if (kind !== "oversize") this.history.shrinkWindow(window);
        if (!(await this.#compact())) return { limit: "context" };
      }
    }
  }

  async runCalls(reply: StepReply): Promise<void> {
    this.#prose = undefined;
    this.#uselessReplies = 0;
    this.history.addReply(reply, this.#step, reply.isNotes && reply.text !== "");
    const context = toolContext(this.context, this.history.window);
    const step = this.#isRestored ? undefined : this.stored[this.#replayed - 1];
    const lost = this.#nextStored ? undefined : await this.#restore();
    const results = await runCalls(reply.calls, this.agent.tools, this.#step, context, step?.results);
    this.history.addResults(results);
    if (lost) this.history.remark(lost);
    if (this.#repetition.see(reply.calls, results) && !this.#repetition.isStuck)
      this.history.remark(prompts.REPEATED_CALL_PROMPT);
    if (reply.isNotes) await this.#compact();
  }

  async keepNotes(reply: ModelReply): Promise<void> {
    if (reply.text) this.history.addReply(reply, this.#step, true);
    this.history.remark(prompts.AFTER_NOTES_PROMPT);
    await this.#compact();
  }

  /** After a reply that is empty, or that was cut off, whose last words may be half an answer. */
  askAgain(reply: ModelReply): void {
    this.#uselessReplies++;
    // Some endpoints refuse to be sent an empty reply.
    if (reply.text) this.history.addReply(reply, this.#step);
    this.history.remark(reply.cut ? prompts.CUT_REPLY_PROMPT : prompts.NUDGE_PROMPT);
  }

  /** After prose, which may be an answer in a sentence or only say what the model means to do next. */
  askForAnswer(reply: ModelReply): void {
    this.#prose = reply.text;
    this.#uselessReplies = 0;
    this.history.addReply(reply, this.#step);
    this.history.remark(prompts.NUDGE_PROMPT);
  }

  /** Asks for the best answer so far. */
  async lastCall(endedBy: EndedBy): Promise<Ending> {
    const { limits } = this.context;
    this.#note("last_call", endedBy);
    let failure: unknown;
    for (let tries = 0; tries < LAST_CALL_TRIES && !limits.signal.aborted; tries++) {
      // What was too long, or made the endpoint fail, or made the model go on calling, is likely in the history.
      if (tries > 0 || endedBy === "context" || endedBy === "fault") this.history.collapse();
      this.history.remark(prompts.lastCallPrompt(endedBy, this.context.subTask !== undefined));
      this.#takeStep();
      try {
        const reply = this.#answerIn(await this.#call(tries > 0 ? "toolless" : "answer", limits.signal));
        if (reply || tries > 0) return { reply: reply || (this.#prose ?? ""), endedBy };
      } catch (error) {
        failure = error;
        if (!isTooLong(error)) break;
        this.#note("compaction", messageOf(error));
      }
    }
    if (this.#prose && !stopsRun(failure)) return { reply: this.#prose, endedBy };
    throw failure ?? limits.signal.reason;
  }

  /** A call is no answer, in whatever form it comes. Of a reply that was cut off, only a closed tag is. */
  #answerIn({ text, calls, cut }: ModelReply): string {
    if (cut) return /<answer>(?:(?!<answer>).)*<\/answer>(?!.*<answer>)/is.exec(text)?.[0] ?? "";
    const names = this.specs.map(({ name }) => name);
    const written = findTextCalls(text, names);
    const prose = written?.prose ?? text;
    return (calls.length === 0 && !written) || hasMarkedAnswer(prose) ? prose : "";
  }

  async #call(kind: "step" | "notes" | "answer" | "toolless", signal: AbortSignal): Promise<ModelReply> {
    const { limits, emit, clock } = this.context;
    const { model } = this.agent;
    const stored = this.#nextStored;
    if (stored) {
      this.#replayed++;
      return stored.reply;
    }
    const lost = await this.#restore();
    if (lost) this.history.remark(lost);
    const started = clock.seconds;
    const { messages } = this.history;
    const tools = kind === "toolless" ? [] : this.specs;
    const seed = seedFor(model, this.context.question);
    const prompt = { messages, tools, answerNow: kind !== "step", isForNotes: kind === "notes", seed };
    const reply = await model.reply(prompt, { ...this.context, signal });
    const seconds = clock.seconds - started;
    limits.timeCall(seconds);
    const { text, calls, tokens } = reply;
    const purpose = kind === "notes" && calls.length === 0 ? "summary" : undefined;
    // Notes cost no step, unless the model went on working instead.
    if (kind === "notes" && !purpose) this.#step = limits.takeStep();
    const { raw: came, repaired = false } = reply.message;
    const raw = came && hasUnusualFields(reply.message) ? { ...came, model: model.info.name, repaired } : undefined;
    const thinking = reply.thinking || undefined;
    emit({ type: "model", step: this.#step, seconds, text, thinking, calls, tokens, purpose, raw });
    if (reply.cut === "length") this.#note("token_limit", "The reply was cut off at the token limit.");
    return reply;
  }

  #takeStep(): void {
    this.#step = this.context.limits.takeStep(this.#nextStored?.number);
  }

  /** Once, between the stored steps and the first new work. Gives what the model must be told. */
  async #restore(): Promise<string | undefined> {
    if (this.#isRestored || this.stored.length === 0) return undefined;
    this.#isRestored = true;
    const lost = await restoreTools(this.stored, this.agent.tools, toolContext(this.context, this.history.window));
    const text = [`The attempt goes on after step ${this.stored.at(-1)?.number}.`, ...lost].join(" ");
    this.#note("info", text);
    return lost.length > 0 ? `[The run was stopped here, and now goes on. ${lost.join(" ")}]` : undefined;
  }

  async #compact(): Promise<boolean> {
    const done = await compact(this.history, this.context.workspace.folder);
    if (done) this.#note("compaction", done);
    return done !== undefined;
  }

  #warnOfLimits(): void {
    const { limits } = this.context;
    if (this.#isTiny || this.#wasWarned || this.#nextStored || this.#step === 0 || !limits.isLow()) return;
    this.#wasWarned = true;
    this.history.remark(prompts.littleLeftPrompt(limits));
  }

  #note(kind: "compaction" | "retry" | "last_call" | "token_limit" | "info", text: string): void {
    if (!this.#nextStored) this.context.emit({ type: "note", kind, text });
  }
}

/** With one seed for all, a run's repeats would be copies of each other. */
function seedFor({ info: { sampling } }: Model, { repeat }: Question): number | undefined {
  return repeat && typeof sampling.seed === "number" ? sampling.seed + repeat : undefined;
}

function isTooLong(error: unknown): boolean {
  return kindOf(error) === "overflow" || kindOf(error) === "oversize";
}

function toolContext(context: LoopContext, window: number): ToolContext & LoopContext {
  return { ...context, maxChars: maxCharsFor(window), signal: context.limits.workSignal };
}
