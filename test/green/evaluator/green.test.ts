import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { evalResultSchema } from "../../../src/core/contract/result.js";
import { green, purple, rowsIn, streamed, userMessage } from "../../support/agents.js";
import { dataset, indexIn, rightAnswer, taskId } from "../../support/dataset.js";
import { serve } from "../../support/http.js";

async function evaluate(service, agent, config = {}) {
  const events = await streamed(service.url, userMessage(JSON.stringify({ participants: { agent }, config })));
  const { state, message } = events.at(-1).status;
  const artifact = events.find((event) => event.artifact)?.artifact;
  const dir = join(service.runsDir, readdirSync(service.runsDir).at(-1) ?? "");
  return { events, state, said: message?.parts[0].text, artifact, result: artifact?.parts[1].data, dir };
}

/** An A2A 0.3 agent written by hand. `answer(text, response)` gives the result of `message/send`. */
async function legacyAgent(answer) {
  const agent = await serve(async (request, response) => {
    const modes = { defaultInputModes: ["text"], defaultOutputModes: ["text"] };
    const card = {
      name: "Other",
      description: "",
      version: "1",
      protocolVersion: "0.3.0",
      capabilities: {},
      skills: [],
      ...modes,
    };
    if (request.method === "GET") return { ...card, url: agent.url };
    if (request.json.method !== "message/send")
      return { jsonrpc: "2.0", id: request.json.id, error: { code: -32001, message: "Task not found" } };
    const text = await answer(request.json.params.message.parts[0].text, response);
    const result = { kind: "message", role: "agent", messageId: "1", parts: [{ kind: "text", text }] };
    return typeof text === "string" ? { jsonrpc: "2.0", id: request.json.id, result } : undefined;
  });
  return agent;
}

