import { GaiaError } from "../contract/errors.js";
import type { ModelInfo } from "../contract/profile.js";
import type { WorkedExample } from "../contract/tool.js";
import type { Emit, Tokens, ToolCall } from "../contract/trace.js";

export type Part = { type: "text"; text: string } | { type: "image_url"; image_url: { url: string } };

export interface WireCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

/** Goes back into history as it came, unknown fields included: several endpoints demand their own fields back. */
export interface AssistantMessage {
  role: "assistant";
  content?: unknown;
  tool_calls?: WireCall[];
  [field: string]: unknown;
}

export type Message =
  | { role: "system"; content: string }
  | { role: "user"; content: string | Part[] }
  | { role: "tool"; tool_call_id: string; content: string }
  | AssistantMessage;

export interface ToolSpec {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: Record<string, unknown>;
  example?: WorkedExample | WorkedExample[] | undefined;
}

export interface ModelRequest {
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  /** Asks for an answer and no call. The tools stay in the prompt, so that its cache still hits. */
  answerNow?: boolean;
  /** Binds the reply to a JSON Schema. */
  schema?: Record<string, unknown>;
  /** Overrides the configured seed. */
  seed?: number;
  signal: AbortSignal;
  emit: Emit;
}

export interface ModelReply {
  message: AssistantMessage;
  /** Without thinking. */
  text: string;
  thinking: string;
  /** With their arguments as the model wrote them, or as repaired. */
  calls: ToolCall[];
  tokens: Tokens;
  /** The reply stopped at a token limit. */
  cutOff: boolean;
}

export interface Model {
  info: ModelInfo;
  reply(request: ModelRequest): Promise<ModelReply>;
}

/** The prompt does not fit. `window` is the real size in tokens, where the endpoint names it. */
export class ContextOverflow extends GaiaError {
  override name = "ContextOverflow";

  constructor(
    message: string,
    readonly window?: number,
  ) {
    super(message);
  }
}

/** A rough count for endpoints that give none. It errs high, since tables and code pack few characters a token. */
export function estimateTokens(messages: readonly Message[]): number {
  const ofText = (text: string): number => Math.ceil(Buffer.byteLength(text) / 3);
  const ofMessage = (message: Message): number => {
    if (message.role !== "user" || typeof message.content === "string") return ofText(JSON.stringify(message));
    return message.content.reduce((sum, part) => sum + (part.type === "text" ? ofText(part.text) : 1000), 0);
  };
  return messages.reduce((sum, message) => sum + ofMessage(message), 0);
}

export function textOf(message: Message | undefined): string {
  if (typeof message?.content === "string") return message.content;
  if (message?.role !== "user") return "";
  return message.content.map((part) => (part.type === "text" ? part.text : "")).join("\n");
}
