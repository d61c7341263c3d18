import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { redisProgram, redisServer } from "../../core/queue/support.js";
import { gaia, startGaia } from "../../support/cli.js";
import { dataset, rightAnswer } from "../../support/dataset.js";
import { tempFolder } from "../../support/files.js";
import { calls, questionIn, scriptedModel } from "../../support/model.js";

/** A worker whose model needs two calls of a tool to be right. */
async function queueWithWorker() {
  const { url } = await redisServer();
  const model = await scriptedModel((body) => {
    const results = body.messages.filter(({ role }) => role === "tool").length;
    if (results === 2) return rightAnswer(questionIn(body));
    if (body.tool_choice === "none") return "<answer>no</answer>";
    return calls(["python_calculator", { expression: `1 + ${results}` }]);
  });
  await startGaia(["worker", "--tools", "python_calculator", "--queue", url], { env: model.env }).printed(
    /taking tasks/,
  );
  const sweep = (vary) =>
    gaia(["sweep", "--queue", url, "--vary", vary, "--dataset", dataset(8), "--out", join(tempFolder(), "grid")]);
  return { sweep, model };
}

describe.skipIf(!redisProgram)("a sweep with --queue", () => {
  it("varies a limit, which travels with each task", async () => {
    const { status, stdout, stderr } = await (await queueWithWorker()).sweep("max-steps=2,5");
    expect(status, stderr).toBe(0);
    expect(stdout).toMatch(/max-steps +5 against 2 +\+100\.0 .*better/);
  });

  it("refuses to vary what the workers decide, before it spends anything", async () => {
    const { sweep, model } = await queueWithWorker();
    expect(await sweep("model=a,b")).toMatchObject({ status: 2, stderr: expect.stringMatching(/--model.*worker/s) });
    expect(model.bodies).toEqual([]);
  });
});
