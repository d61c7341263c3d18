import { expect, it } from "vitest";
import { executor } from "../../support/agents.js";
import { tempFolder } from "../../support/files.js";
import { scriptedModel } from "../../support/model.js";

/** Characters of the request's JSON a token, rounded down from SmolLM2's tokenizer. */
const CHARS_PER_TOKEN = { native: 3.1, schema: 3.7 };

it.each([
  ["native", 3000, "ok"],
  ["schema", 2200, '{"answer":"ok"}'],
])("with %s calls, the prompt and every tool stay under %i tokens", async (how, most, reply) => {
  const model = await scriptedModel([reply]);
  const env = { PATH: process.env.PATH, GAIA_TOOLS: undefined, GAIA_TOOL_CALLS: how, GAIA_MEMORY: tempFolder() };
  await (await executor({ ...model.env, ...env })).ask();
  const { messages, tools } = model.bodies[0];
  expect(JSON.stringify([messages, tools]).length / CHARS_PER_TOKEN[how]).toBeLessThan(most);
});

async function callsInExamples(tools) {
  const model = await scriptedModel(['{"tool":"answer","input":"ok"}']);
  await (await executor({ ...model.env, GAIA_TOOLS: tools, GAIA_TOOL_CALLS: "schema" })).ask();
  return model.bodies[0].messages
    .filter(({ role }) => role === "assistant")
    .map(({ content }) => JSON.parse(content).tool);
}

it("shows the first tool again among the last worked examples", async () => {
  const calls = await callsInExamples("web_search,python_calculator,read_file");
  expect(calls[0]).toBe("web_search");
  expect(calls.slice(calls.length / 2)).toContain("web_search");
});

it("shows an example of two calls only where both tools are offered", async () => {
  expect((await callsInExamples("web_search,python_calculator")).join()).toContain("web_search,python_calculator");
  expect(new Set(await callsInExamples("web_search"))).toEqual(new Set(["web_search", "answer"]));
});
