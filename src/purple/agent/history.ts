import { estimateTokens, type Message, type ModelReply, type ToolSpec } from "../../core/contract/model.js";
import type { ModelInfo } from "../../core/contract/profile.js";
import { oncePerObject } from "../../core/model/adapters/encode.js";
import { cutMiddle } from "../tools/cut.js";
import type { CallResult } from "./calls.js";

/** One reply of the model, and all that was said to it before its next. */
export interface Step {
  number: number;
  messages: Message[];
  /** The reply is the model's notes, which outlast the results that they sum up. */
  isNotes: boolean;
}

/** The share of the window at which old results leave. That breaks the prompt cache, so it waits long. */
const FULL = 0.8;
/** No tokenizer is this many times more frugal than our estimate, so such a count is not of the whole prompt. */
const MAX_OVERESTIMATE = 5;

const tokensOfTools = oncePerObject((tools: readonly ToolSpec[]) =>
  Math.ceil(JSON.stringify(tools.map(({ example: _, ...sent }) => sent)).length / 3),
);

/** The messages of one attempt. They only grow, so that prompt caches hit, until the window fills. */
export class History {
  #opening: Message[];
  #steps: Step[] = [];
  readonly #toolTokens: number;
  /** Our own estimate of the prompt, kept as messages come and go. */
  #estimate = 0;
  /** The endpoint's latest count of the prompt, and our estimate of that same prompt. */
  #counted = { tokens: 1, estimate: 1 };
  /** Learned from an overflow. */
  #realWindow = Infinity;

  constructor(
    opening: Message[],
    tools: readonly ToolSpec[],
    private readonly model: Pick<ModelInfo, "window" | "price_tier">,
  ) {
    this.#opening = opening;
    this.#toolTokens = tokensOfTools(tools);
    this.#estimate = this.#toolTokens + estimateTokens(opening);
  }

  get messages(): Message[] {
    return this.#opening.concat(...this.#steps.map(({ messages }) => messages));
  }

  get steps(): readonly Step[] {
    return this.#steps;
  }

  get window(): number {
    return Math.min(this.model.window, this.model.price_tier ?? Infinity, this.#realWindow);
  }

  /** The endpoint's own count, and an estimate only for what has changed since. */
  get tokens(): number {
    const { tokens, estimate } = this.#counted;
    const change = this.#estimate - estimate;
    // A count far over the estimate holds a fixed part, such as a template, that new text does not repeat.
    return tokens + change * Math.min(tokens / estimate, change > 0 ? 1.5 : Infinity);
  }

  get isFull(): boolean {
    return this.tokens > this.window * FULL;
  }

  /** How many of the endpoint's tokens an estimated one is. */
  get tokenRatio(): number {
    return this.tokens / this.#estimate;
  }

  /** After the endpoint refused the prompt as too long. */
  shrinkWindow(stated: number | undefined): void {
    this.#realWindow = Math.min(this.window, stated ?? Math.max(this.tokens, 2048));
  }

  addReply({ message, tokens: { prompt } }: ModelReply, number: number, isNotes = false): void {
    if (prompt && prompt * MAX_OVERESTIMATE >= this.#estimate)
      this.#counted = { tokens: prompt, estimate: this.#estimate };
    this.#steps.push({ number, messages: [], isNotes });
    this.#append(message);
  }

  addResults(results: CallResult[]): void {
    for (const { id, text, images } of results) this.#append({ role: "tool", callId: id, text, images });
  }

  /** Speaks to the model at the end of the last result. A user turn of its own would make Qwen's template drop the cache. */
  remark(text: string): void {
    const messages = this.#steps.at(-1)?.messages ?? this.#opening;
    const last = messages.at(-1);
    const joined = last?.role === "tool" || last?.role === "user" ? last : undefined;
    if (joined) this.#estimate -= estimateTokens(messages.splice(-1));
    const added = `\n\n${text}`;
    const mark = joined?.role === "tool" && { remarkChars: (joined.remarkChars ?? 0) + added.length };
    this.#append(joined ? { ...joined, text: joined.text + added, ...mark } : { role: "user", text });
  }

  rewrite(steps: readonly Step[], remark?: string): void {
    const stale = (message: Message): Message =>
      message.role === "assistant" && !message.stale ? { ...message, stale: true } : message;
    this.#steps = steps.map((step) => ({ ...step, messages: step.messages.map(stale) }));
    const question = this.#opening.at(-1);
    if (remark && question)
      this.#opening = this.#opening.with(-1, { ...question, text: `${question.text}\n\n${remark}` });
    this.#estimate = this.#toolTokens + estimateTokens(this.messages);
  }

  /** The last resort: one message with the question, the notes and the end of the work, at most half as long as before. */
  collapse(): void {
    const room = Math.floor((Math.min(estimateTokens(this.messages), this.window) * 3) / 2);
    const question = cutMiddle(this.#opening.at(-1)?.text ?? "", Math.max(room / 2, 2000));
    const notes = cutMiddle(this.#steps.findLast(({ isNotes }) => isNotes)?.messages[0]?.text ?? "", room / 4);
    const work = this.#steps
      .filter(({ isNotes }) => !isNotes)
      .flatMap(({ messages }) => messages.flatMap(({ text }) => text || []))
      .join("\n");
    const latest = work.slice(-Math.max(Math.ceil(room / 2) - notes.length, 1)).toWellFormed();
    const findings = [notes, latest].filter(Boolean).join("\n");
    const text = findings ? `${question}\n\nYour findings so far:\n${findings}` : question;
    this.#opening = [...this.#opening.slice(0, 1), { role: "user", text }];
    this.rewrite([]);
  }

  #append(message: Message): void {
    (this.#steps.at(-1)?.messages ?? this.#opening).push(message);
    this.#estimate += estimateTokens([message]);
  }
}
