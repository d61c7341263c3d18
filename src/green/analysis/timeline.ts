import { extractAnswer } from "../../core/answers/extract.js";
import type { ChatMessage, EventOf, TraceEvent } from "../../core/contract/trace.js";
import {
  IMAGE_REF,
  imageUrls,
  messageText,
  type Transcript,
  TranscriptReader,
} from "../../core/contract/transcript.js";
import type { AttemptRow } from "../store/records.js";

/** Something that a model was sent, and that no tool result holds. */
export interface Input {
  type: "input";
  /**
   * `earlier` are the turns before the question, `message` a nudge or a tool's images, `rewritten` what replaced old
   * messages, and `side` a request outside the loop.
   */
  kind: "system" | "tools" | "earlier" | "prompt" | "message" | "rewritten" | "side";
  text: string;
  images: EventOf<"image">[];
  member?: string | undefined;
  at?: number | undefined;
}

export interface Step extends EventOf<"model"> {
  results: EventOf<"tool">[];
}

/** A `tool` entry is a result that no recorded model call asked for. */
export type TimelineEntry = Input | Step | EventOf<"tool" | "thread" | "note">;

/** A trace in reading order: each thing that the model saw stands once, where the model first saw it. */
export function timelineOf(trace: readonly TraceEvent[]): TimelineEntry[] {
  const timeline = new Timeline();
  for (const event of trace) timeline.add(event);
  return timeline.entries;
}

export interface Nested {
  entry: TimelineEntry;
  /** What the sub-agents of a step did, by the id of the call that started each. */
  delegated: Map<string, Nested[]>;
}

/** The timeline with each sub-agent under the step that started it. */
export function nestedTimeline(trace: readonly TraceEvent[]): Nested[] {
  const parents = new Map(trace.flatMap(({ member, parent }) => (parent === undefined ? [] : [[member, parent]])));
  const top: Nested[] = [];
  for (const entry of timelineOf(trace)) {
    const [id, nested] = [parents.get(entry.member), { entry, delegated: new Map() }];
    // Some endpoints use a call's id again in a later step.
    const step =
      id !== undefined &&
      top.findLast(({ entry }) => entry.type === "model" && entry.calls.some((call) => call.id === id));
    if (step) step.delegated.set(id, [...(step.delegated.get(id) ?? []), nested]);
    else top.push(nested);
  }
  return top;
}

class Timeline {
  readonly entries: TimelineEntry[] = [];
  readonly #reader = new TranscriptReader();
  readonly #images = new Map<string, EventOf<"image">>();
  readonly #sent = new Set<string>();
  readonly #prompts = new Map<string | undefined, Input>();
  readonly #steps = new Map<string | undefined, Step>();

  add(event: TraceEvent): void {
    const change = this.#reader.read(event);
    const { member, at } = event;
    if (event.type === "context") {
      if (change) this.#addContext(event, change.before, change.after);
    } else if (event.type === "image") this.#images.set(IMAGE_REF + event.hash, event);
    else if (event.type === "prompt") {
      const prompt: Input = { type: "input", kind: "prompt", text: event.text, images: [], member, at };
      this.#prompts.set(member, prompt);
      this.entries.push(prompt);
    } else if (event.type === "model") {
      const step = { ...event, results: [] };
      if (!event.purpose) this.#steps.set(member, step);
      this.entries.push(step);
    } else if (event.type === "tool" && this.#steps.get(member)?.step === event.step) {
      this.#steps.get(member)?.results.push(event);
    } else if (event.type !== "note" || !event.kind.startsWith("cache_")) this.entries.push(event);
  }

