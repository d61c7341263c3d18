import type { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import type { Question } from "../../../core/contract/solver.js";
import type { AttemptOptions, StrategyContext } from "../../../core/contract/strategy.js";
import { maxCharsFor } from "../../tools/cut.js";
import { mcpTools } from "../../tools/mcp/tools.js";
import { clip, openMemberLog } from "../member.js";
import { Board } from "./board.js";
import { directoryOf, FINDER, type Member, PLANNER, type Roster } from "./roster.js";
import { TurnScheduler } from "./scheduler.js";
import { connectToThreads } from "./thread-server.js";

interface Report {
  answer: string;
  /** The whole reply, without its tags. */
  text: string;
}

/** One phase of a round. */
export interface Phase {
  /** Words that end the prompt of the named members. */
  cues?: Record<string, string>;
  /** What is posted for the named members, in place of their reports. */
  posts?: Record<string, string>;
  /** Workers do not see the threads. A small model copies whatever answer it finds there. */
  apart?: boolean;
  /** Who is mentioned in a member's report, beside those whom it names. */
  audience?(member: Member, report: Report | undefined): string[];
}

/** The team at work on one question: its threads, its connections to them, and its members' turns. */
export class Team {
  readonly #board: Board;
  readonly #scheduler: TurnScheduler;
  readonly #clients = new Map<string, Promise<Client>>();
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
    this.#board = new Board(names, context.emit);
    const turns = { due: (quiet: boolean) => this.#due(quiet), takeTurn: (name: string) => this.#takeTurn(name) };
    this.#scheduler = new TurnScheduler(turns, this.#member(FINDER).model.slots ?? Infinity);
  }

  /** Lets all who are called or mentioned speak until it is quiet. Gives the last answer of each who spoke. */
  async runPhase(phase: Phase, called: string[] = []): Promise<Map<string, string>> {
    this.#phase = phase;
    this.#answers = new Map();
    for (const name of called) this.#called.add(name);
    await this.#scheduler.settle();
    return this.#answers;
  }

  /** On the wanted thread if all concerned are still on it, else on the whole team's. */
  async post(from: string, content: string, mentions: string[], wanted?: string): Promise<void> {
    const fits = wanted !== undefined && this.#board.openTo([from, ...mentions]).includes(wanted);
    await this.#call(from, "send_message", { thread: fits ? wanted : await this.commonThread(), content, mentions });
  }

  /** The whole team's thread. The planner opens one if none is open. */
  async commonThread(): Promise<string> {
    const participants = this.#board.members;
    return this.#board.openTo(participants)[0] ?? this.#call(PLANNER, "create_thread", { name: "main", participants });
  }

  async closeCommonThread(summary: string): Promise<void> {
    await this.#call(PLANNER, "close_thread", { thread: await this.commonThread(), summary });
  }

  /** What each of these members said last, in short. */
  lastReports(members: string[]): string[] {
    return [...this.#said].flatMap(([name, text]) => (members.includes(name) ? [`${name}: ${clip(text, 500)}`] : []));
  }

  /** The answer finder's turn outside the scheduler, which may spend what the budget keeps for the last call. */
  finalTurn(cue: string): Promise<Report> {
    const finder = this.#member(FINDER);
    return this.#attempt(finder, this.#briefing(finder, cue), {});
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#clients.values()].map(async (client) => (await client).close()));
  }

  #due(quiet: boolean): string[] {
    if (this.context.limitReached()) return [];
    // The planner reviews all reports in one turn, not each in a turn of its own.
    const ready = this.#board.members.filter((name) => quiet || name !== PLANNER);
    return ready.filter((name) => this.#called.has(name) || this.#board.mentioning(name).length > 0);
  }

  async #takeTurn(name: string): Promise<void> {
    const member = this.#member(name);
    const requests = this.#board.mentioning(name);
    this.#called.delete(name);
    const briefing = this.#briefing(member, this.#phase.cues?.[name]);
    const log = openMemberLog((tool) => member.tools.includes(tool));
    const fail = (error: unknown): undefined => this.#fail(name, error);
    const report = await this.#work(member, briefing, log.onEvent).catch(fail);
    if (report?.answer) this.#answers.set(name, report.answer);
    if (report?.text) this.#said.set(name, report.text);
    if (this.#isOver()) return;

    // A report to an asker whose turn is over would wake it, and the two would thank each other for ever.
    const askers = requests.map(({ from }) => from).filter((from) => this.#scheduler.isInTurn(from));
    const named = this.#board.members.filter((other) =>
      new RegExp(`(?<!\\w)@${other}\\b`, "i").test(report?.text ?? ""),
    );
    const mentions = [...named, ...askers, ...(this.#phase.audience?.(member, report) ?? [])];
    const maxChars = maxCharsFor(member.model.window);
    const evidence = log.evidence(Math.min(maxChars / 3, 2400));
    const content = clip(report?.text || "I have no result.", maxChars / 2) + (evidence && `\nEvidence: ${evidence}`);
    await this.post(name, this.#phase.posts?.[name] ?? content, mentions, requests.at(-1)?.thread).catch(fail);
  }

  async #work(member: Member, briefing: string, onEvent: AttemptOptions["onEvent"]): Promise<Report> {
    const offered = (await mcpTools(await this.#client(member.name))).filter((tool) => member.talks(tool.name));
    // Members quote the question to each other.
    const threadTools = offered.map((tool) => ({ ...tool, skipsLeakGuard: true }));
    // An attempt that began now would take the last call, which is the answer finder's.
    if (this.context.limitReached()) throw new GaiaError("The team's budget is spent.");
    return this.#attempt(member, briefing, { tools: [...member.tools, ...threadTools], onEvent });
  }

  /** A member starts afresh each time: all that it remembers is on the threads. */
  async #attempt({ name, tools, options }: Member, briefing: string, more: AttemptOptions): Promise<Report> {
    const { reply, answer } = await this.context.attempt(briefing, { name, tools, shared: true, ...options, ...more });
    return { answer, text: reply.replace(/<\/?answer>/gi, "").trim() };
  }

  #isOver(): boolean {
    return this.context.signal.aborted || this.context.secondsLeft() <= 0;
  }

  /** The threads as this member sees them, the question, and the `cue` for what it is to do now. */
  #briefing({ name, model, talks, isWorker }: Member, cue: string | undefined): string {
    const lines = [this.#board.read(name, maxCharsFor(model.window) * 2)];
    if (talks("send_message")) lines.push(`Open: ${this.#board.openTo([name]).join(", ")}`);
    const isApart = isWorker && this.#phase.apart && !talks("send_message");
    const threads = isApart ? "" : lines.filter(Boolean).join("\n");
    const { text } = this.question;
    return [threads ? `Your team's threads:\n${threads}\n\nQuestion: ${text}` : text, cue].filter(Boolean).join("\n\n");
  }

  #fail(member: string, error: unknown): undefined {
    if (this.#isOver()) return;
    this.context.emit({ type: "note", kind: "info", member, text: `No result: ${messageOf(error)}` });
  }

  async #call(member: string, name: string, input: Record<string, unknown>): Promise<string> {
    const { content, isError } = await (await this.#client(member)).callTool({ name, arguments: input });
    const [{ text }] = content as [{ text: string }];
    if (isError) throw new GaiaError(text);
    return text;
  }

  #client(member: string): Promise<Client> {
    const threads = { board: this.#board, scheduler: this.#scheduler, directory: directoryOf(this.roster.members) };
    const client = this.#clients.get(member) ?? connectToThreads(member, threads);
    this.#clients.set(member, client);
    return client;
  }

  #member(name: string): Member {
    const member = this.roster.members.find((each) => each.name === name);
    if (!member) throw new Error(`${name} is not in the team.`);
    return member;
  }
}
