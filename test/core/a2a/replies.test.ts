import { describe, expect, it } from "vitest";
import { connect } from "../../../src/core/a2a/client.js";
import { remoteSolver } from "../../../src/core/a2a/remote-solver.js";
import { extractAnswer } from "../../../src/core/answers/extract.js";
import { attemptContext } from "../../support/attempt.js";
import { serve } from "../../support/http.js";
import { purpleOf } from "../../support/settings.js";
import reported from "./replies.json" with { type: "json" };

const text = (text, metadata) => ({ kind: "text", text, metadata });
const draft = "Perhaps <answer>12</answer>.";
const thought = text(draft, { adk_thought: true });
const toolCall = { kind: "data", data: { name: "add" }, metadata: { adk_type: "function_call" } };

/** `status` is the final status, and `progress` an earlier one. */
const cases = [
  ...reported,
  { id: "thought-in-its-own-artifact", artifacts: [[text("417")], [thought]] },
  { id: "thought-by-type", artifacts: [[text(draft, { type: "thinking" }), text("417")]] },
  { id: "thought-with-another-prefix", artifacts: [[text(draft, { kagent_thought: true }), text("417")]] },
  { id: "thought-flag-off", artifacts: [[text("417", { adk_thought: false })]] },
  { id: "thought-in-status", artifacts: [[text("417")]], status: [thought] },
  { id: "thought-before-status-answer", artifacts: [[thought]], status: [thought, text("417")] },
  { id: "tool-call-beside-status-answer", artifacts: [[toolCall]], status: "417" },
  { id: "preamble-in-an-earlier-artifact", artifacts: [[text("Let me add."), toolCall], [text("417")]] },
  { id: "preamble-in-the-same-artifact", artifacts: [[text("Let me add."), toolCall, text("417")]] },
  { id: "answer-before-a-last-call", artifacts: [[text("<answer>417</answer>"), toolCall], [text("Done")]] },
  { id: "a-chunk-an-artifact", artifacts: ["<ans", "wer>", "4", "17", "</answer>"].map((chunk) => [text(chunk)]) },
  { id: "a-line-in-chunks", artifacts: ["FINAL", " ", "ANSWER:", " 4", "17"].map((chunk) => [text(chunk)]) },
  { id: "a-bare-answer-in-chunks", artifacts: [[text("4")], [text("17")]] },
  { id: "whole-texts-stay-apart", artifacts: [[text("Notes")], [text("FINAL ANSWER: 417")], [text("Sources: a log")]] },
  { id: "null-metadata", artifacts: [[text("417", null)]] },
  { id: "chunks-in-status", artifacts: [], status: [text("<answer>4"), text("17</answer>")] },
  { id: "blank-artifact-beside-status", artifacts: [[text("")], [text("\n")]], status: "417" },
  { id: "empty-artifact-with-the-same-id", artifacts: [[text("417")], [text("")], []], sameId: true },
  { id: "final-answer-line-in-status", artifacts: [[text("Notes.")]], status: "FINAL ANSWER: 417" },
  { id: "bare-artifact-beside-done", artifacts: [[text("417")]], status: "Done" },
  { id: "draft-in-progress", artifacts: [[text("417")]], progress: draft },
  { id: "answer-only-in-progress", artifacts: [], progress: "417" },
];

function agentMessage(parts) {
  if (parts === undefined) return undefined;
  return { kind: "message", role: "agent", messageId: "m", parts: typeof parts === "string" ? [text(parts)] : parts };
}

/** An A2A 0.3 agent that ends its task as the case says. */
async function agentFor({ artifacts, status, progress, sameId, cardPath = "agent-card.json" }, streaming) {
  const outputs = artifacts.map((parts, at) => ({ artifactId: sameId ? "a" : `a${at}`, parts }));
  const completed = { state: "completed", message: agentMessage(status) };
  const [task, update] = [
    { kind: "task", id: "t", contextId: "c" },
    { taskId: "t", contextId: "c" },
  ];
  const events = [
    { ...task, status: { state: "working", message: agentMessage(progress) } },
    ...outputs.map((artifact) => ({ kind: "artifact-update", ...update, artifact })),
    { kind: "status-update", ...update, status: completed, final: true },
  ];
  const server = await serve(({ method, url, json }, response) => {
    if (method === "GET") return url === `/.well-known/${cardPath}` ? card : response.writeHead(404).end();
    const reply = (result) => ({ jsonrpc: "2.0", id: json.id, result });
    const history = progress ? [agentMessage(progress)] : [];
    if (!streaming) return reply({ ...task, status: completed, artifacts: outputs, history });
    response.writeHead(200, { "content-type": "text/event-stream" });
    return response.end(events.map((event) => `data: ${JSON.stringify(reply(event))}\n\n`).join(""));
  });
  const card = {
    name: "Another team's agent",
    description: "",
    version: "1",
    protocolVersion: "0.3.0",
    url: server.url,
    capabilities: { streaming },
    defaultInputModes: ["text"],
    defaultOutputModes: ["text"],
    skills: [],
  };
  return server.url;
}

async function replyFrom(url) {
  const { signal } = new AbortController();
  const solver = remoteSolver(await connect(url, { host: purpleOf({}).host, signal }));
  return (await solver({ text: "Q?", files: [], limits: {} }, attemptContext())).reply;
}

describe.each([true, false])("another team's agent, streaming: %s", (streaming) => {
  it.each(cases)("has its answer read: $id", async (reply) => {
    expect(extractAnswer(await replyFrom(await agentFor(reply, streaming)))).toBe("417");
  });

  it("has no answer if it only thought", async () => {
    expect(await replyFrom(await agentFor({ artifacts: [[thought]], progress: [thought] }, streaming))).toBe("");
  });
});
