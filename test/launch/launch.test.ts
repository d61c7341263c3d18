import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { Failure } from "../../src/core/contract/failure.js";
import { extractAnswer, GaiaError, launchEvaluation, scoreAnswer, serveSolver, UsageError } from "../../src/index.js";
import { launch } from "../../src/launch/launch.js";
import { purple } from "../support/agents.js";
import { dataset, indexIn, rightAnswer } from "../support/dataset.js";
import { tempFolder } from "../support/files.js";
import { deadUrl } from "../support/http.js";
import { questionIn, scriptedModel } from "../support/model.js";

const knowing = () => scriptedModel((body) => rightAnswer(questionIn(body)));

describe("a launch", () => {
  it.each([
    [{ level: 4 }, UsageError, /no level "4"/],
    [{ taskIds: [9] }, UsageError, /Position 9 is past the end/],
    [{ tools: "hammer" }, UsageError, /no tool "hammer"/],
    [{ systemPrompt: "absent.txt" }, UsageError, /Cannot read the --system-prompt file/],
    [{ agent: "DEAD", model: "x" }, UsageError, /--model sets up our own executor/],
    [{ agent: "DEAD" }, GaiaError, /cannot be reached \(ECONNREFUSED\)/],
    [{ baseUrl: "DEAD" }, GaiaError, /Cannot reach the model's endpoint/],
  ])("refuses %j with the cause, and makes no run folder", async (given, kind, message) => {
    const out = join(tempFolder(), "run");
    const options = JSON.parse(JSON.stringify(given).replace("DEAD", await deadUrl()));
    const error = await launch({ dataset: dataset(1), out, env: {}, ...options }).catch((thrown) => thrown);
    expect([error.constructor, error.message, existsSync(out)]).toEqual([kind, expect.stringMatching(message), false]);
  });

  it("with --retry-errors reruns errors, never a time-out or a wrong answer", async () => {
    const asked = [];
    const agent = await purple(({ text }) => {
      const isFirst = !asked.includes(indexIn(text));
      asked.push(indexIn(text));
      const failures = [new GaiaError("x"), new Failure("timeout", "Too slow.")];
      if (isFirst && indexIn(text) < 2) throw failures[indexIn(text)];
      return isFirst ? "wrong" : rightAnswer(text);
    });
    const dir = tempFolder();
    await launch({ dataset: dataset(3), agent: agent.url, out: dir, env: {} });
    expect((await launch({ resume: dir, env: {} })).result).toMatchObject({ score: 0, errors: 2, timeouts: 1 });
    const { result } = await launch({ resume: dir, retryErrors: true, env: {} });
    expect(result).toMatchObject({ score: 1, max_score: 3, errors: 1, retried_errors: 1 });
    expect(asked.slice(3)).toEqual([0]);
  });

  it.each([
    [{ prompt_tokens: 100 }, "Give --prices"],
    [null, "add --meter to gaia wrap"],
  ])("stops at once under --max-cost with the usage %j, rather than run without a cap", async (usage, remedy) => {
    const agent = await purple(() => ({ reply: "x", endedBy: null, usage }));
    const { stop } = await launch({ dataset: dataset(9), agent: agent.url, out: tempFolder(), maxCost: 1, env: {} });
    expect(stop).toEqual({ cause: "cost", message: expect.stringContaining(remedy) });
  });
});

describe("the library", () => {
  it("evaluates our executor, and a function of the user's", async () => {
    const options = () => ({
      dataset: dataset(3),
      level: 1,
      taskIds: [0, 2],
      out: tempFolder(),
      env: { PATH: process.env.PATH },
    });
    expect(await launchEvaluation({ ...options(), baseUrl: (await knowing()).baseUrl })).toMatchObject({
      score: 2,
      max_score: 2,
    });
    const agent = await serveSolver(({ text }) => rightAnswer(text));
    onTestFinished(() => agent.close());
    expect(await launchEvaluation({ ...options(), agent: agent.url })).toMatchObject({ accuracy: 100 });
    expect(scoreAnswer(extractAnswer("FINAL ANSWER: $1,000"), "1000")).toBe(true);
  });

  it("never falls back to the practice set", async () => {
    await expect(launchEvaluation({ env: { HF_HOME: tempFolder(), HF_HUB_OFFLINE: "1" } })).rejects.toThrow(/HF_/);
  });
});
