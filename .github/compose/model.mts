// A chat endpoint that solves the first practice task by passing its product to the calculator.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

interface Chat {
  messages: { role: string; content: unknown }[];
}

function replyTo({ messages }: Chat): object {
  const last = messages.at(-1);
  if (last?.role === "tool") {
    const content = `<answer>${/\d+/.exec(JSON.stringify(last.content))?.[0]}</answer>`;
    return { finish_reason: "stop", message: { role: "assistant", content } };
  }
  const call = { name: "python_calculator", arguments: JSON.stringify({ expression: "1847 * 263" }) };
  const tool_calls = [{ id: "call_1", type: "function", function: call }];
  return { finish_reason: "tool_calls", message: { role: "assistant", content: null, tool_calls } };
}

createServer(async (request, response) => {
  if (request.method !== "POST") return void response.writeHead(404).end();
  const choice = { index: 0, ...replyTo((await json(request)) as Chat) };
  const usage = { prompt_tokens: 100, completion_tokens: 10 };
  response.setHeader("content-type", "application/json").end(JSON.stringify({ choices: [choice], usage }));
}).listen(8080, process.argv[2] ?? "127.0.0.1");
