import { type Artifact, type Message, type Part, Role, type StreamResponse, type Task, TaskState } from "@a2a-js/sdk";
import type { Metadata } from "./metadata.js";
import { textIn, textPart } from "./parts.js";
import { isUnfinished } from "./task-store.js";

export interface Outcome {
  /** As A2A 0.3 spells it: `completed`, `failed`, `rejected`, `canceled`, `input-required`. A Message is `completed`. */
  state: string;
  /** The artifacts' text, or the Message's. */
  text: string;
  statusText: string;
  /** What the platform makes result rows of: each data part, and each text part that parses as JSON. */
  data: unknown[];
  metadata: Metadata | undefined;
}

/** Each piece of news: the status text, if any, the metadata, and whether it is the last. */
export type OnUpdate = (text: string, metadata: Metadata | undefined, ended: boolean) => void;

/** What a caller knows of its task, from stream events and polls alike. */
export class TaskView {
  id = "";
  #status: Task["status"];
  #artifacts = new Map<string, Part[]>();
  #history: Message[] = [];
  #message: Message | undefined;
  #metadata: Metadata | undefined;

  constructor(private readonly onUpdate?: OnUpdate) {}

  get ended(): boolean {
    return this.#message !== undefined || (this.#status !== undefined && !isUnfinished({ status: this.#status }));
  }

  outcome(): Outcome {
    const parts = this.#message?.parts ?? [...this.#artifacts.values()].flatMap(joinedChunks);
    const spoken = this.#status?.message ?? this.#history.findLast(({ role }) => role === Role.ROLE_AGENT);
    const state = this.#message
      ? TaskState.TASK_STATE_COMPLETED
      : (this.#status?.state ?? TaskState.TASK_STATE_UNSPECIFIED);
    const texts = parts.filter(({ content }) => content?.$case === "text");
    return {
      state: TaskState[state].replace("TASK_STATE_", "").replace("_", "-").toLowerCase(),
      text: textIn(texts.length > 0 ? texts : parts),
      statusText: textIn(spoken?.parts ?? []),
      data: (this.#message?.parts ?? [...this.#artifacts.values()].flat()).flatMap(rowsIn),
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
    if (payload.$case === "statusUpdate") this.#hear(payload.value.status, payload.value.metadata);
    else if (payload.value.artifact) this.#keep(payload.value.artifact, payload.value.append);
  }

  take(result: Task | Message): void {
    if ("messageId" in result) {
      this.#message = result;
      this.#hear(undefined, result.metadata);
      return;
    }
    this.id = result.id;
    this.#history = result.history;
    for (const artifact of result.artifacts) this.#keep(artifact, false);
    this.#hear(result.status, result.metadata);
  }

  #hear(status: Task["status"], metadata: Metadata | undefined): void {
    this.#status = status ?? this.#status;
    this.#metadata = metadata;
    this.onUpdate?.(textIn(status?.message?.parts ?? []), metadata, this.ended);
  }

  #keep({ artifactId, parts }: Artifact, append: boolean): void {
    const earlier = append ? this.#artifacts.get(artifactId) : undefined;
    if (earlier) for (const part of parts) earlier.push(part);
    else this.#artifacts.set(artifactId, [...parts]);
  }
}

/** The text parts of one artifact are pieces of one text, and an agent that streams may cut them inside a word. */
function joinedChunks(parts: Part[]): Part[] {
  const texts = parts.flatMap(({ content }) => (content?.$case === "text" ? [content.value] : []));
  const others = parts.filter(({ content }) => content?.$case !== "text");
  return texts.length > 0 ? [textPart(texts.join("")), ...others] : others;
}

function rowsIn({ content }: Part): unknown[] {
  if (content?.$case === "data") return [content.value];
  try {
    return content?.$case === "text" ? [JSON.parse(content.value)] : [];
  } catch {
    return [];
  }
}
