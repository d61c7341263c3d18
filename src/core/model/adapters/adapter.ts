import type { ModelReply, ModelRequest } from "../../contract/model.js";
import type { Facts } from "../../contract/profile.js";
import type { Host } from "../../settings/host.js";
import type { Endpoint } from "../../settings/model.js";

export type Body = Record<string, unknown>;

/** What some endpoints refuse, and an adapter can then do without. */
export type Feature =
  | "tool_choice"
  | "seed"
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
  /** Claude is cached only on request, and signs its thinking, whatever format it is reached in. */
  isClaude: boolean;
  /** By the names of chat completions. */
  sampling: Facts;
  without: readonly Feature[];
}

export type Dialect = Pick<WireOptions, "isClaude" | "without">;

/** Posts JSON. It rejects with an EndpointFault, however it failed. */
export type Post = (body: string | Uint8Array, signal: AbortSignal) => Promise<{ data: unknown; headers: Headers }>;

/** One wire format. */
export interface Adapter {
  /** The sampling fields that the format has. */
  sampling: readonly string[];
  open(endpoint: Endpoint, host: Host): Promise<Post>;
  write(request: ModelRequest, options: WireOptions): Body;
  /** Undefined when the body is not a reply in this format. */
  read(body: unknown): ModelReply | undefined;
}
