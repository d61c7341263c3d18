import { delimiter } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { MAX_STEPS, replayOf, replaySettings, showsAnswer } from "../../../../practice/replay.js";
import { tasks } from "../../../../practice/tasks/80-hard.js";
import { callsOf } from "../../../../practice/tasks/hard/task.js";
import { listen } from "../../../../src/core/net/listen.js";
import { servePracticeWeb } from "../../../../src/green/benchmarks/practice-web/index.js";
import { baseEnv, fullPython } from "../../../purple/tools/python/support.js";
import { executor } from "../../../support/agents.js";

it("has at least 20 hard tasks", () => {
  expect(tasks().length).toBeGreaterThanOrEqual(20);
});

describe.skipIf(!fullPython)("the reference calls show the answer", () => {
  const chains = tasks().filter(({ reference }) => callsOf(reference).length > reference.length);
  const alone = chains.map((task) => ({
    ...task,
    key: `${task.key} without sub-agents`,
    reference: callsOf(task.reference),
  }));

  it.each([...tasks(), ...alone])("of $key", async (task) => {
    const site = await servePracticeWeb();
    const replay = replayOf(task, site.url, (text) => Math.ceil(text.length / 3.5));
    const model = await listen(replay.serve);
    onTestFinished(() => Promise.all([site.close(), model.close()]));
    const { ask } = await executor({
      ...baseEnv,
      PATH: `${fullPython}/bin${delimiter}${baseEnv.PATH}`,
      GAIA_PYTHON: fullPython,
      GAIA_TOOLS: "web_search,read_page,read_file,python,delegate",
      GAIA_CONTEXT_WINDOW: "24000",
      ...replaySettings(model.url, site.url),
    });
    const { events } = await ask(task.question, { files: replay.files, limits: { maxSteps: MAX_STEPS } });

    const results = events.filter(({ type }) => type === "tool");
    expect(results.filter(({ failed }) => failed).map(({ output }) => output)).toEqual([]);
    expect(results.filter(({ call }) => call.name !== "delegate")).toHaveLength(callsOf(task.reference).length);
    expect(showsAnswer(results.at(-1).output, task), results.at(-1).output).toBe(true);
    expect(task.question).not.toContain(String(task.answer));
    // A long chain does not fit the window, so it must outlast a compaction.
    expect(events.some(({ kind }) => kind === "compaction")).toBe(task.reference.length > 20);
  });
});
