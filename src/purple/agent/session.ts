import { hasMarkedAnswer } from "../../core/answers/marked.js";
import { FatalError, GaiaError, messageOf } from "../../core/contract/errors.js";
import type { EndedBy, Question } from "../../core/contract/solver.js";
import type { ToolContext } from "../../core/contract/tool.js";
import type { Emit } from "../../core/contract/trace.js";
import { ContextOverflow, type Model, type ModelReply } from "../../core/model/model.js";
import type { OpenWorkspace } from "../tools/workspace.js";
import type { Budget } from "./budget.js";
import { runCalls, specOf } from "./calls.js";
import { History, maxCharsFor } from "./history.js";
import type { Ending } from "./loop.js";
import { type Opener, openingMessages } from "./opening.js";
import { emptyReplyPrompt, lastCallPrompt, repeatedCallPrompt } from "./prompt.js";
import { Repetition } from "./repetition.js";

export interface Agent extends Opener {
  model: Model;
}

export interface Assignment {
  question: Question;
  workspace: OpenWorkspace;
  budget: Budget;
  emit: Emit;
}

/** Each further try at the last call halves the prompt. */
const LAST_CALL_TRIES = 3;

/** The state of one run of the loop, and the moves that the loop can make. */
export class Session {
  readonly #repetition: Repetition;
  #step = 0;

  private constructor(
    private readonly agent: Agent,
    private readonly assignment: Assignment,
    private readonly history: History,
  ) {
    // A model that is bound by a schema is a small one, and no warning gets it out of a rut.
    this.#repetition = new Repetition(agent.tools, agent.model.info.tool_calls === "schema" ? 1 : 2);
  }

  static async open(agent: Agent, assignment: Assignment): Promise<Session> {
    const { window } = agent.model.info;
    const opening = await openingMessages(
      agent,
      assignment.workspace.names,
      toolContext(assignment, maxCharsFor(window)),
    );
    return new Session(agent, assignment, new History(opening, window));
  }

  limitReached(): EndedBy | undefined {
    return this.assignment.budget.reached() ?? (this.#repetition.isStuck ? "repetition" : undefined);
  }

  /** One step of the model, or the reason why only the last call is left. */
  async ask(): Promise<ModelReply | { limit: EndedBy }> {
    const { budget } = this.assignment;
    this.#step = budget.takeStep();
    const blanked = this.history.isFull ? this.history.blankOldResults() : 0;
    if (blanked > 0) this.#note("compaction", `Blanked ${blanked} old results.`);
    for (;;) {
      try {
        return await this.#call(false, budget.workSignal);
      } catch (error) {
        budget.signal.throwIfAborted();
        if (budget.workSignal.aborted) return { limit: "deadline" };
        if (error instanceof FatalError || !(error instanceof GaiaError)) throw error;
        this.#note(error instanceof ContextOverflow ? "compaction" : "retry", error.message);
        if (!(error instanceof ContextOverflow)) return { limit: "fault" };
        if (!this.history.makeRoom(error.window)) return { limit: "context" };
      }
    }
  }

  async runCalls(reply: ModelReply): Promise<void> {
    this.history.addReply(reply);
    const results = await runCalls(
      reply.calls,
      this.agent.tools,
      this.#step,
      toolContext(this.assignment, this.history.maxChars),
    );
    this.history.addResults(results);
    if (this.#repetition.see(reply.calls, results) && !this.#repetition.isStuck)
      this.history.remark(repeatedCallPrompt);
  }

  /** After an empty reply, which stays out of history because some endpoints refuse to be sent one. */
  nudge(): void {
    this.#repetition.see([], []);
    this.history.remark(emptyReplyPrompt);
  }

  /** Asks for the best answer so far. `said` is a reply that came without one, and serves if nothing better comes. */
  async lastCall(endedBy: EndedBy, said?: ModelReply): Promise<Ending> {
    const { budget } = this.assignment;
    if (said) this.history.addReply(said);
    this.#note("last_call", endedBy);
    let failure: unknown;
    for (let tries = 0; tries < LAST_CALL_TRIES && !budget.signal.aborted; tries++) {
      // What was too long, or made the endpoint fail, or made the model go on calling, is likely in the history.
      if (tries > 0 || endedBy === "context" || endedBy === "fault") this.history.collapse();
      this.history.remark(lastCallPrompt(endedBy));
      this.#step = budget.takeStep();
      try {
        const { text, calls } = await this.#call(true, budget.signal, tries > 0);
        if (text && (calls.length === 0 || hasMarkedAnswer(text))) return { reply: text, endedBy };
        if (tries > 0) return { reply: text || (said?.text ?? ""), endedBy };
      } catch (error) {
        failure = error;
        if (!(error instanceof ContextOverflow)) break;
        this.#note("compaction", messageOf(error));
      }
    }
    if (said) return { reply: said.text, endedBy };
    throw failure ?? budget.signal.reason;
  }

  async #call(answerNow: boolean, signal: AbortSignal, withoutTools = false): Promise<ModelReply> {
    const { budget, emit } = this.assignment;
    const started = performance.now();
    const tools = withoutTools ? [] : this.agent.tools.map(specOf);
    const reply = await this.agent.model.reply({
      messages: [...this.history.messages],
      tools,
      answerNow,
      signal,
      emit,
    });
    const seconds = (performance.now() - started) / 1000;
    budget.spend(seconds, reply.tokens.cost);
    const { text, thinking, calls, tokens } = reply;
    emit({ type: "model", step: this.#step, seconds, text, thinking: thinking || undefined, calls, tokens });
    return reply;
  }

  #note(kind: "compaction" | "retry" | "last_call", text: string): void {
    this.assignment.emit({ type: "note", kind, text });
  }
}

function toolContext({ question, workspace, budget, emit }: Assignment, maxChars: number): ToolContext {
  return { question, workspace, maxChars, signal: budget.workSignal, emit };
}
