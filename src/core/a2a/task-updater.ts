import { randomUUID } from "node:crypto";
import { Artifact, type Message, type Part, Role, type StreamResponse, type Task, TaskState } from "@a2a-js/sdk";
import type { Metadata } from "./metadata.js";
import { dataPart, message, textPart } from "./parts.js";

/** With `always`, a Task is made only to report a failure. With `quick`, also for any update before the answer. */
export type ByMessage = "always" | "quick" | "never";

export type Updates = AsyncGenerator<StreamResponse, void, undefined>;

/** An update, and the next unless it is the last. Only a caller that has yet to read one keeps it in memory. */
type Link = Promise<[update: StreamResponse, next?: Link]>;

/** Keeps a task's state, and tells its callers of each change. Whatever is said after the task has ended is dropped. */
export class TaskUpdater {
  /** It has no history, which would pile up with each progress message. */
  task: Task;
  /** The answer, where it went out in place of the task. */
  reply: Message | undefined;
  /** The caller has the task's id. */
  isOpen = false;
  hasEnded = false;
  /** Gives the metadata for a task that is cancelled. */
  lastReport: (() => Metadata) | undefined;
  #publish: (link: Awaited<Link>) => void = () => {};
  #next = this.#newLink();

  /** `explain` turns an error into text that may be public. */
  constructor(
    contextId: string,
    private readonly byMessage: ByMessage,
    private readonly explain: (error: unknown) => string,
  ) {
    const status = { state: TaskState.TASK_STATE_WORKING, message: undefined, timestamp: new Date().toISOString() };
    this.task = { id: randomUUID(), contextId, status, artifacts: [], history: [], metadata: undefined };
  }

  /** The updates from now on. */
  async *updates(from: Link | undefined = this.#next): Updates {
    while (from) {
      const [update, next]: Awaited<Link> = await from;
      yield update;
      from = next;
    }
  }

  /** Without text or metadata it is a heartbeat, which keeps proxies from cutting the connection. */
  working({ text, metadata }: { text?: string; metadata?: Metadata } = {}): void {
    if (this.byMessage === "always" || this.hasEnded) return;
    if (this.isOpen || text || metadata) this.#status(TaskState.TASK_STATE_WORKING, text, metadata);
    else this.#open();
  }

  /** One text part and no status text: some callers join the two without a separator. */
  answer(text: string, metadata?: Metadata): void {
    if (this.isOpen || this.byMessage === "never") this.#complete("Answer", [textPart(text)], metadata);
    else if (!this.hasEnded) {
      this.reply = this.#message(text, { metadata, taskId: "" });
      this.#send({ $case: "message", value: this.reply }, true);
    }
  }

  /** The platform makes a row of each data part, and of each text part that parses as JSON, so `prose` must not. */
  result(prose: string, data: object): void {
    this.#complete("Result", [textPart(prose), dataPart(data)]);
  }

  reject(reason: string): void {
    this.#status(TaskState.TASK_STATE_REJECTED, reason);
  }

  fail(error: unknown, metadata?: Metadata): void {
    if (!this.hasEnded) this.#status(TaskState.TASK_STATE_FAILED, this.explain(error), metadata);
  }

  cancel(): void {
    this.#status(TaskState.TASK_STATE_CANCELED, undefined, this.lastReport?.());
  }

  #complete(name: string, parts: Part[], metadata?: Metadata): void {
    if (this.hasEnded) return;
    this.#open();
    const { id: taskId, contextId } = this.task;
    const artifact = { ...Artifact.fromJSON({ artifactId: randomUUID(), name }), parts };
    this.task = { ...this.task, artifacts: [artifact] };
    const value = { taskId, contextId, artifact, append: false, lastChunk: true, metadata: undefined };
    this.#send({ $case: "artifactUpdate", value });
    this.#status(TaskState.TASK_STATE_COMPLETED, undefined, metadata);
  }

  #status(state: TaskState, text?: string, metadata?: Metadata): void {
    if (this.hasEnded) return;
    this.#open();
    const { id: taskId, contextId } = this.task;
    const status = { state, message: text ? this.#message(text) : undefined, timestamp: new Date().toISOString() };
    this.task = { ...this.task, status, metadata: metadata ?? this.task.metadata };
    const isLast = state !== TaskState.TASK_STATE_WORKING;
    this.#send({ $case: "statusUpdate", value: { taskId, contextId, status, metadata } }, isLast);
  }

  #open(): void {
    if (!this.isOpen) this.#send({ $case: "task", value: this.task });
    this.isOpen = true;
  }

  #send(payload: StreamResponse["payload"], isLast = false): void {
    this.hasEnded = isLast;
    const publish = this.#publish;
    this.#next = this.#newLink();
    publish([{ payload }, isLast ? undefined : this.#next]);
  }

  #newLink(): Link {
    return new Promise((resolve) => (this.#publish = resolve));
  }

  #message(text: string, fields: Partial<Message> = {}): Message {
    const { id: taskId, contextId } = this.task;
    return message(Role.ROLE_AGENT, [textPart(text)], { taskId, contextId, ...fields });
  }
}
