import type { Duplex } from "node:stream";
import { Semaphore } from "es-toolkit";
import { z } from "zod";
import { messageOf } from "../../../core/contract/errors.js";
import { parseJson } from "../../../core/text/json.js";

export interface Reply {
  value?: unknown;
  bytes?: Uint8Array;
}

/** What the executor does for the code, by name. The input comes from the model's code, and may be anything. */
export type Handlers = Record<string, (input: unknown, signal: AbortSignal) => Promise<Reply>>;

/** `assets/sandbox/gaia_channel.py` refuses more, so only code that writes to the descriptor itself can pass it. */
const MAX_REQUEST_CHARS = 4 << 20;
const MAX_CONCURRENT_REQUESTS = 8;

const requestSchema = z.object({ id: z.number(), name: z.string(), input: z.unknown() });

/**
 * Serves the code's requests until the stream closes, which aborts those in progress. It reads no further while many
 * are open or their replies lie unread, so the code cannot make this process hold much.
 */
export async function serveChannel(stream: Duplex, handlers: Handlers, onMalformed: () => void): Promise<void> {
  const closed = new AbortController();
  stream.on("close", () => closed.abort(new Error("Python has ended.")));

  async function answer({ id, name, input }: z.infer<typeof requestSchema>): Promise<void> {
    const handler = Object.hasOwn(handlers, name) ? handlers[name] : undefined;
    const handled = handler?.(input, closed.signal) ?? Promise.reject(new Error("There is no such function."));
    const { bytes = new Uint8Array(), ...reply }: Reply & { error?: string } = await handled.catch(
      (error: unknown) => ({ error: messageOf(error) }),
    );
    stream.write(`${JSON.stringify({ id, ...reply, size: bytes.length })}\n`);
    await new Promise((resolve) => stream.write(bytes, resolve));
  }

  const turns = new Semaphore(MAX_CONCURRENT_REQUESTS);
  let partial = "";
  for await (const text of stream.setEncoding("utf8")) {
    const lines: string[] = text.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    if (partial.length > MAX_REQUEST_CHARS) return onMalformed();
    for (const line of lines) {
      await turns.acquire();
      if (stream.destroyed) return;
      const request = parseJson(requestSchema, line);
      if (!request) return onMalformed();
      void answer(request).then(() => turns.release());
    }
  }
}
