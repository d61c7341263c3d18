import { describe, expect, it } from "vitest";
import { GaiaError } from "../../src/core/contract/errors.js";
import { endedBySchema } from "../../src/core/contract/solver.js";
import { sleep } from "../../src/core/process/waiting.js";
import { compareRuns } from "../../src/green/analysis/comparison.js";
import { diagnoseRun } from "../../src/green/analysis/diagnosis.js";
import { purple } from "../support/agents.js";
import { indexIn, rightAnswer } from "../support/dataset.js";
import { launchAt } from "./in-process.js";

describe("an agent that goes away", () => {
  /** An agent that is stopped when its third task comes, and a way to start it again at the same URL. */
  async function mortal() {
    const first = await purple(({ text }) => {
      if (indexIn(text) === 2) void first.close();
      return indexIn(text) < 2 ? rightAnswer(text) : new Promise(() => {});
    });
    const port = Number(new URL(first.url).port);
    return { url: first.url, revive: () => purple(({ text }) => rightAnswer(text), { port }) };
  }

  it("is waited for beyond the tasks' time, and the lost attempt is counted", async () => {
    const agent = await mortal();
    const notices = [];
    const onProgress = ({ text }) => notices.push(text) === 1 && sleep(1200).then(agent.revive);
    const { result } = await launchAt(agent, 4, { timeout: 2, concurrency: 1, onProgress });
    expect(result).toMatchObject({ accuracy: 100, trouble_repeats: 1 });
    expect(notices).toEqual([expect.stringMatching(/cannot be reached.*waits/), expect.stringContaining("goes on")]);
  });

  it("stops the run after --max-outage, and a resume finishes it", async () => {
    const agent = await mortal();
    const { result, stop, resume } = await launchAt(agent, 4, { maxOutage: 0.3, concurrency: 1 });
    expect([stop.cause, result.accuracy, result.errors]).toEqual(["outage", null, 0]);
    await agent.revive();
    expect((await resume()).result.accuracy).toBe(100);
  });
});

describe("an agent that is itself slow or wrong", () => {
  it("is asked once a task", async () => {
    const asked = [];
    const ways = [() => "wrong", () => new Promise(() => {}), () => Promise.reject(new GaiaError("It broke."))];
    const agent = await purple(({ text }) => asked.push(indexIn(text)) && ways[indexIn(text)]());
    const { result } = await launchAt(agent, 3, { timeout: 1.5 });
    expect([asked.sort(), result]).toMatchObject([[0, 1, 2], { accuracy: 0, errors: 2, trouble_repeats: 0 }]);
  });
});

it("counts failed tasks on which search was blocked or the browser timed out, and compare warns of a difference", async () => {
  const kinds = ["search_blocked", "browser_timeout", "search_blocked"];
  const hindered = await purple(({ text }, { emit }) => {
    emit({ type: "note", kind: kinds[indexIn(text)], text: "" });
    return indexIn(text) === 2 ? rightAnswer(text) : "wrong";
  });
  const [a, b] = [await launchAt(hindered, 3), await launchAt(await purple(() => "wrong"), 3)];
  expect(a.result).toMatchObject({ failed_with_search_blocked: 1, failed_with_browser_timeout: 1 });
  expect(diagnoseRun(a.run).map(({ cause }) => cause)).toEqual(["search-blocked", "browser-timeout"]);
  expect(compareRuns([a.run, b.run]).caveats.join("\n")).toMatch(
    /search was blocked \(1 in A, 0 in B\).*\n.*browser timed out/,
  );
});

it("has a cause for each way that an attempt can end", async () => {
  const endings = {
    steps: "out-of-steps",
    deadline: "timeout",
    repetition: "repetition",
    context: "out-of-context",
    cost: "out-of-budget",
    fault: "endpoint-fault",
  };
  const agent = await purple(({ text }) => ({
    reply: "wrong",
    endedBy: Object.keys(endings)[indexIn(text)],
    usage: null,
  }));
  expect(["answer", ...Object.keys(endings)]).toEqual(endedBySchema.options);
  expect(diagnoseRun((await launchAt(agent, 6)).run).map(({ cause }) => cause)).toEqual(Object.values(endings));
});
