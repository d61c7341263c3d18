import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { LoopLimits } from "../../../src/purple/agent/limits.js";
import { FULL_PROMPT, NOTES_PROMPT, SHORT_PROMPT } from "../../../src/purple/agent/prompt.js";
import { executor } from "../../support/agents.js";
import { attemptContext } from "../../support/attempt.js";
import { tempFolder } from "../../support/files.js";
import { calls, completion, scriptedModel } from "../../support/model.js";

const done = "<answer>ok</answer>";
const tool = (name, run, fields = {}) => ({
  name,
  description: "A tool.",
  input: z.object({ n: z.number().optional() }),
  run,
  ...fields,
});
const page = tool("page", ({ n }) => `${n} ${"word ".repeat(50_000)}`);
const resultsIn = (body) => body.messages.filter(({ role }) => role === "tool").map(({ content }) => content);
const asksForNotes = (body) => body.messages.at(-1).content.endsWith(NOTES_PROMPT);

/** The model takes `steps` in turn, writes notes when it is asked, and counts `charsPerToken` characters a token. */
async function research(steps, { tools = [page], env = {}, charsPerToken = 4, maxSteps = 250 } = {}) {
  const left = [...steps];
  let notes = 0;
  const model = await scriptedModel((body) => {
    const step = asksForNotes(body) ? `Notes number ${++notes}.` : (left.shift() ?? done);
    const usage = { prompt_tokens: Math.ceil(JSON.stringify(body).length / charsPerToken), completion_tokens: 10 };
    return completion(typeof step === "function" ? step(body) : step, { usage });
  });
  const names = [...tools.map(({ name }) => name), "read_file"].join();
  const agent = await executor({ ...model.env, GAIA_TOOLS: names, GAIA_CONTEXT_WINDOW: "16000", ...env }, { tools });
  const attempt = await agent.ask("A question?", { limits: { maxSteps } });
  const compactions = attempt.events.filter(({ kind }) => kind === "compaction").length;
  return { ...attempt, bodies: model.bodies, compactions, notes };
}

const pages = (count) => Array.from({ length: count }, (_, n) => calls(["page", { n }]));

describe("a full window", () => {
  it("gives a result an eighth, and moves old ones out in batches", async () => {
    const { bodies, compactions } = await research(pages(16), {
      env: { GAIA_CONTEXT_WINDOW: "8000" },
      charsPerToken: 3,
    });
    expect(resultsIn(bodies[1])[0].length).toBeLessThanOrEqual(3000);
    expect(resultsIn(bodies[1])[0]).toContain("cut from 250002 characters");
    expect(Math.max(...bodies.map((body) => JSON.stringify(body).length / 3))).toBeLessThan(8000);
    expect(compactions).toBeLessThanOrEqual(4);
    expect(resultsIn(bodies.at(-1)).at(-1)).toMatch(/^15 word/);
  });

  it("keeps each result in the file that its placeholder names", async () => {
    const reread = (body) => calls(["read_file", { path: /kept in (\S+\.txt)/.exec(resultsIn(body)[0])[1] }]);
    const { bodies } = await research([...pages(12), reread]);
    expect(resultsIn(bodies.at(-1)).at(-1)).toContain("0 word word");
  });

  it("asks for notes once before each compaction, while all is still there, and they stay and cost no step", async () => {
    const { bodies, compactions, notes, usage, endedBy } = await research(pages(24), { maxSteps: 30 });
    expect([notes, usage.steps, endedBy]).toEqual([compactions, 25, "answer"]);
    expect(notes).toBeGreaterThan(1);
    expect(resultsIn(bodies.find(asksForNotes))[0]).toMatch(/^0 word/);
    expect(JSON.stringify(bodies.at(-1))).toMatch(/Notes number 1\..*Notes number 2\./);
  });

  it("goes by the endpoint's count of tokens, not by characters", async () => {
    expect((await research(pages(12), { charsPerToken: 8 })).compactions).toBe(0);
    const { bodies, compactions } = await research(pages(6), { charsPerToken: 2 });
    expect([compactions, Math.max(...bodies.map((body) => JSON.stringify(body).length / 2)) < 16_000]).toEqual([
      1,
      true,
    ]);
  });

  it("moves whole steps out when the model's own words fill it, and stays rare over 200 steps", async () => {
    const wordy = Array.from({ length: 200 }, (_, n) => ({
      ...calls(["echo", { n }]),
      content: "I think. ".repeat(60),
    }));
    let files;
    const echo = tool("echo", ({ n }, { workspace: { folder } }) => {
      files = readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]);
      return `got ${n}`;
    });
    const { bodies, compactions, endedBy } = await research(wordy, { tools: [echo] });
    expect([endedBy, compactions <= 6]).toEqual(["answer", true]);
    expect(Math.max(...bodies.map((body) => JSON.stringify(body).length / 4))).toBeLessThan(16_000);
    const [name, text] = files.find(([name]) => name.startsWith("steps-1-"));
    expect([bodies.at(-1).messages[1].content.includes(name), text.includes("got 0")]).toEqual([true, true]);
  });

  it("never writes through a link that the task's code left", async () => {
    const outside = join(tempFolder(), "outside.txt");
    writeFileSync(outside, "untouched");
    const link = tool("link", (_, { workspace }) => symlinkSync(outside, join(workspace.folder, "result-2-1.txt")));
    const { bodies } = await research([calls(["link", {}]), ...pages(12)], { tools: [page, link] });
    expect([readFileSync(outside, "utf8"), resultsIn(bodies.at(-1))[1]]).toEqual([
      "untouched",
      expect.stringContaining("result-2-1_2.txt"),
    ]);
  });
});

