import { type Artifact, type Message, type Part, Role, type StreamResponse, type Task, TaskState } from "@a2a-js/sdk";
import { strictJson } from "../text/json.js";
import type { Metadata } from "./metadata.js";
import { textIn } from "./parts.js";
import { replyOf, replyText } from "./reply.js";

export interface TaskOutcome {
  /** As A2A 0.3 spells it: `completed`, `failed`, `rejected`, `canceled`, `input-required`. A Message is `completed`. */
  state: string;
  /** The artifacts' text, or the Message's. */
  text: string;
  statusText: string;
  /** What is scored, wherever in the task the agent put it. */
  reply: string;
  /** What the platform makes result rows of: each data part, and each text part that parses as JSON. */
  data: unknown[];
  metadata: Metadata | undefined;
}

/** Called for each update, with its status text (often empty), its metadata, and whether it is the last. */
export type OnUpdate = (text: string, metadata: Metadata | undefined, ended: boolean) => void;

const UNFINISHED = [TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING];

/** What a caller knows of its task, from stream events and polls alike. */
export class TaskView {
  id = "";
  #status: Task["status"];
  #artifacts = new Map<string, Artifact>();
  /** The last text of a message from the agent, in its history or in any status. */
  #lastText = "";
  #message: Message | undefined;
  #metadata: Metadata | undefined;

  constructor(private readonly onUpdate?: OnUpdate) {}

  get ended(): boolean {
    return this.#message !== undefined || (this.#status !== undefined && !UNFINISHED.includes(this.#status.state));
  }

  outcome(): TaskOutcome {
    const outputs = this.#message ? [this.#message] : [...this.#artifacts.values()];
    const state = this.#message
      ? TaskState.TASK_STATE_COMPLETED
      : (this.#status?.state ?? TaskState.TASK_STATE_UNSPECIFIED);
    const text = replyText(outputs);
    const finalStatus = this.#status?.message ? replyText([this.#status.message]) : "";
    return {
      state: TaskState[state].replace("TASK_STATE_", "").replace("_", "-").toLowerCase(),
      text,
      statusText: finalStatus || this.#lastText,
      reply: replyOf(text, finalStatus) || this.#lastText,
      data: outputs.flatMap(({ parts }) => parts).flatMap(rowsIn),
      metadata: this.#metadata,
    };
  }

  apply({ payload }: StreamResponse): void {
    if (!payload || this.ended) return;
    if (payload.$case === "task" || payload.$case === "message") {
      this.take(payload.value);
      return;
    }
    this.id = payload.value.taskId;
    if (payload.$case === "statusUpdate") this.#update(payload.value.status, payload.value.metadata);
    else if (payload.value.artifact) this.#storeArtifact(payload.value.artifact, payload.value.append);
  }

  take(result: Task | Message): void {
    if ("messageId" in result) {
      this.#message = result;
      this.#update(undefined, result.metadata);
      return;
    }
    this.id = result.id;
    for (const message of result.history) if (message.role === Role.ROLE_AGENT) this.#remember(message);
    for (const artifact of result.artifacts) this.#storeArtifact(artifact, false);
    this.#update(result.status, result.metadata);
  }

  #update(status: Task["status"], metadata: Metadata | undefined): void {
    this.#status = status ?? this.#status;
    this.#metadata = metadata;
    if (status?.message?.role === Role.ROLE_AGENT) this.#remember(status.message);
    this.onUpdate?.(textIn(status?.message?.parts ?? []), metadata, this.ended);
  }

  #remember(message: Message): void {
    this.#lastText = replyText([message]) || this.#lastText;
  }

  #storeArtifact(artifact: Artifact, append: boolean): void {
    const earlier = this.#artifacts.get(artifact.artifactId);
    if (earlier && append) for (const part of artifact.parts) earlier.parts.push(part);
    // Some agents end a stream with an empty artifact, which must not replace the full one.
    else if (!earlier || artifact.parts.some(hasContent))
      this.#artifacts.set(artifact.artifactId, { ...artifact, parts: [...artifact.parts] });
  }
}

function hasContent({ content }: Part): boolean {
  return content !== undefined && content.value !== "";
}

function rowsIn({ content }: Part): unknown[] {
  if (content?.$case === "data") return [content.value];
  const row = content?.$case === "text" && !content.value.startsWith("<") ? strictJson(content.value) : undefined;
  return row === undefined ? [] : [row];
}
