import { describe, expect, it } from "vitest";
import { z } from "zod";
import { TranscriptReader } from "../../../src/core/contract/transcript.js";
import { executor } from "../../support/agents.js";
import { calls, httpError, questionIn, scriptedModel } from "../../support/model.js";

const GAIA_TOOLS = "python_calculator,read_file,delegate";
const isSubAgent = ({ messages }) => messages[0].content.includes("another agent");
const resultsIn = ({ messages }) => messages.filter(({ role }) => role === "tool").map(({ content }) => content);
const names = ({ tools }) => tools.map((tool) => tool.function.name);

/** A main agent that delegates these tasks in one step and then answers. */
const delegating = (tasks, subAgent) => (body) => {
  if (isSubAgent(body)) return subAgent(body);
  return resultsIn(body).length > 0 ? "<answer>done</answer>" : calls(...tasks.map((task) => ["delegate", { task }]));
};

describe("a sub-agent", () => {
  it("starts afresh in the same folder, cannot delegate, and gives back only its findings and sources", async () => {
    const model = await scriptedModel(
      delegating(["Find the tide."], (body) =>
        resultsIn(body).length > 0 ? "The tide is high." : calls(["read_file", { path: "log.txt" }]),
      ),
    );
    const files = [{ name: "log.txt", mediaType: "text/plain", bytes: Buffer.from("calm water. ".repeat(9000)) }];
    const { ask } = await executor({ ...model.env, GAIA_TOOLS, GAIA_PRICES: "1000,0" });
    const { usage, events } = await ask("The secret question?", { files });
    const [, first, second, last] = model.bodies;
    expect(names(first)).toEqual(["python_calculator", "read_file"]);
    expect(JSON.stringify(first)).not.toContain("secret question");
    expect(resultsIn(second)[0]).toContain("calm water");
    expect(resultsIn(last)).toEqual(["The tide is high.\n[It also read: log.txt]"]);
    expect(usage).toMatchObject({ steps: 4, tool_calls: 2, cost: expect.closeTo(0.4) });
    const { id } = events.find(({ type }) => type === "model").calls[0];
    expect(events.filter(({ type }) => type === "model").map(({ step, parent }) => [step, parent])).toEqual([
      [1, undefined],
      [1, id],
      [2, id],
      [2, undefined],
    ]);
    const reader = new TranscriptReader();
    const latest = new Map(
      events.flatMap((event) =>
        event.type === "context" ? [[event.member, reader.read(event).after]] : (reader.read(event) ?? []),
      ),
    );
    expect([...latest.values()].map(({ messages }) => messages.at(-1).content)).toEqual([
      "<answer>done</answer>",
      "The tide is high.",
    ]);
  });

  it("runs beside the others of its step, with a session of its own and the attempt's question", async () => {
    const [waiting, closed] = [[], []];
    const meet = {
      name: "meet",
      description: "Waits for another caller.",
      input: z.object({}),
      async run(_, { workspace, question }) {
        const session = await workspace.keep(
          meet,
          async () => ({}),
          (own) => closed.push(own),
        );
        await new Promise((resolve) => waiting.push(resolve) === 2 && waiting.map((go) => go()));
        return `${question.text} ${session !== undefined}`;
      },
    };
    const model = await scriptedModel(delegating(["A", "B"], (body) => resultsIn(body)[0] ?? calls(["meet", {}])));
    await (await executor({ ...model.env, GAIA_TOOLS: "meet,delegate" }, { tools: [meet] })).ask("Why?");
    expect(resultsIn(model.bodies.at(-1))).toEqual(["Why? true", "Why? true"]);
    expect(new Set(closed).size).toBe(2);
  });

  it.each([4, 5, 9, 20])("shares a limit of %i steps, and leaves its parent the answer", async (maxSteps) => {
    let count = 0;
    const model = await scriptedModel(
      delegating(["A", "B", "C"], ({ tool_choice }) =>
        tool_choice === "none" ? "So far, nothing." : calls(["python_calculator", { expression: `${++count}` }]),
      ),
    );
    const { reply, endedBy } = await (await executor({ ...model.env, GAIA_TOOLS })).ask("Q?", { limits: { maxSteps } });
    expect([reply, endedBy]).toEqual(["done", "answer"]);
    expect(model.bodies.length).toBeLessThanOrEqual(maxSteps);
  });

  it("is stopped in time for its parent to answer", async () => {
    const model = await scriptedModel(
      delegating(["A"], ({ tool_choice }) => (tool_choice === "none" ? "Half of it." : undefined)),
    );
    const { reply } = await (await executor({ ...model.env, GAIA_TOOLS })).ask("Q?", { limits: { timeout: 3 } });
    expect([reply, resultsIn(model.bodies.at(-1))[0]]).toEqual([
      "done",
      expect.stringMatching(/deadline[\s\S]*Half of it/),
    ]);
  });

  it("can have a model of its own, at its own price", async () => {
    const model = await scriptedModel(
      delegating(["A"], (body) => `I am ${body.model}, asked for ${questionIn(body).at(-1)}`),
    );
    const env = { GAIA_TOOLS, GAIA_PRICES: "1000,0", GAIA_DELEGATE_MODEL: "small", GAIA_DELEGATE_PRICES: "10,0" };
    const { ask, profile } = await executor({ ...model.env, ...env });
    expect((await ask()).usage.cost).toBeCloseTo(0.201);
    expect([resultsIn(model.bodies.at(-1))[0], profile.facts.delegate_model]).toEqual([
      "I am small, asked for A",
      "small",
    ]);
  });

  it("names its own setting when its model is unknown", async () => {
    const unknown = httpError(404, { error: { message: "The model does not exist", code: "model_not_found" } });
    const model = await scriptedModel((body, response) =>
      body.model === "small" ? unknown(body, response) : calls(["delegate", { task: "A" }]),
    );
    const { ask } = await executor({ ...model.env, GAIA_TOOLS, GAIA_DELEGATE_MODEL: "small" });
    await expect(ask("Q?", { terms: { maxWait: 60 } })).rejects.toThrow("Check the GAIA_DELEGATE_* settings");
  });
});

it.each([
  [{}, true],
  [{ GAIA_TOOL_CALLS: "schema" }, false],
  [{ GAIA_TOOLS: "read_file" }, false],
])("with %j, that delegate is offered is %s", async (env, isOffered) => {
  const model = await scriptedModel([]);
  const { profile } = await executor({ ...model.env, GAIA_TOOLS: undefined, ...env });
  expect(profile.tools.includes("delegate")).toBe(isOffered);
});
