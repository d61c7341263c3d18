import type { ModelReply, Prompt } from "../../contract/model.js";
import type { Facts } from "../../contract/profile.js";
import type { Json } from "../../text/json.js";

/** What some endpoints refuse, and an adapter can then do without. */
export type Feature =
  | "stream"
  | "tool_choice"
  | "seed"
  | "prompt_cache_key"
  /** The top-level field that lets the endpoint place the cache mark. */
  | "cache_control"
  /** Cache marks on single messages. */
  | "cache_marks"
  | "encrypted_reasoning"
  | "adaptive_thinking"
  /** Fields of our own earlier replies that are not part of the standard. */
  | "reply_fields"
  /** A user turn straight after a tool result, which is how images reach most formats. */
  | "user_after_tool";

export interface WireOptions {
  model: string;
  server: string;
  /** In whatever format they are reached, Claude is cached only on request, and both sign their thinking. */
  family: "claude" | "gemini" | undefined;
  /** By the names of chat completions. */
  sampling: Facts;
  without: readonly Feature[];
}

export type Dialect = Pick<WireOptions, "family" | "without">;

/** One wire format. */
export interface Adapter {
  /** The sampling fields that the format has. */
  sampling: readonly string[];
  write(prompt: Prompt, options: WireOptions): Json;
  /** Undefined when the body is not a reply in this format. */
  read(body: unknown): ModelReply | undefined;
}
