import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import type { Question } from "../../../core/contract/solver.js";
import type { AttemptOptions, StrategyContext } from "../../../core/contract/strategy.js";
import type { Emit, TraceEvent } from "../../../core/contract/trace.js";
import { Cleanup } from "../../../core/process/cleanup.js";
import { clipped } from "../../../core/text/shorten.js";
import { maxCharsFor } from "../../tools/cut.js";
import { mcpTools } from "../../tools/mcp/tools.js";
import { evidenceIn } from "../common.js";
import { Board } from "./board.js";
import { directoryOf, FINDER, type Member, PLANNER, type Roster } from "./roster.js";
import { TurnScheduler } from "./scheduler.js";
import { connectToThreads } from "./thread-server.js";

interface Report {
  answer: string;
  /** The whole reply, without its tags. */
  text: string;
}

export interface Phase {
  /** Words that end the prompt of the named members. */
  cues?: Record<string, string>;
  /** What is posted for the named members, in place of their reports. */
  posts?: Record<string, string>;
  /** Workers do not see the threads. A small model copies whatever answer it finds there. */
  apart?: boolean;
  /** Who is mentioned in a member's report, beside those whom it names. */
  audience?(member: Member, report: string): string[];
}

export class Team {
  readonly board: Board;
  /** The latest finding of each worker who took part. */
  readonly findings = new Map<string, string>();
  readonly #scheduler: TurnScheduler;
  /** Those whom the phase itself starts, without a mention. */
  readonly #called = new Set<string>();
  readonly #said = new Map<string, string>();
  #phase: Phase = {};
  #answers = new Map<string, string>();

  constructor(
    readonly roster: Roster,
    readonly question: Question,
    readonly context: StrategyContext,
  ) {
    const names = roster.members.map(({ name }) => name);
    this.board = new Board(names, context.emit);
    const turns = { due: (quiet: boolean) => this.#due(quiet), takeTurn: (name: string) => this.#takeTurn(name) };
    this.#scheduler = new TurnScheduler(turns, this.#member(FINDER).model.slots ?? Infinity);
  }

  /** Lets all who are called or mentioned speak until it is quiet. Gives the last answer of each who spoke. */
  async runPhase(phase: Phase, called: string[] = []): Promise<Map<string, string>> {
    this.#phase = phase;
    this.#answers = new Map();
    for (const name of called) this.#called.add(name);
    await this.#scheduler.settle();
    for (const { name, isWorker } of this.roster.members) {
      const answer = this.#answers.get(name);
      if (answer && isWorker) this.findings.set(name, answer);
    }
    return this.#answers;
  }

  /** On the wanted thread if all concerned are still on it, else on the whole team's. */
  post(from: string, text: string, mentions: string[], wanted?: string): void {
    const fits = wanted !== undefined && this.board.openTo([from, ...mentions]).includes(wanted);
    this.board.send(from, fits ? wanted : this.commonThread(), text, mentions);
  }

  commonThread(): string {
    return this.board.openTo(this.board.members)[0] ?? this.board.create(PLANNER, "main", this.board.members);
  }

  lastReports(members: string[]): string[] {
    return [...this.#said].flatMap(([name, text]) =>
      members.includes(name) ? [`${name}: ${clipped(text, 500)}`] : [],
    );
  }

  /** The answer finder's turn outside the scheduler, which may spend what the budget keeps for the last call. */
  finalTurn(cue: string): Promise<Report> {
    const finder = this.#member(FINDER);
    return this.#attempt(finder, this.#briefing(finder, cue), {});
  }

  #due(quiet: boolean): string[] {
    if (this.context.limitReached()) return [];
    // The planner reviews all reports in one turn, not each in a turn of its own.
    const ready = this.board.members.filter((name) => quiet || name !== PLANNER);
    return ready.filter((name) => this.#called.has(name) || this.board.mentioning(name).length > 0);
  }

  async #takeTurn(name: string): Promise<void> {
    const member = this.#member(name);
    const requests = this.board.mentioning(name);
    this.#called.delete(name);
    const briefing = this.#briefing(member, this.#phase.cues?.[name]);
    const events: TraceEvent[] = [];
    const report = await this.#work(member, briefing, (event) => events.push(event)).catch((error: unknown) => {
      const text = `No result: ${messageOf(error)}`;
      if (!this.#isOver()) this.context.emit({ type: "note", kind: "info", member: name, text });
      return { answer: "", text: "" };
    });
    if (report.answer) this.#answers.set(name, report.answer);
    if (report.text) this.#said.set(name, report.text);
    if (this.#isOver()) return;

    // A report to an asker whose turn is over would wake it, and the two would thank each other for ever.
    const askers = requests.map(({ from }) => from).filter((from) => this.#scheduler.isInTurn(from));
    const named = this.board.members.filter((other) => new RegExp(`(?<!\\w)@${other}\\b`, "i").test(report.text));
    const mentions = [...named, ...askers, ...(this.#phase.audience?.(member, report.text) ?? [])];
    const maxChars = maxCharsFor(member.model.window);
    const evidence = evidenceIn(events, Math.min(maxChars / 3, 2400), member.tools);
    const content = clipped(report.text || "I have no result.", maxChars / 2) + (evidence && `\nEvidence: ${evidence}`);
    this.post(name, this.#phase.posts?.[name] ?? content, mentions, requests.at(-1)?.thread);
  }

  async #work(member: Member, briefing: string, onEvent: Emit): Promise<Report> {
    await using cleanup = new Cleanup();
    const threads = { board: this.board, scheduler: this.#scheduler, directory: directoryOf(this.roster.members) };
    const served = await mcpTools(cleanup.add(await connectToThreads(member.name, threads)));
    // Members quote the question to each other.
    const offered = served.filter((tool) => member.talks(tool.name)).map((tool) => ({ ...tool, skipsLeakGuard: true }));
    // An attempt that began now would take the last call, which is the answer finder's.
    if (this.context.limitReached()) throw new GaiaError("The team's budget is spent.");
    return await this.#attempt(member, briefing, { tools: [...member.tools, ...offered], onEvent });
  }

  /** A member starts afresh each time: all that it remembers is on the threads. */
  async #attempt({ name, tools, options }: Member, briefing: string, more: AttemptOptions): Promise<Report> {
    const { reply, answer } = await this.context.attempt(briefing, { name, tools, shared: true, ...options, ...more });
    return { answer, text: reply.replace(/<\/?answer>/gi, "").trim() };
  }

  #isOver(): boolean {
    return this.context.signal.aborted || this.context.secondsLeft() <= 0;
  }

  #briefing({ name, model, talks, isWorker }: Member, cue: string | undefined): string {
    const lines = [this.board.read(name, maxCharsFor(model.window) * 2)];
    if (talks("send_message")) lines.push(`Open: ${this.board.openTo([name]).join(", ")}`);
    const isApart = isWorker && this.#phase.apart && !talks("send_message");
    const threads = isApart ? "" : lines.filter(Boolean).join("\n");
    const { text } = this.question;
    return [threads ? `Your team's threads:\n${threads}\n\nQuestion: ${text}` : text, cue].filter(Boolean).join("\n\n");
  }

  #member(name: string): Member {
    const member = this.roster.members.find((each) => each.name === name);
    if (!member) throw new Error(`${name} is not in the team.`);
    return member;
  }
}