describe("the budget", () => {
  it("is in the first message with today's date, and the model is told once when little is left", async () => {
    const echo = tool("echo", ({ n }) => `got ${n}`);
    const { bodies } = await research(
      Array.from({ length: 9 }, (_, n) => calls(["echo", { n }])),
      { tools: [echo], maxSteps: 10 },
    );
    expect(bodies[0].messages[1].content).toMatch(
      new RegExp(`^Today's date is ${new Date().getFullYear()}-\\d\\d-\\d\\d. You have 10 steps and 15 minutes`),
    );
    expect(resultsIn(bodies.at(-1)).filter((text) => text.includes("are left"))).toEqual([
      expect.stringMatching(/^got 6\n\n\[Only 3 steps/),
    ]);
  });

  it("goes on after one reply of 21 s in 60, and keeps room for the answer after a second", () => {
    const context = attemptContext({ maxWait: 60 });
    using budget = new LoopLimits({ seconds: 60, steps: 40 }, context);
    const after = (seconds) => {
      context.clock.refund(-seconds);
      budget.timeCall(seconds);
      return budget.reached();
    };
    expect([after(21), after(1), after(15)]).toEqual([undefined, undefined, "deadline"]);
  });
});

describe("the prompt and tools", () => {
  const zoom = tool("zoom", ({ n }) => `got ${n}`, { short: { description: "Short.", input: z.object({}) } });

  it("are full for a capable model, and state the cap on calls", async () => {
    const [{ messages, tools }] = (await research([], { tools: [zoom] })).bodies;
    expect([messages[0].content, tools.at(-1).function.description]).toEqual([FULL_PROMPT, "A tool."]);
    expect(FULL_PROMPT).toContain("at most 16 calls");
  });

  it("are short for a tiny one, whose first message is the question alone", async () => {
    const [{ messages }] = (await research([], { tools: [zoom], env: { GAIA_TOOL_CALLS: "schema" } })).bodies;
    expect(messages[0].content.startsWith(SHORT_PROMPT)).toBe(true);
    expect([messages[0].content.includes("- zoom(): Short."), messages.at(-1).content]).toEqual([true, "A question?"]);
  });
});

it("a call that reads the task's files waits for an earlier one that writes them, and others do not", async () => {
  const order = [];
  const write = async (_, { workspace }) => {
    await new Promise((resolve) => setTimeout(resolve, 30));
    writeFileSync(join(workspace.folder, "new.txt"), "fresh");
    return order.push("write");
  };
  const tools = [tool("write", write, { files: "writes" }), tool("other", () => order.push("other"))];
  const { bodies } = await research([calls(["write", {}], ["read_file", { path: "new.txt" }], ["other", {}])], {
    tools,
  });
  expect([resultsIn(bodies[1])[1], order]).toEqual([expect.stringContaining("fresh"), ["other", "write"]]);
});
