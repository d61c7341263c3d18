import type { AttemptContext } from "./attempt.js";
import { Failure, type FailureDetail } from "./failure.js";
import type { BilledExtras } from "./prices.js";
import type { ModelInfo } from "./profile.js";
import type { Image, WorkedExample } from "./tool.js";
import type { Emit, Tokens, ToolCall } from "./trace.js";

export interface AssistantMessage {
  role: "assistant";
  text: string;
  /** Their arguments are always a JSON object: invalid JSON in history makes some servers fail every later request. */
  calls: ToolCall[];
  /** The reply in its own wire format. Endpoints demand their fields back, such as encrypted reasoning. */
  raw?: { format: string; data: unknown };
  /** `text` or `calls` no longer match `raw`. */
  repaired?: boolean;
  /** The history before it has changed, so a signature over that history would be refused. */
  stale?: boolean;
}

export interface UserMessage {
  role: "user";
  text: string;
  images?: Image[] | undefined;
}

export interface ToolMessage {
  role: "tool";
  callId: string;
  text: string;
  images?: Image[] | undefined;
  /** How many characters at the end of `text` are our own words to the model, and not the tool's. */
  remarkChars?: number | undefined;
}

/** Never changed once made, so that what is computed from one can be kept. */
export type Message = { role: "system"; text: string } | UserMessage | AssistantMessage | ToolMessage;

export interface ToolSpec {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: Record<string, unknown>;
  example?: WorkedExample | WorkedExample[] | undefined;
}

export interface Prompt {
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  /** Asks for text and no call. The tools stay in the prompt, so that its cache still hits. */
  answerNow?: boolean;
  /** The text that is asked for is notes, after which the work goes on. */
  isForNotes?: boolean;
  /** Binds the reply to a JSON Schema. */
  schema?: Record<string, unknown>;
  /** Overrides the configured seed. */
  seed?: number;
  /** Turns thinking off for one request, on servers whose chat template can. */
  skipThinking?: boolean;
  /** Set for a call that is no step of the loop, such as `vision`. It is traced under that name. */
  purpose?: string;
}

/** What a model of the user's own is asked. */
export interface ModelRequest extends Prompt {
  signal: AbortSignal;
  emit: Emit;
}

export interface ModelReply {
  /** What goes into history. */
  message: AssistantMessage;
  /** Without thinking or tool-call markup. */
  text: string;
  thinking: string;
  /** With their arguments as the model wrote them, or as repaired. */
  calls: ToolCall[];
  tokens: Tokens;
  extras?: BilledExtras | undefined;
  /** The reply stopped at a token limit, at the endpoint's fault, at a call that cannot be read, or over its content. */
  cut?: "length" | "error" | "malformed" | "refusal" | undefined;
}

export interface Model {
  info: ModelInfo;
  reply(prompt: Prompt, context: AttemptContext): Promise<ModelReply>;
}

/** A model of the user's own, from `--config`. It does its own retries. */
export interface CustomModel {
  info?: Partial<ModelInfo>;
  reply(request: ModelRequest): string | CustomReply | Promise<string | CustomReply>;
}

export interface CustomReply extends Partial<Pick<ModelReply, "text" | "thinking">> {
  cut?: "length" | "error";
  /** `arguments` are an object or its JSON. */
  calls?: { id?: string; name: string; arguments?: unknown }[];
  tokens?: Partial<Tokens>;
  /** Comes back in later requests, as `raw.data` of this reply's message. */
  raw?: unknown;
}

/** The prompt does not fit. `window` is the real size in tokens, where the endpoint names it. */
export class ContextOverflow extends Failure {
  override name = "ContextOverflow";

  constructor(message: string, window?: number, detail?: FailureDetail) {
    super("overflow", message, { ...detail, window });
  }
}

/** Whether the reply came with more than its text and calls. */
export function hasUnusualFields(message: Message): boolean {
  if (message.role !== "assistant" || !message.raw) return false;
  const { format, data } = message.raw;
  if (format !== "chat") return true;
  // Gemini's signatures are fields of its calls.
  const fields = [data, Object(data).tool_calls].flat().flatMap((part) => Object.keys(part ?? {}));
  return fields.some((field) => !["role", "content", "tool_calls", "id", "index", "type", "function"].includes(field));
}

export const NO_TOKENS: Tokens = { prompt: null, cached: null, completion: null, cost: null };

/** A reply as an adapter reads it, before any repair. */
export function replyOf(
  { text, calls, ...rest }: Omit<ModelReply, "message">,
  raw?: AssistantMessage["raw"],
): ModelReply {
  return { ...rest, text, calls, message: { role: "assistant", text, calls, ...(raw && { raw }) } };
}

const IMAGE_TOKENS = 1200;

/** A rough count. It errs high, since tables and code pack few characters a token. */
export function estimateTokens(messages: readonly Message[]): number {
  let bytes = 0;
  let images = 0;
  for (const message of messages) {
    bytes += Buffer.byteLength(message.text) + 40;
    if (message.role === "assistant") bytes += Buffer.byteLength(JSON.stringify(message.calls));
    else if (message.role !== "system") images += message.images?.length ?? 0;
  }
  return Math.ceil(bytes / 3) + images * IMAGE_TOKENS;
}

/** Servers of the user's own. They charge nothing, and their window is what was loaded, whatever the model allows. */
export function isSelfHosted(server: string): boolean {
  return ["llama-server", "gaia-model", "ollama", "vllm", "lm-studio"].includes(server);
}
