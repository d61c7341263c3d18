import { z } from "zod";
import { extractAnswer } from "../../../../src/core/answers/extract.js";
import { defineTool } from "../../../../src/core/contract/tool.js";
import { executor } from "../../../support/agents.js";
import { calls, scriptedModel } from "../../../support/model.js";
import { row, storeRun } from "../../store/fixtures.js";

export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
  "base64",
);
export const LAST_WORDS = "The chart shows Oslo, but I prefer Bergen. <answer>Bergen</answer>";

const chart = defineTool({
  name: "chart",
  description: "Draws the tides.",
  input: z.object({ port: z.string() }),
  run: ({ port }) => ({
    text: `Tides at ${port}. ${"High water. ".repeat(50)}`,
    images: [{ mediaType: "image/png", bytes: PNG }],
  }),
});

/** Two calls that give the same image, a call with broken arguments, an empty reply that earns a nudge, and the answer. */
export const nativeScript = [
  calls(["chart", { port: "a" }]),
  calls(["chart", { port: "b" }], ["nothing", "{oops"]),
  "",
  LAST_WORDS,
];

/** A stored run of our own executor on one task, and the requests that its model got. */
export async function tracedRun(script = nativeScript, env = {}) {
  const model = await scriptedModel(script);
  const agent = await executor(
    { ...model.env, GAIA_MODEL_VISION: "on", GAIA_TOOLS: "chart", ...env },
    { tools: [chart] },
  );
  const { reply, events } = await agent.ask("Question a?");
  const attempt = row("a", false, { reply, predicted_answer: extractAnswer(reply) });
  return { run: await storeRun([attempt], { traces: { a: events } }), bodies: model.bodies };
}