  #addContext(event: EventOf<"context">, before: Transcript | undefined, { messages, tools }: Transcript): void {
    const { member, at, kept = 0 } = event;
    const input = (kind: Input["kind"], text: string, holders: ChatMessage[] = []): Input[] => {
      const urls = this.#images.size > 0 ? holders.flatMap(imageUrls) : [];
      const images = urls.flatMap((url) => this.#images.get(url) ?? []);
      return text || images.length > 0 ? [{ type: "input", kind, text, images, member, at }] : [];
    };
    const added = messages.slice(kept);
    const ofRole = (role: string): ChatMessage[] => added.filter((message) => message.role === role);
    const toolList = input("tools", event.tools ? tools.map(toolText).join("\n\n") : "");
    const prompt = this.#prompts.get(member);
    const asked = prompt
      ? added.findLastIndex((one) => one.role === "user" && messageText(one).includes(prompt.text))
      : -1;

    if (prompt && asked >= 0) {
      const question = added.slice(asked, asked + 1);
      const earlier = added.slice(0, asked).filter(({ role }) => role !== "system");
      const opening = [
        ...input("system", textOf(ofRole("system"))),
        ...toolList,
        ...input("earlier", dialogue(earlier)),
      ];
      this.entries.splice(this.entries.lastIndexOf(prompt), 0, ...opening);
      Object.assign(prompt, { ...input("prompt", textOf(question), question)[0], at: prompt.at });
      this.#prompts.delete(member);
    } else if (added.some(({ role }) => role !== "assistant") && (!before || isNewQuestion(kept, added, before))) {
      this.entries.push(...input("side", dialogue(added), added));
    } else {
      const rewritten = new Set<string>();
      const fresh: Input[] = [];
      for (const [offset, message] of added.entries()) {
        if (message.role === "assistant") continue;
        const [old, text] = [before?.messages[kept + offset], messageText(message)];
        if (old && this.#sent.has(text)) continue;
        const extendsOld = old !== undefined && old.role === message.role && text.startsWith(messageText(old));
        const rest = this.#withoutResults(extendsOld ? text.slice(messageText(old).length) : text, member);
        if (old && !extendsOld) rewritten.add(rest);
        else fresh.push(...input("message", rest, old ? [] : [message]));
      }
      this.entries.push(...toolList, ...input("rewritten", [...rewritten].join("\n\n").trim()), ...fresh);
    }
    for (const message of added) this.#sent.add(messageText(message));
  }

  #withoutResults(text: string, member: string | undefined): string {
    const outputs = (this.#steps.get(member)?.results ?? []).map(({ output }) => output);
    const unwrapped = text.replace(/^<tool_response>\n/, "");
    const own = outputs.filter((output) => unwrapped.startsWith(output)).sort((a, b) => b.length - a.length)[0] ?? "";
    return unwrapped
      .slice(own.length)
      .replace(/^\n<\/tool_response>/, "")
      .trim();
  }
}

/** A helper such as a summariser asks again under the same system prompt. A loop that starts afresh had steps. */
function isNewQuestion(kept: number, added: ChatMessage[], before: Transcript): boolean {
  const hadWork = before.tools.length > 0 || before.messages.length > 3;
  return kept <= 1 && added.length > 0 && !hadWork;
}

function textOf(messages: ChatMessage[]): string {
  return messages.map(messageText).join("\n\n");
}

function dialogue(messages: ChatMessage[]): string {
  return messages.map((message) => `${message.role}: ${messageText(message)}`).join("\n\n");
}

function toolText(tool: Record<string, unknown>): string {
  const { name, description, parameters } = Object(tool.function ?? tool);
  return `${name}: ${description ?? ""}\n${JSON.stringify(parameters ?? {})}`;
}

/** The step that gave the answer. Of a vote or a team, that of the last member who gave this answer. */
export function answeringStep(row: AttemptRow, trace: readonly TraceEvent[]): EventOf<"model"> | undefined {
  const steps = trace.filter((event) => event.type === "model").filter(({ purpose }) => !purpose);
  const lastOfEach = steps.filter((step) => step === steps.findLast(({ member }) => member === step.member));
  return lastOfEach.findLast(({ text }) => extractAnswer(text) === row.predicted_answer) ?? steps.at(-1);
}

/** Our agent's reply is the bare answer, and the reasons for it are only in its trace. */
export function lastWords(row: AttemptRow, trace: readonly TraceEvent[]): string {
  const [reply, step] = [row.reply ?? "", answeringStep(row, trace)];
  return step && row.status === "answered" && step.text.length > reply.length ? step.text : reply;
}
