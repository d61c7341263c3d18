import { expect, it } from "vitest";
import { executor } from "../support/agents.js";
import { tempFolder } from "../support/files.js";
import { scriptedModel } from "../support/model.js";

/** Fewer characters a token than any tokenizer that was tried gives on these prompts. */
const CHARS_PER_TOKEN = 3.2;

it.each([
  ["native", 1500, "ok"],
  ["schema", 2200, '{"answer":"ok"}'],
])("with %s calls, the prompt and every tool stay under %i tokens", async (how, most, reply) => {
  const model = await scriptedModel([reply]);
  const env = { PATH: process.env.PATH, GAIA_TOOLS: undefined, GAIA_TOOL_CALLS: how, GAIA_MEMORY: tempFolder() };
  await (await executor({ ...model.env, ...env })).ask();
  const { messages, tools } = model.bodies[0];
  expect(JSON.stringify([messages, tools]).length / CHARS_PER_TOKEN).toBeLessThan(most);
});
