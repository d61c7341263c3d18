/** A scripted model that plays a hard task's reference calls, for the tests and the benchmark. */
import { json } from "node:stream/consumers";
import type { Attachment } from "../src/core/contract/solver.js";
import type { HardTask } from "./tasks/hard/task.js";

export interface ChatRequest {
  messages: { role: string; content: unknown }[];
  tools?: unknown[];
  tool_choice?: unknown;
}

export interface Replay {
  files: Attachment[];
  /** Answers one request to `/chat/completions`. */
  reply(request: NodeJS.ReadableStream): Promise<object>;
  /** The prompt tokens of each request so far. */
  prompts: number[];
}

export function replayOf(task: HardTask, site: string, countTokens: (text: string) => number): Replay {
  const name = `attachment.${task.file?.extension}`;
  const values: Record<string, string> = { site, file: name };
  const remaining = [...task.reference];
  const prompts: number[] = [];

  function nextMessage({ messages, tools, tool_choice }: ChatRequest): object {
    const results = JSON.stringify(messages.filter(({ role }) => role === "tool").at(-1) ?? "");
    values.saved = /Saved as (\S+)/.exec(results)?.[1] ?? values.saved ?? "";
    if (!tools || tool_choice === "none") return { content: "My findings are in the saved pages." };
    const call = remaining.shift();
    if (!call) return { content: `<answer>${task.answer}</answer>` };
    const input = JSON.stringify(call[1]).replace(/\{(site|file|saved)\}/g, (_, key: string) => values[key] ?? "");
    const id = `call_${prompts.length}`;
    return { content: null, tool_calls: [{ id, type: "function", function: { name: call[0], arguments: input } }] };
  }

  return {
    prompts,
    files: task.file ? [{ name, mediaType: "application/octet-stream", bytes: Buffer.from(task.file.content) }] : [],
    async reply(stream) {
      const request = (await json(stream)) as ChatRequest;
      const message = { role: "assistant", ...nextMessage(request) };
      const tokens = countTokens(JSON.stringify([request.tools, request.messages]));
      prompts.push(tokens);
      return {
        object: "chat.completion",
        choices: [{ index: 0, message, finish_reason: "tool_calls" in message ? "tool_calls" : "stop" }],
        usage: { prompt_tokens: tokens, completion_tokens: 50, total_tokens: tokens + 50 },
      };
    },
  };
}
