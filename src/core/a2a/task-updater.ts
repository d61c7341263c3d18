import { randomUUID } from "node:crypto";
import { Artifact, type Message, type Part, Role, TaskState } from "@a2a-js/sdk";
import { AgentEvent, type ExecutionEventBus } from "@a2a-js/sdk/server";
import type { Metadata } from "./metadata.js";
import { dataPart, message, textPart } from "./parts.js";

export interface UpdaterOptions {
  taskId: string;
  contextId: string;
  bus: ExecutionEventBus;
  /** With `always`, a Task is made only to report a failure. With `quick`, also for any update before the answer. */
  byMessage: "always" | "quick" | "never";
  /** Turns an error into text that may be public. */
  explain(error: unknown): string;
}

/** Tells a caller how its task is going. Whatever is said after the task has ended is dropped. */
export class TaskUpdater {
  #opened = false;
  #ended = false;
  /** Gives the metadata for a task that is cancelled. */
  lastReport: (() => Metadata) | undefined;

  constructor(private readonly options: UpdaterOptions) {}

  /** The caller has the task's id. */
  get isOpen(): boolean {
    return this.#opened;
  }

  /** Without text or metadata it is a heartbeat, which keeps proxies from cutting the connection. */
  working({ text, metadata }: { text?: string; metadata?: Metadata } = {}): void {
    if (this.options.byMessage === "always") return;
    if (this.#opened || text || metadata) this.#status(TaskState.TASK_STATE_WORKING, text, metadata);
    else this.#open();
  }

  /** One text part and no status text: some callers join the two without a separator. */
  answer(text: string, metadata?: Metadata): void {
    if (this.#opened || this.options.byMessage === "never") this.#complete("Answer", [textPart(text)], metadata);
    else if (!this.#ended) this.options.bus.publish(AgentEvent.message(this.#message(text, { metadata, taskId: "" })));
    this.#ended = true;
  }

  /** The platform makes a row of each data part, and of each text part that parses as JSON, so `prose` must not. */
  result(prose: string, data: object): void {
    this.#complete("Result", [textPart(prose), dataPart(data)]);
  }

  reject(reason: string): void {
    this.#status(TaskState.TASK_STATE_REJECTED, reason);
  }

  fail(error: unknown, metadata?: Metadata): void {
    if (!this.#ended) this.#status(TaskState.TASK_STATE_FAILED, this.options.explain(error), metadata);
  }

  cancel(): void {
    this.#status(TaskState.TASK_STATE_CANCELED, undefined, this.lastReport?.());
  }

  #complete(name: string, parts: Part[], metadata?: Metadata): void {
    if (this.#ended) return;
    const { taskId, contextId, bus } = this.options;
    const artifact = { ...Artifact.fromJSON({ artifactId: randomUUID(), name }), parts };
    this.#open();
    bus.publish(
      AgentEvent.artifactUpdate({ taskId, contextId, artifact, append: false, lastChunk: true, metadata: undefined }),
    );
    this.#status(TaskState.TASK_STATE_COMPLETED, undefined, metadata);
  }

  #status(state: TaskState, text?: string, metadata?: Metadata): void {
    if (this.#ended) return;
    const { taskId, contextId, bus } = this.options;
    this.#open();
    this.#ended = state !== TaskState.TASK_STATE_WORKING;
    const status = { state, message: text ? this.#message(text) : undefined, timestamp: new Date().toISOString() };
    bus.publish(AgentEvent.statusUpdate({ taskId, contextId, status, metadata }));
  }

  #open(): void {
    if (this.#opened) return;
    this.#opened = true;
    const { taskId: id, contextId, bus } = this.options;
    const status = { state: TaskState.TASK_STATE_WORKING, message: undefined, timestamp: new Date().toISOString() };
    bus.publish(AgentEvent.task({ id, contextId, status, artifacts: [], history: [], metadata: undefined }));
  }

  #message(text: string, fields: Partial<Message> = {}): Message {
    const { taskId, contextId } = this.options;
    return message(Role.ROLE_AGENT, [textPart(text)], { taskId, contextId, ...fields });
  }
}
