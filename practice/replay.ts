/** A scripted model that plays a hard task's reference calls, for the tests and the benchmark. */
import type { IncomingMessage, ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import type { Attachment } from "../src/core/contract/solver.js";
import type { HardTask } from "./tasks/hard/task.js";

interface ChatRequest {
  messages: { role: string; content: unknown }[];
  tools?: unknown[];
  tool_choice?: unknown;
}

export interface Replay {
  files: Attachment[];
  /** Answers as an OpenAI-compatible endpoint. */
  serve(request: IncomingMessage, response: ServerResponse): Promise<void>;
  /** The prompt tokens of each request so far. */
  prompts: number[];
}

/** A chain of 30 pages takes more than the default once sub-agents report too. */
export const MAX_STEPS = 60;

/** What the reference calls need, beside ffmpeg and tesseract. */
export const PYTHON_PACKAGES = ["pandas", "requests", "lxml", "matplotlib", "pillow", "yt-dlp[default]"];

/** The model has no vision, so what a picture shows comes back as text, through OCR. */
export function replaySettings(model: string, site: string): Record<string, string> {
  return {
    OPENAI_BASE_URL: `${model}/v1`,
    OPENAI_MODEL: "reference",
    GAIA_SEARCH_PROVIDERS: "searxng",
    SEARXNG_URL: site,
    GAIA_ALLOW_HOSTS: site,
  };
}

export function showsAnswer(result: string, { answer }: HardTask): boolean {
  return new RegExp(`\\b${answer}\\b`).test(result);
}

export function replayOf(task: HardTask, site: string, countTokens: (text: string) => number): Replay {
  const name = `attachment.${task.file?.extension}`;
  const values: Record<string, string> = { site, file: name };
  /** The loops that are running, the innermost last. */
  const loops = [{ calls: [...task.reference], report: `<answer>${task.answer}</answer>` }];
  const filled = (text: string): string =>
    text.replace(/\{(site|file|saved)\}/g, (_, key: string) => values[key] ?? "");
  const prompts: number[] = [];

  function nextMessage({ messages, tools, tool_choice }: ChatRequest): object {
    const results = JSON.stringify(messages.filter(({ role }) => role === "tool").at(-1) ?? "");
    values.saved = /Saved as (\S+)/.exec(results)?.[1] ?? values.saved ?? "";
    if (!tools || tool_choice === "none") return { content: "My findings are in the saved pages." };
    const call = loops.at(-1)?.calls.shift();
    if (!call) return { content: filled(loops.pop()?.report ?? "") };
    if (call[2]) loops.push({ ...call[2], calls: [...call[2].calls] });
    const input = filled(JSON.stringify(call[1]));
    const id = `call_${prompts.length}`;
    return { content: null, tool_calls: [{ id, type: "function", function: { name: call[0], arguments: input } }] };
  }

  return {
    prompts,
    files: task.file ? [{ name, mediaType: "application/octet-stream", bytes: Buffer.from(task.file.content) }] : [],
    async serve(stream, response) {
      if (stream.method !== "POST") return void response.writeHead(404).end();
      const request = (await json(stream)) as ChatRequest;
      const message = { role: "assistant", ...nextMessage(request) };
      const tokens = countTokens(JSON.stringify([request.tools, request.messages]));
      prompts.push(tokens);
      const completion = {
        object: "chat.completion",
        choices: [{ index: 0, message, finish_reason: "tool_calls" in message ? "tool_calls" : "stop" }],
        usage: { prompt_tokens: tokens, completion_tokens: 50, total_tokens: tokens + 50 },
      };
      response.setHeader("content-type", "application/json").end(JSON.stringify(completion));
    },
  };
}
