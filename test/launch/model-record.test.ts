import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { launch } from "../../src/launch/launch.js";
import { dataset, rightAnswer } from "../support/dataset.js";
import { tempFolder } from "../support/files.js";
import { httpError, questionIn, scriptedModel } from "../support/model.js";

it("a run says and records what the endpoint made of its requests, and resumes after a guessed window", async () => {
  const listed = { id: "scripted", shutdown_date: "2027-01-14" };
  const refusal = httpError(400, { error: { param: "temperature", message: "Unsupported value." } });
  const script = (body, response) => ("temperature" in body ? refusal(body, response) : rightAnswer(questionIn(body)));
  const model = await scriptedModel(script, { "/v1/models": { data: [listed] } });
  const notices = [];
  const options = { env: { ...model.env, GAIA_TOOLS: "none" }, onProgress: ({ text }) => notices.push(text) };
  const out = join(tempFolder(), "run");

  const { run } = await launch({ ...options, dataset: dataset(3), out, temperature: 0.3, topP: 0.9 });
  const { agent } = JSON.parse(readFileSync(join(out, "environment.json"), "utf8"));
  expect(agent.profile.model).toMatchObject({ window_guessed: true, api: "chat" });
  expect([agent.profile.model.sampling, agent.adapted.requested.sampling.temperature]).toEqual([{ top_p: 0.9 }, 0.3]);
  expect(notices.filter((text) => /refuses temperature|2027-01-14/.test(text))).toHaveLength(2);

  writeFileSync(join(out, "matrix.jsonl"), `${JSON.stringify(run.rows[0])}\n`);
  Object.assign(listed, { context_length: 50_000, shutdown_date: "2027-02-01" });
  expect((await launch({ ...options, resume: out })).result).toMatchObject({ complete: true, score: 3 });
  const otherEyes = { ...options.env, GAIA_VISION_MODEL: "eyes" };
  await expect(launch({ resume: out, env: otherEyes })).rejects.toThrow(/vision/i);
});
