import type { Duplex } from "node:stream";
import { z } from "zod";
import { messageOf } from "../../../core/contract/errors.js";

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
export function serveChannel(stream: Duplex, handlers: Handlers, onMalformed: () => void): void {
  const closed = new AbortController();
  const lines: string[] = [];
  let partial = "";
  let open = 0;

  async function answer({ id, name, input }: z.infer<typeof requestSchema>): Promise<void> {
    const handler = Object.hasOwn(handlers, name) ? handlers[name] : undefined;
    const handled = handler?.(input, closed.signal) ?? Promise.reject(new Error("There is no such function."));
    const { bytes = new Uint8Array(), ...reply }: Reply & { error?: string } = await handled.catch(
      (error: unknown) => ({ error: messageOf(error) }),
    );
    stream.write(`${JSON.stringify({ id, ...reply, size: bytes.length })}\n`);
    await new Promise((resolve) => stream.write(bytes, resolve));
  }

  function fail(): void {
    stream.destroy();
    onMalformed();
  }

  function advance(): void {
    while (open < MAX_CONCURRENT_REQUESTS && lines.length > 0 && !stream.destroyed) {
      const request = parseRequest(lines.shift() ?? "");
      if (!request) return void fail();
      open++;
      void answer(request).then(() => {
        open--;
        advance();
      });
    }
    if (lines.length > 0) stream.pause();
    else stream.resume();
  }

  stream.on("close", () => closed.abort(new Error("Python has ended.")));
  stream.setEncoding("utf8").on("data", (text: string) => {
    const [first = "", ...rest] = text.split("\n");
    const pieces = [partial + first, ...rest];
    partial = pieces.pop() ?? "";
    if (partial.length > MAX_REQUEST_CHARS) return fail();
    for (const piece of pieces) lines.push(piece);
    advance();
  });
}

function parseRequest(line: string): z.infer<typeof requestSchema> | undefined {
  try {
    return requestSchema.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
