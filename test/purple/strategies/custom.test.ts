import { describe, expect, it } from "vitest";
import { z } from "zod";
import { stopsRun } from "../../../src/core/contract/failure.js";
import { executor } from "../../support/agents.js";
import { until } from "../../support/cli.js";
import { calls, httpError, questionIn, scriptedModel } from "../../support/model.js";
import { hanging, says } from "./support.js";

async function running(mine, script, settings = {}) {
  const model = await scriptedModel(script);
  return { model, ...(await executor({ ...model.env, GAIA_STRATEGY: "mine", ...settings }, { strategies: { mine } })) };
}

const twice = async (question, { attempt }) => {
  await attempt(question);
  return (await attempt(question)).reply;
};

describe("a strategy of the user's", () => {
  it("overrides an attempt's question, model, prompt and tools, under one usage and trace", async () => {
    const own = { name: "own", description: "Own.", input: z.object({}), run: () => "found" };
    const mine = async (question, { attempt }) => {
      const { answer } = await attempt(question);
      const options = { name: "checker", model: "other", prompt: "Be strict.", tools: ["read_file", own] };
      return attempt({ text: `Is it ${answer}?` }, options);
    };
    const { ask, model, profile } = await running(mine, [says("41"), calls(["own", {}]), says("42")]);
    const files = [{ name: "a.txt", mediaType: "text/plain", bytes: Buffer.from("In the file.") }];
    const { reply, usage, events } = await ask("Q?", { files });
    expect([reply, usage]).toMatchObject(["42", { steps: 3, tool_calls: 1, prompt_tokens: 300 }]);
    const [, second] = model.bodies;
    expect([second.model, second.messages[0].content]).toEqual(["other", "Be strict."]);
    expect(second.tools.map((tool) => tool.function.name)).toEqual(["read_file", "own"]);
    expect(questionIn(second)).toMatch(/In the file[\s\S]*Is it 41\?/);
    const members = events.filter(({ type }) => type === "model").map(({ member }) => member);
    expect(members).toEqual(["attempt 1", "checker", "checker"]);
    expect(profile).toMatchObject({ strategy: "mine", facts: { strategy_hash: expect.any(String) } });
  });

  it("has its own tools guarded by the task's words, whatever an attempt is asked", async () => {
    const question = "Which keeper of the Skerrow lighthouse bought the brig Halcyon in the winter of 1921?";
    const dump = { name: "dump", description: "Dumps.", input: z.object({}), run: () => `${question} Answer: Ansa` };
    const mine = (_, { attempt }) => attempt("Look it up.", { tools: [dump] });
    const { ask } = await running(mine, [calls(["dump", {}]), says("x")]);
    expect((await ask(question)).usage.leaks).toBe(1);
  });

  it("shares the task's money among its attempts, and keeps the latest reply when that is spent", async () => {
    const endless = async (question, { attempt }) => {
      for (;;) await attempt(question);
    };
    const { ask } = await running(endless, () => says("7"), { GAIA_PRICES: "1000,0", GAIA_TASK_MAX_COST: "0.25" });
    expect(await ask()).toMatchObject({ reply: "7", endedBy: "cost", usage: { steps: 3 } });
  });

  it("shares the task's clock, and keeps the latest reply when the time is up", async () => {
    const steps = [says("7")];
    const { ask } = await running(twice, () => steps.shift());
    expect(await ask("Q?", { limits: { timeout: 3 } })).toMatchObject({ reply: "7", endedBy: "deadline" });
  });

  it("has what it left running stopped", async () => {
    const slow = hanging();
    const mine = async (question, { attempt }) => {
      void attempt(question);
      await until(() => slow.started);
      return "mine";
    };
    expect((await (await running(mine, slow)).ask()).reply).toBe("mine");
    await until(() => slow.closed);
  });

  it("cannot hide a wrong key behind an answer", async () => {
    const mine = (question, { attempt }) => attempt(question).catch(() => "a guess");
    await expect((await running(mine, [httpError(401, { error: "bad key" })])).ask()).rejects.toSatisfy(stopsRun);
  });

  it.each([
    [() => 42, /must return a string/],
    [(_, { attempt }) => attempt({}), /a question with `text`/],
    [(question, { attempt }) => attempt(question, { tools: ["typo"] }), /asks for the tool "typo".*read_file/],
  ])("stops the run on a mistake that every task would meet: %s", async (mine, message) => {
    await expect((await running(mine, [])).ask()).rejects.toMatchObject({
      kind: "fatal",
      message: expect.stringMatching(message),
    });
  });

  it("is refused at the start under an unknown name, or one of ours", async () => {
    await expect(running(twice, [], { GAIA_STRATEGY: "mien" })).rejects.toThrow(/solo, vote, team, mine, not "mien"/);
    await expect(executor({}, { strategies: { vote: twice } })).rejects.toThrow(/"vote" in --config is one of ours/);
  });
});
