import type { Image } from "../../core/contract/tool.js";
import { estimateTokens, type Message, type ModelReply, type Part, textOf } from "../../core/model/model.js";

const BLANK = "[Removed to save room. Call the tool again if you need it.]";

/** Shares of the window. Blanking breaks the prompt cache, so it waits long and then frees much at once. */
const FULL = 0.8;
const AFTER_BLANKING = 0.5;

/** The messages of one attempt. They only grow, so that prompt caches hit, until the window fills. */
export class History {
  readonly messages: Message[];
  /** Where the model's own work begins, after the system prompt, earlier turns and the question. */
  #start: number;
  /** What the endpoint counted beyond our estimate: tool schemas, the template, a denser tokenizer. */
  #correction = 0;

  constructor(
    opening: Message[],
    private window: number,
  ) {
    this.messages = opening;
    this.#start = opening.length;
  }

  /** The most that one tool result may hold: an eighth of the window, and no more than a model reads with care. */
  get maxChars(): number {
    return maxCharsFor(this.window);
  }

  addReply({ message, tokens }: ModelReply): void {
    if (tokens.prompt) this.#correction = Math.max(0, tokens.prompt - estimateTokens(this.messages));
    this.messages.push(message);
  }

  addResults(results: { id: string; text: string; images?: Image[] }[]): void {
    this.messages.push(...results.map(({ id, text }): Message => ({ role: "tool", tool_call_id: id, content: text })));
    // Tool messages cannot hold images.
    const images = results.flatMap((result) => result.images ?? []);
    if (images.length > 0) this.messages.push(userMessage("The images from the tool results above:", images));
  }

  /** Speaks to the model at the end of the last result. A user turn of its own would make Qwen's template drop the cache. */
  remark(text: string): void {
    const last = this.messages.at(-1);
    if (last?.role === "tool" || (last?.role === "user" && typeof last.content === "string")) {
      this.messages.splice(-1, 1, { ...last, content: `${last.content}\n\n${text}` });
    } else this.messages.push({ role: "user", content: text });
  }

  get isFull(): boolean {
    return this.#tokens() > this.window * FULL;
  }

  /** Blanks the oldest results, never those of the latest step, and says how many. */
  blankOldResults(target = this.window * AFTER_BLANKING): number {
    const latest = this.messages.findLastIndex(({ role }) => role === "assistant");
    let blanked = 0;
    for (let index = this.#start; index < latest && this.#tokens() > target; index++) {
      const message = this.messages[index];
      if (!message || message.role === "assistant" || JSON.stringify(message.content).length < 4 * BLANK.length)
        continue;
      this.messages[index] = { ...message, content: BLANK };
      blanked++;
    }
    return blanked;
  }

  /** After the endpoint refused the prompt as too long. False when there was nothing left to blank. */
  makeRoom(realWindow: number | undefined): boolean {
    const size = this.#tokens();
    this.window = Math.min(this.window, realWindow ?? Math.max(size, 2048));
    return this.blankOldResults(Math.min(size, this.window) * AFTER_BLANKING) > 0;
  }

  /** The last resort: one message with the question and the end of the work, at most half as long as before. */
  collapse(): void {
    const room = Math.floor((Math.min(estimateTokens(this.messages), this.window) * 3) / 2);
    const [system] = this.messages;
    const question = cutMiddle(textOf(this.messages[this.#start - 1]), Math.max(room / 2, 2000));
    const work = this.messages
      .slice(this.#start)
      .map(textOf)
      .filter((text) => text && text !== BLANK)
      .join("\n");
    const notes = work && `\n\nYour findings so far:\n${work.slice(-Math.ceil(room / 2)).toWellFormed()}`;
    this.messages.splice(0, Infinity, ...(system ? [system] : []), { role: "user", content: question + notes });
    this.#start = this.messages.length;
  }

  #tokens(): number {
    return estimateTokens(this.messages) + this.#correction;
  }
}

export function maxCharsFor(window: number): number {
  return Math.min(Math.floor(window / 8) * 3, 24_000);
}

export function userMessage(text: string, images: readonly Image[]): Message {
  if (images.length === 0) return { role: "user", content: text };
  const parts = images.map(({ mediaType, bytes }): Part => {
    return {
      type: "image_url",
      image_url: { url: `data:${mediaType};base64,${Buffer.from(bytes).toString("base64")}` },
    };
  });
  return { role: "user", content: [{ type: "text", text }, ...parts] };
}

/** Keeps both ends, where a result has its heading and its conclusion. */
export function cutMiddle(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const gap = `\n[… cut from ${text.length} characters. Ask for less at a time to see the rest …]\n`;
  const room = Math.max(maxChars - gap.length, 4);
  return (text.slice(0, Math.floor(room * 0.75)) + gap + text.slice(-Math.floor(room * 0.25))).toWellFormed();
}
