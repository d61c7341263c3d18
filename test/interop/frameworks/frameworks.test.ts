import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, it, onTestFinished } from "vitest";
import { assess } from "../../agentbeats/support.js";
import { green, rowsIn } from "../../support/agents.js";
import { dataset, indexIn } from "../../support/dataset.js";
import { serve } from "../../support/http.js";
import { python, tools } from "../tools.js";

// Each model thinks of a wrong answer, calls a tool, thinks again, and replies with the tool's result in pieces.
const DRAFT = "Perhaps <answer>12</answer>. No, redo it.";
const PREAMBLE = "Let me add them.";

/** The reply is bare for task 0, and tagged for task 1. */
const piecesOf = (index, sum) => (index === 0 ? [sum.slice(0, 1), sum.slice(1)] : ["So: <ans", `wer>${sum}</answer>`]);

function events(response, list) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  return response.end(list.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
}

function gemini({ url, json, body }, response) {
  const result = json.contents.at(-1).parts[0].functionResponse?.response.result;
  const spoken = result
    ? piecesOf(indexIn(body), String(result)).map((text) => ({ text }))
    : [{ text: PREAMBLE }, { functionCall: { name: "add", args: { a: 400, b: 17 } } }];
  const parts = [{ text: DRAFT, thought: true }, ...spoken];
  const reply = (parts, finishReason) => ({ candidates: [{ content: { role: "model", parts }, finishReason }] });
  if (!url.includes("stream")) return reply(parts, "STOP");
  return events(
    response,
    parts.map((part) => reply([part], part === parts.at(-1) ? "STOP" : undefined)),
  );
}

function openAi({ json, body }, response) {
  const { role, content } = json.messages.at(-1);
  const call = { index: 0, id: "call_1", type: "function", function: { name: "add", arguments: '{"a":400,"b":17}' } };
  // Strands glues a preamble to the reply with nothing to tell them apart, so a bare reply gets none.
  const spoken =
    role === "tool"
      ? piecesOf(indexIn(body), /\d+/.exec(JSON.stringify(content))[0]).map((content) => ({ content }))
      : [{ content: indexIn(body) === 0 ? "" : PREAMBLE }, { tool_calls: [call] }];
  const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
  const deltas = [{ role: "assistant", reasoning_content: DRAFT }, ...spoken];
  return events(response, [...deltas.map((delta) => chunk(delta)), chunk({}, role === "tool" ? "stop" : "tool_calls")]);
}

/** The URLs of a framework's agents, by variant. */
async function startAgents(framework, modelUrl) {
  const child = spawn(...python(framework, `frameworks/${framework}_agents.py`, modelUrl), {
    env: { GOOGLE_API_KEY: "none", OTEL_SDK_DISABLED: "true" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  for await (const line of createInterface({ input: child.stdout })) return JSON.parse(line);
  throw new Error(`The agents of ${framework} did not start.`);
}

/** The agent behind a card that says it does not stream, so that it is polled. */
async function polled(agentUrl) {
  const card = await (await fetch(`${agentUrl}/.well-known/agent-card.json`)).json();
  const proxy = await serve(async ({ method, body, headers }) => {
    if (method === "GET") return { ...card, capabilities: { streaming: false } };
    const forwarded = { "content-type": "application/json", "a2a-version": headers["a2a-version"] };
    return (await fetch(agentUrl, { method, body, headers: forwarded })).json();
  });
  return proxy.url;
}

async function answersOf(agentUrl) {
  const { url, runsDir } = await green(dataset(2, () => ({ "Final answer": "417" })));
  await assess(url, agentUrl);
  return rowsIn(join(runsDir, readdirSync(runsDir)[0])).map((row) => row.is_correct || row.error || row.reply);
}

describe.skipIf(!tools)("our green", () => {
  it.each([
    ["adk", gemini],
    ["strands", openAi],
  ])("scores what an agent built on %s answers, and not what it thought", async (framework, model) => {
    const agents = await startAgents(framework, (await serve(model)).url);
    for (const [variant, url] of Object.entries(agents)) {
      expect.soft(await answersOf(url), `${variant}, streaming`).toEqual([true, true]);
      expect.soft(await answersOf(await polled(url)), `${variant}, polled`).toEqual([true, true]);
    }
  });
});
