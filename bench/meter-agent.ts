// The command that bench/meter.ts wraps. It prints the milliseconds of each step's request, direct and metered.
import { json } from "node:stream/consumers";

const STEPS = 40;
const { resultBytes, stream } = (await json(process.stdin)) as { resultBytes: number; stream: boolean };

async function timed(baseUrl: string | undefined, body: string): Promise<number> {
  const started = performance.now();
  const response = await fetch(`${baseUrl}/chat/completions`, { method: "POST", body });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return performance.now() - started;
}

const messages: object[] = [{ role: "user", content: "A question?" }];
const pairs: number[][] = [];
for (let step = 0; step < STEPS; step++) {
  const body = JSON.stringify({ stream, stream_options: stream ? { include_usage: true } : undefined, messages });
  pairs.push([await timed(process.argv[2], body), await timed(process.env.OPENAI_BASE_URL, body)]);
  const call = { id: "call", type: "function", function: { name: "read", arguments: "{}" } };
  const content = "".padEnd(resultBytes, `Line of page ${step}, with "words" on it.\n`);
  messages.push(
    { role: "assistant", content: null, tool_calls: [call] },
    { role: "tool", tool_call_id: "call", content },
  );
}
console.log(JSON.stringify(pairs));
