import type { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { alongside } from "../../../core/attempt/context.js";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import { type Failure, stopsRun } from "../../../core/contract/failure.js";
import type { Tool } from "../../../core/contract/tool.js";
import type { LoopContext } from "../../agent/session.js";
import { maxCharsFor } from "../../tools/cut.js";
import { mcpTools } from "../../tools/mcp/tools.js";
import { clip, openMemberLog } from "../member.js";
import { Board } from "./board.js";
import { directoryOf, FINDER, type Member, PLANNER, type Roster } from "./roster.js";
import { TurnScheduler } from "./scheduler.js";
import { connectToThreads } from "./thread-server.js";
import { type Briefing, type Report, runMember, withoutLastCall } from "./turn.js";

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
    private readonly roster: Roster,
    private readonly context: LoopContext,
    private readonly onFatal: (error: Failure) => void,
  ) {
    const names = roster.members.map(({ name }) => name);
    this.#board = new Board(names, context.emit);
    const turns = { due: (quiet: boolean) => this.#due(quiet), takeTurn: (name: string) => this.#takeTurn(name) };
    this.#scheduler = new TurnScheduler(turns, this.#member(FINDER).agent.model.info.slots ?? Infinity);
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
    const { emit } = openMemberLog(FINDER, this.context.emit);
    return runMember(finder.agent, { ...this.context, emit }, this.#briefing(finder, cue));
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#clients.values()].map(async (client) => (await client).close()));
  }

  #due(quiet: boolean): string[] {
    if (this.context.limits.reached()) return [];
    // The planner reviews all reports in one turn, not each in a turn of its own.
    const ready = this.#board.members.filter((name) => quiet || name !== PLANNER);
    return ready.filter((name) => this.#called.has(name) || this.#board.mentioning(name).length > 0);
  }

  async #takeTurn(name: string): Promise<void> {
    const member = this.#member(name);
    const requests = this.#board.mentioning(name);
    this.#called.delete(name);
    const briefing = this.#briefing(member, this.#phase.cues?.[name]);
    const log = openMemberLog(name, this.context.emit, (tool) => member.agent.tools.some((own) => own.name === tool));
    const fail = (error: unknown): undefined => this.#fail(name, error);
    const report = await alongside({ ...this.context, emit: log.emit }, (own) =>
      this.#work(member, own, briefing),
    ).catch(fail);
    if (report?.answer) this.#answers.set(name, report.answer);
    if (report?.text) this.#said.set(name, report.text);
    if (this.context.limits.signal.aborted) return;

    // A report to an asker whose turn is over would wake it, and the two would thank each other for ever.
    const askers = requests.map(({ from }) => from).filter((from) => this.#scheduler.isInTurn(from));
    const named = this.#board.members.filter((other) =>
      new RegExp(`(?<!\\w)@${other}\\b`, "i").test(report?.text ?? ""),
    );
    const mentions = [...named, ...askers, ...(this.#phase.audience?.(member, report) ?? [])];
    const maxChars = maxCharsFor(member.agent.model.info.window);
    const evidence = log.evidence(Math.min(maxChars / 3, 2400));
    const content = clip(report?.text || "I have no result.", maxChars / 2) + (evidence && `\nEvidence: ${evidence}`);
    await this.post(name, this.#phase.posts?.[name] ?? content, mentions, requests.at(-1)?.thread).catch(fail);
  }

  async #work(member: Member, context: LoopContext, briefing: Briefing): Promise<Report> {
    const { agent, name, talks } = member;
    const threadTools: Tool[] = (await mcpTools(await this.#client(name))).filter((tool) => talks(tool.name));
    const model = withoutLastCall(agent.model, context.limits);
    return runMember({ ...agent, model, tools: [...agent.tools, ...threadTools] }, context, briefing);
  }

  #briefing({ name, agent, talks, isWorker }: Member, cue: string | undefined): Briefing {
    const lines = [this.#board.read(name, maxCharsFor(agent.model.info.window) * 2)];
    if (talks("send_message")) lines.push(`Open: ${this.#board.openTo([name]).join(", ")}`);
    else if (isWorker && this.#phase.apart) return { threads: "", cue };
    return { threads: lines.filter(Boolean).join("\n"), cue };
  }

  #fail(member: string, error: unknown): undefined {
    if (this.context.limits.signal.aborted) return;
    if (stopsRun(error)) this.onFatal(error);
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
