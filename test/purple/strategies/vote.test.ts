import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { stopsRun } from "../../../src/core/contract/failure.js";
import { readPurpleSettings } from "../../../src/core/settings/settings.js";
import { executor } from "../../support/agents.js";
import { until } from "../../support/cli.js";
import { calls, httpError, PIXEL, questionIn, scriptedModel } from "../../support/model.js";
import { answerOf, hanging, llama, notes, says } from "./support.js";

async function voters(script, { routes = llama(), config, ...settings } = {}) {
  const model = await scriptedModel(script, routes);
  return { model, ...(await executor({ ...model.env, GAIA_STRATEGY: "vote", ...settings }, config)) };
}

const refusal = httpError(400, { error: "no" });

describe("a vote", () => {
  it("gives the majority's answer, and adds up every voter's usage", async () => {
    const { ask } = await voters([says("7"), says("$1,000"), says("1000")]);
    const attempt = await ask();
    expect(answerOf(attempt)).toBe("1000");
    expect(attempt.usage).toMatchObject({ steps: 3, prompt_tokens: 300 });
    const members = attempt.events.filter(({ type }) => type === "model").map(({ member }) => member);
    expect(members).toEqual(["voter 1", "voter 2", "voter 3"]);
    expect(notes(attempt, "vote").at(-1)).toContain('"1000" wins with 2 of 3');
  });

  it("on one slot, starts no voter who cannot change the result", async () => {
    const { ask } = await voters([says("a"), says("b"), says("a"), says("a")], { GAIA_VOTES: "5" });
    expect(answerOf(await ask())).toBe("a");
  });

  it("runs voters at once, and stops those who cannot change the result", async () => {
    const slow = hanging();
    const prompt = () => until(() => slow.started).then(() => says("a"));
    const { ask } = await voters([prompt, prompt, slow], { routes: {} });
    expect(answerOf(await ask())).toBe("a");
    await until(() => slow.closed);
  });

  it("lets one counted call judge a tie over the evidence", async () => {
    const script = [
      says("41"),
      calls(["python_calculator", { expression: "6*7" }]),
      says("42"),
      says("43"),
      says("42.0"),
    ];
    const { ask, model } = await voters(script);
    const attempt = await ask("What is six times seven?");
    expect(answerOf(attempt)).toBe("42");
    expect(questionIn(model.bodies.at(-1))).toMatch(/6\*7.* gave: 42[\s\S]*six times seven/);
    expect(attempt.usage.steps).toBe(5);
    expect(attempt.events.findLast(({ type }) => type === "model").member).toBe("judge");
  });

  it.each([
    ["fails", refusal],
    ["invents an answer", says("c")],
  ])("takes the first voter's answer when the judge %s", async (_, verdict) => {
    const { ask } = await voters([says("a"), says("b"), verdict], { GAIA_VOTES: "2" });
    expect(answerOf(await ask())).toBe("a");
  });

  it("counts neither a failed nor an empty voter", async () => {
    const { ask } = await voters([refusal, refusal, says(""), says(""), says("a")], { GAIA_VOTES: "4" });
    const attempt = await ask();
    expect(answerOf(attempt)).toBe("a");
    expect(notes(attempt, "vote").filter((text) => text.startsWith("No vote"))).toHaveLength(3);
  });

  it("fails when every voter does, and at once on a wrong key", async () => {
    await expect((await voters(refusal)).ask()).rejects.toThrow(/400: no/);
    await expect((await voters([httpError(401, { error: "bad key" })])).ask()).rejects.toSatisfy(stopsRun);
  });

  it("keeps the votes that it has when time runs out", async () => {
    const slow = hanging();
    let served = 0;
    const { ask } = await voters((...request) => (served++ === 0 ? says("a") : slow(...request)));
    expect(answerOf(await ask("Q?", { limits: { timeout: 3 } }))).toBe("a");
  });

  it("stops every voter when it is cancelled", async () => {
    const slow = hanging();
    const { ask } = await voters(slow, { routes: {} });
    const controller = new AbortController();
    const asked = ask("Q?", { signal: controller.signal });
    await until(() => slow.started === 3);
    controller.abort(new Error("Enough."));
    await expect(asked).rejects.toThrow("Enough.");
    await until(() => slow.closed === 3);
  });

  it("gives each voter a folder of its own", async () => {
    const run = (_, { workspace }) => writeFileSync(join(workspace.folder, "mark"), "", { flag: "wx" }) ?? "made";
    const tools = [{ name: "mark", description: "Marks.", input: z.object({}), run }];
    const { ask } = await voters([calls(["mark", {}]), says("a"), calls(["mark", {}]), says("a")], {
      config: { tools },
    });
    expect((await ask()).usage).toMatchObject({ tool_calls: 2, tool_errors: 0 });
  });

  it("refuses a number of votes that makes no sense", async () => {
    await expect(voters(says, { GAIA_VOTES: "0" })).rejects.toThrow(/GAIA_VOTES must be a whole number from 1 to 25/);
  });
});

