import { existsSync, readdirSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { executor } from "../../support/agents.js";
import { calls, completion, httpError, scriptedModel, silence } from "../../support/model.js";

const tool = (name, run, fields = {}) => ({
  name,
  description: "A tool.",
  input: z.object({ n: z.number().optional() }),
  run,
  ...fields,
});
const echo = tool("echo", ({ n }) => `got ${n}`);
const file = (name, text) => ({ name, mediaType: "text/plain", bytes: Buffer.from(text) });
const done = "<answer>ok</answer>";

async function run(script, { tools = [echo], env = {}, text = "A question?", ...question } = {}) {
  const model = await scriptedModel(script);
  const agent = await executor({ ...model.env, ...env }, { tools });
  return { ...(await agent.ask(text, question)), bodies: model.bodies };
}

const resultsIn = (body) => body.messages.filter(({ role }) => role === "tool").map(({ content }) => content);

describe("the loop", () => {
  it("only appends to its history, and counts what it used", async () => {
    const { bodies, usage, events } = await run([calls(["echo", { n: 1 }]), calls(["echo", { n: 2 }]), done]);
    expect(bodies[2].messages.slice(0, 4)).toEqual(bodies[1].messages);
    expect(bodies[1].messages.slice(0, 2)).toEqual(bodies[0].messages);
    expect(usage).toMatchObject({ steps: 3, tool_calls: 2, tool_errors: 0, prompt_tokens: 300, completion_tokens: 30 });
    const types = events.map(({ type }) => type).filter((type) => type !== "context");
    expect(types).toEqual(["prompt", "model", "tool", "model", "tool", "model"]);
  });

  it.each([
    ["Put it in <answer></answer>.", "<answer>ok</answer>"],
    ["Finish with FINAL ANSWER: [YOUR FINAL ANSWER].", "FINAL ANSWER: ok"],
    ["What is it?", "ok"],
  ])("answers %j in the form that it asks for", async (text, reply) => {
    expect((await run([`Some reasoning.\n${done}`], { text })).reply).toBe(reply);
  });

  it("gives unknown tools, bad arguments and a tool's failure back as errors", async () => {
    const broken = tool("broken", () => Promise.reject(new Error("it broke")));
    const step = calls(["nope", {}], ["echo", { n: [1] }], ["broken", {}], ["echo", { n: "3" }], ["echo", { n: null }]);
    const { bodies, usage } = await run([step, done], { tools: [echo, broken] });
    expect(resultsIn(bodies[1])).toEqual([
      expect.stringMatching(/^Error: There is no tool "nope".*echo/),
      expect.stringMatching(/^Error: Bad arguments for echo\(n\)/),
      "Error: it broke",
      "got 3",
      "got undefined",
    ]);
    expect(usage.tool_errors).toBe(3);
  });

  it("runs one step's calls at once, and a stateful tool's in order", async () => {
    const waiting = [];
    const meet = tool(
      "meet",
      () => new Promise((resolve) => waiting.push(resolve) === 2 && waiting.map((each) => each("met"))),
    );
    const order = [];
    const slow = ({ n }) => new Promise((resolve) => setTimeout(() => resolve(order.push(n)), n));
    const step = calls(["meet", {}], ["meet", {}], ["session", { n: 50 }], ["session", { n: 0 }]);
    const { bodies } = await run([step, done], { tools: [meet, tool("session", slow, { stateful: true })] });
    expect([resultsIn(bodies[1]).slice(0, 2), order]).toEqual([
      ["met", "met"],
      [50, 0],
    ]);
  });

  it("gives each task a folder with its attachments at the top, and removes it", async () => {
    let folder;
    const look = tool("look", (_, { workspace }) => {
      folder = workspace.folder;
      return readdirSync(folder).sort().join();
    });
    const files = [file("../../up.txt", "small text"), file("up.txt", "x".repeat(50_000))];
    const { bodies } = await run([calls(["look", {}]), done], { tools: [look], files });
    expect(resultsIn(bodies[1])).toEqual(["up-2.txt,up.txt"]);
    expect(bodies[0].messages[1].content).toMatch(/small text[\s\S]*up-2\.txt/);
    expect(bodies[0].messages[1].content).not.toContain("x".repeat(1000));
    expect(existsSync(folder)).toBe(false);
  });

  it("keeps keys out of its trace and reply", async () => {
    const env = { SERPER_API_KEY: "serper-key-123" };
    const { bodies: _, ...attempt } = await run([calls(["leak", {}]), "serper-key-123"], {
      tools: [tool("leak", () => "serper-key-123")],
      env,
    });
    expect(JSON.stringify(attempt)).not.toContain("serper-key-123");
  });
});

describe("a last call gets an answer", () => {
  it("at the last step", async () => {
    const { reply, endedBy, bodies } = await run([calls(["echo", { n: 1 }]), calls(["echo", { n: 2 }]), done], {
      limits: { maxSteps: 3 },
    });
    expect([reply, endedBy]).toEqual(["ok", "steps"]);
    expect(bodies[2].messages.at(-1).content).toMatch(/^got 2\n\nYou are out of steps/);
  });

  it("within the operator's caps, whatever the caller asks for", async () => {
    expect((await run([done], { limits: { maxSteps: 99 }, env: { GAIA_TASK_MAX_STEPS: "1" } })).endedBy).toBe("steps");
    const dear = completion(calls(["echo", {}]), { usage: { cost: 0.2 } });
    const env = { GAIA_TASK_MAX_COST: "0.1" };
    expect((await run([dear, done], { env: { ...env, GAIA_PRICES: "1,1" } })).endedBy).toBe("cost");
    await expect(run([calls(["echo", {}])], { env })).rejects.toThrow(/GAIA_PRICES/);
  });

  it.each([
    ["a tool", [calls(["hang", {}]), done]],
    ["the model", [silence, done]],
  ])("when %s hangs until near the deadline", async (_, script) => {
    const attempt = await run(script, { tools: [tool("hang", () => new Promise(() => {}))], limits: { timeout: 6 } });
    expect(attempt).toMatchObject({ reply: "ok", endedBy: "deadline" });
  });

  it("from a model that repeats itself, after one warning", async () => {
    const same = () => calls(["echo", { n: 1 }]);
    const { endedBy, bodies } = await run([same, same, same, done]);
    expect(endedBy).toBe("repetition");
    expect(resultsIn(bodies[2])[1]).toContain("You made this call before");
  });

  it("from a model that says nothing", async () => {
    expect(await run(["", "", "", done])).toMatchObject({ reply: "ok", endedBy: "repetition" });
  });

  it("from a model that goes on calling tools", async () => {
    const { reply, bodies } = await run([calls(["echo", { n: 1 }]), calls(["echo", { n: 2 }]), done], {
      limits: { maxSteps: 2 },
    });
    expect([reply, bodies[2].tools]).toEqual(["ok", undefined]);
    expect(bodies[2].messages[1].content).toMatch(/A question\?[\s\S]*got 1/);
  });

  it("from a model that ends in prose", async () => {
    expect((await run(["It is a long story. ".repeat(20), done])).reply).toBe("ok");
  });

  it("when nothing more can be blanked, or the endpoint refuses the history", async () => {
    const overflow = httpError(400, { error: { code: "context_length_exceeded", message: "x" } });
    expect(await run([calls(["echo", {}]), overflow, overflow, done])).toMatchObject({
      reply: "ok",
      endedBy: "context",
    });
    const refusal = httpError(400, { error: { message: "template error" } });
    expect(await run([calls(["echo", {}]), refusal, done])).toMatchObject({ reply: "ok", endedBy: "fault" });
  });

  it("unless the model stays silent, which is a time-out", async () => {
    await expect(run(silence, { limits: { timeout: 0.5 } })).rejects.toMatchObject({ kind: "timeout" });
  });
});
