import { GaiaError } from "../../../core/contract/errors.js";
import type { Emit, EventOf } from "../../../core/contract/trace.js";
import { clipped } from "../../../core/text/shorten.js";

export interface Post {
  thread: string;
  from: string;
  text: string;
  mentions: string[];
  readBy: Set<string>;
}

interface Thread {
  name: string;
  participants: Set<string>;
  posts: Post[];
  summary?: string;
}

/** The threads of one attempt. Only participants write to a thread, and only while it is open. */
export class Board {
  readonly #threads = new Map<string, Thread>();

  constructor(
    readonly members: readonly string[],
    private readonly emit: Emit,
  ) {}

  /** Gives the thread's name, which gets a number if it is taken. */
  create(by: string, wanted: string, participants: readonly string[]): string {
    const invited = participants.map((name) => this.memberNamed(name));
    const base = clipped(wanted.trim(), 40) || "thread";
    let name = base;
    for (let copy = 2; this.#threads.has(name); copy++) name = `${base}-${copy}`;
    this.#threads.set(name, { name, participants: new Set([by, ...invited]), posts: [] });
    this.#tell(by, name, "create", "", invited);
    return name;
  }

  add(by: string, thread: string, name: string): void {
    const member = this.memberNamed(name);
    this.#writable(by, thread).participants.add(member);
    this.#tell(by, thread, "add", "", [member]);
  }

  remove(by: string, thread: string, name: string): void {
    const member = this.memberNamed(name);
    if (!this.#writable(by, thread).participants.delete(member)) throw new GaiaError(`${member} is not on ${thread}.`);
    this.#tell(by, thread, "remove", "", [member]);
  }

  send(from: string, thread: string, text: string, names: readonly string[]): void {
    const { participants, posts } = this.#writable(from, thread);
    const mentions = [...new Set(names.map((name) => this.memberNamed(name)))].filter((name) => name !== from);
    const absent = mentions.find((name) => !participants.has(name));
    if (absent) throw new GaiaError(`${absent} is not on ${thread}. It has: ${[...participants].join(", ")}.`);
    posts.push({ thread, from, text, mentions, readBy: new Set([from]) });
    this.#tell(from, thread, "message", text, mentions);
  }

  close(by: string, thread: string, summary: string): void {
    this.#writable(by, thread).summary = summary;
    this.#tell(by, thread, "close", summary, []);
  }

  openTo(members: readonly string[]): string[] {
    return [...this.#threads.values()]
      .filter(({ summary, participants }) => summary === undefined && members.every((name) => participants.has(name)))
      .map(({ name }) => name);
  }

  unread(member: string): Post[] {
    const posts = this.openTo([member]).flatMap((name) => this.#threads.get(name)?.posts ?? []);
    return posts.filter(({ readBy }) => !readBy.has(member));
  }

  mentioning(member: string): Post[] {
    return this.unread(member).filter(({ mentions }) => mentions.includes(member));
  }

  /** A member's open threads whole and its closed ones as their summary, all of which then counts as read. */
  read(member: string, maxChars: number): string {
    for (const post of this.unread(member)) post.readBy.add(member);
    const own = [...this.#threads.values()].filter(({ participants }) => participants.has(member));
    const lines = own.flatMap(({ name, summary, posts }) =>
      summary === undefined ? posts.map(lineOf) : [`[${name}, closed] ${summary}`],
    );
    const text = lines.map((line) => clipped(line, maxChars / 2)).join("\n");
    return text.length <= maxChars ? text : `…${text.slice(-maxChars).toWellFormed()}`;
  }

  memberNamed(given: string): string {
    const name = given.trim().replace(/^@/, "").toLowerCase();
    if (this.members.includes(name)) return name;
    throw new GaiaError(`There is no agent "${given}". The agents are: ${this.members.join(", ")}.`);
  }

  #writable(member: string, name: string): Thread {
    const thread = this.#threads.get(name);
    if (thread?.summary === undefined && thread?.participants.has(member)) return thread;
    const why = !thread ? "does not exist" : thread.summary === undefined ? "does not include you" : "is closed";
    throw new GaiaError(`Thread "${name}" ${why}. Your open threads: ${this.openTo([member]).join(", ") || "none"}.`);
  }

  #tell(member: string, thread: string, action: EventOf<"thread">["action"], text: string, mentions: string[]): void {
    this.emit({ type: "thread", member, thread, action, text, mentions });
  }
}

export function lineOf({ thread, from, text, mentions }: Post): string {
  return `[${thread}] ${from}${mentions.length > 0 ? ` to ${mentions.join(", ")}` : ""}: ${text}`;
}