describe("sampling", () => {
  const sent = (model, field) => model.bodies.map((body) => body[field]);

  it("differs by seed and temperature on llama.cpp, anew for each task, and is recorded", async () => {
    const { ask, model, profile } = await voters(() => says("a"));
    await ask();
    await ask();
    expect(new Set(sent(model, "seed")).size).toBe(4);
    expect(sent(model, "temperature")).toEqual([0.2, 0.7, 0.2, 0.7]);
    expect(profile).toMatchObject({
      strategy: "vote",
      facts: { votes: 3, vote_seeds: "random", vote_temperature: 0.7 },
    });
  });

  it("keeps the user's temperature, and counts up from the user's seed", async () => {
    const { ask, model } = await voters(() => says("a"), { GAIA_TEMPERATURE: "0.3", GAIA_SEED: "10" });
    await ask();
    expect([sent(model, "temperature"), sent(model, "seed")]).toEqual([
      [0.3, 0.3],
      [10, 11],
    ]);
  });

  it("sends an unknown endpoint neither seed nor temperature", async () => {
    const { ask, model, profile } = await voters(() => says("a"), { routes: {} });
    await ask();
    expect(model.bodies.filter((body) => "seed" in body || "temperature" in body)).toEqual([]);
    expect(profile.facts).toMatchObject({ vote_seeds: "none", vote_temperature: "default" });
  });

  it("does without seeds where they are refused", async () => {
    const picky = (body, response) =>
      "seed" in body ? httpError(400, { error: "Unknown field: seed" })(body, response) : says("a");
    const { ask } = await voters(picky, { GAIA_SEED: "1" });
    expect(await ask()).toMatchObject({ reply: "a", endedBy: "answer" });
  });
});

describe("--vote-models", () => {
  const settings = { routes: {}, GAIA_STRATEGY: undefined, OPENAI_MODEL: undefined };

  it("asks each model once, at its own price, and records who voted", async () => {
    const answers = { "gpt-6-luna": "1", "gpt-6-astra": "2", "qwen-local": "2" };
    const names = Object.keys(answers).join();
    const { ask, profile, model } = await voters(({ model }) => says(answers[model]), {
      ...settings,
      GAIA_VOTE_MODELS: names,
    });
    const attempt = await ask();
    expect([answerOf(attempt), model.bodies.map((body) => body.model).sort()]).toEqual(["2", names.split(",").sort()]);
    expect(profile).toMatchObject({ strategy: "vote", facts: { votes: 3, vote_models: names } });
    const costs = attempt.events
      .filter(({ type }) => type === "model")
      .map(({ member, tokens }) => [member, tokens.cost]);
    expect(Object.fromEntries(costs)).toMatchObject({
      "voter 2 (gpt-6-astra)": expect.closeTo(0.0015, 9),
      "voter 3 (qwen-local)": null,
    });
  });

  it("shows an image only to the voters that can see", async () => {
    const { ask, model } = await voters(({ model }) => says(model), {
      ...settings,
      GAIA_VOTE_MODELS: "gpt-6-luna,blind",
    });
    await ask("What is it?", { files: [{ name: "a.png", mediaType: "image/png", bytes: PIXEL }] });
    const sees = (name) => JSON.stringify(model.bodies.find((body) => body.model === name)).includes("image_url");
    expect([sees("gpt-6-luna"), sees("blind")]).toEqual([true, false]);
  });

  it("stops when one voter's endpoint does not have its model", async () => {
    const missing = httpError(404, { error: { code: "model_not_found", message: "no such model" } });
    const script = (body, response) => (body.model === "typo" ? missing(body, response) : says(body.model));
    const { ask } = await voters(script, { ...settings, GAIA_VOTE_MODELS: "a,b,typo" });
    await expect(ask()).rejects.toThrow('cannot serve "typo"');
  });

  it("refuses what cannot work before anything starts", async () => {
    await expect(executor({ GAIA_VOTE_MODELS: "builtin,a" })).rejects.toThrow('Nothing serves "builtin"');
    expect(() => readPurpleSettings({}, { voteModels: "a,b", strategy: "team" })).toThrow("needs --strategy vote");
  });
});