describe("the green", () => {
  it("scores every task, and makes a row of one that fails or hangs", async () => {
    let cancelled;
    const agent = await purple(({ text }, { signal, emit }) => {
      const hang = () => new Promise(() => emit({ type: "note", kind: "info", text: "so far" }));
      if (indexIn(text) === 3) cancelled = signal;
      return [() => rightAnswer(text), () => "wrong", () => Promise.reject(new Error("it broke")), hang][
        indexIn(text)
      ]();
    });
    const { state, artifact, result, dir } = await evaluate(await green(dataset(4)), agent.url, { timeout: 2 });
    expect([state, artifact.name, artifact.parts.map(({ kind }) => kind)]).toEqual([
      "completed",
      "Result",
      ["text", "data"],
    ]);
    expect(evalResultSchema.parse(result)).toMatchObject({
      score: 1,
      max_score: 4,
      accuracy: 25,
      errors: 2,
      complete: true,
    });
    expect(result.task_results.map(({ status }) => status)).toEqual(["answered", "answered", "error", "timeout"]);
    expect(rowsIn(dir).find(({ status }) => status === "error").error).toContain("it broke");
    expect(cancelled.aborted).toBe(true);
    const traces = join(dir, "traces", taskId(3));
    expect(readFileSync(join(traces, readdirSync(traces)[0]), "utf8")).toContain("so far");
  });

  it("sends the attachment in a new conversation, and never gold, steps or id", async () => {
    const agent = await legacyAgent(() => "my-prediction");
    const tasks = dataset(2, (index) => ({ file_name: `${taskId(index)}.txt` }), {
      [`${taskId(0)}.txt`]: "zero",
      [`${taskId(1)}.txt`]: "one",
    });
    const { events } = await evaluate(await green(tasks, { GAIA_AGENT_TOKEN: "agent-token-1" }), agent.url, {
      concurrency: 1,
    });
    const sent = agent.requests.filter(({ json }) => json).map(({ json }) => json.params.message);
    expect(sent.map(({ parts }) => atob(parts[1].file.bytes))).toEqual(["zero", "one"]);
    expect(sent[0].contextId).not.toBe(sent[1].contextId);
    expect(JSON.stringify(agent.requests.map(({ body, headers }) => [body, headers]))).not.toMatch(
      /gold-|secret-steps|1111-2222|agent-token/,
    );
    expect(JSON.stringify(events)).not.toMatch(/gold-|Question \d|my-prediction/);
  });

  it("sends its token to the agent that the operator named", async () => {
    const agent = await purple(({ text }) => rightAnswer(text), { env: { GAIA_AUTH_TOKEN: "agent-token-1" } });
    const service = await green(dataset(1), { GAIA_AGENT_TOKEN: "agent-token-1", GAIA_AGENT_URL: agent.url });
    expect((await evaluate(service, agent.url)).result.score).toBe(1);
  });

  it("sends a task again after a passing fault, and never after a wrong answer", async () => {
    const faults = [
      (response) => response.socket.destroy(),
      (response) => response.writeHead(502).end(),
      (response) => response.writeHead(429).end(),
    ];
    const agent = await legacyAgent((_, response) => faults.shift()?.(response) ?? "wrong");
    const { result } = await evaluate(await green(dataset(1)), agent.url);
    expect(result).toMatchObject({ score: 0, errors: 0 });
    expect(agent.requests.filter(({ json }) => json?.method === "message/send")).toHaveLength(4);
  });

  it("runs as many tasks at once as asked, and starts each clock when its task is sent", async () => {
    const limits = [];
    let [running, most] = [0, 0];
    const agent = await purple(async (question) => {
      limits.push(question.limits);
      most = Math.max(most, ++running);
      await new Promise((resolve) => setTimeout(resolve, 400));
      running--;
      return rightAnswer(question.text);
    });
    await evaluate(await green(dataset(9)), agent.url, { concurrency: 3, timeout: 100, max_steps: 7 });
    expect(most).toBe(3);
    expect(limits).toEqual(Array(9).fill({ maxSteps: 7, maxWait: 600, timeout: expect.closeTo(98.7, 0) }));
  });

  it("waits for a purple that is at its limit", async () => {
    const slowly = ({ text }) => new Promise((resolve) => setTimeout(resolve, 100, rightAnswer(text)));
    const agent = await purple(slowly, { env: { GAIA_MAX_TASKS: "1" } });
    expect((await evaluate(await green(dataset(4)), agent.url)).result).toMatchObject({ score: 4, errors: 0 });
  });

  it("takes a purple's malformed report as absent", async () => {
    const agent = await purple(({ text }, { emit }) => {
      emit({ type: "nonsense" });
      return { reply: rightAnswer(text), endedBy: "whim", usage: { steps: "many" } };
    });
    const { result, dir } = await evaluate(await green(dataset(1)), agent.url);
    expect([result.score, rowsIn(dir)[0]]).toEqual([1, expect.objectContaining({ usage: null, ended_by: null })]);
  });

  it("scores nothing where the gold is a question mark", async () => {
    const { result } = await evaluate(
      await green(dataset(2, () => ({ "Final answer": "?" }))),
      (await purple(() => "")).url,
    );
    expect(result).toMatchObject({
      score: null,
      accuracy: null,
      task_results: [{ is_correct: null }, { is_correct: null }],
    });
  });

  it.each([
    [{ level: 4 }, /no level "4"/],
    [{ task_ids: [2] }, /Position 2 is past the end/],
    [{ task_ids: ["zzz"] }, /No task .* has the id "zzz"/],
    [{ task_ids: [] }, /No tasks are selected/],
    [{ level: 3 }, /level 3/],
    [{ timeout: -1 }, /timeout/],
    [{ shard_index: 2, num_shards: 2 }, /shard_index/],
  ])("rejects %j with the cause", async (config, message) => {
    const { state, said } = await evaluate(await green(dataset(2)), (await purple(() => "")).url, config);
    expect([state, said]).toEqual(["rejected", expect.stringMatching(message)]);
  });

  it("ignores a path in a request, and never falls back to the practice set", async () => {
    const service = await green("gaia", { HF_HOME: dataset(0), HF_HUB_OFFLINE: "1" });
    const { state, said } = await evaluate(service, (await purple(() => "")).url, { dataset: dataset(1) });
    expect([state, said]).toEqual(["failed", expect.stringMatching(/HF_/)]);
  });
});
