import { once } from "node:events";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { benchmarks } from "../../../src/green/benchmarks/index.js";
import { regrade } from "../../../src/green/interchange/scoring.js";
import { builtInScorer } from "../../../src/green/scoring/scorer.js";
import { launch } from "../../../src/launch/launch.js";
import { purple } from "../../support/agents.js";
import { tempFolder } from "../../support/files.js";

/** Adds a benchmark as a contributor would, and runs it. */
async function runEssays(judge, options = {}) {
  const task = { id: "essay", level: 1, question: "Write.", gold: null, fileName: null, steps: null };
  const nothing = async () => {};
  benchmarks.push({
    name: "essays",
    traits: { stateful: true, rescorable: false, submittable: false, stepsTitle: "Rubric", notice: "Judged." },
    load: async () => ({
      ...{ name: "essays", revision: null, split: "validation", tasks: [task], prepare: nothing, close: nothing },
      open: async () => ({ question: { text: task.question, files: [] }, judge, close: nothing }),
    }),
  });
  onTestFinished(() => void benchmarks.pop());
  const whom = options.queue ? {} : { agent: (await purple(() => "An essay.")).url };
  return launch({ dataset: "Essays", out: tempFolder(), env: {}, ...whom, ...options });
}

describe("a benchmark that is only a definition", () => {
  it("runs, with a judge whose wait is no part of the task's time", async () => {
    let judgedMs = 0;
    for (const clock of [performance, Date]) {
      const now = clock.now.bind(clock);
      vi.spyOn(clock, "now").mockImplementation(() => now() + judgedMs);
    }
    onTestFinished(() => vi.restoreAllMocks());
    const { result, run } = await runEssays(async ({ reply }) => {
      judgedMs = 3_600_000;
      return { correct: reply === "An essay.", predicted: reply };
    });
    expect(result).toMatchObject({ dataset: "essays", accuracy: 100, notice: "Judged." });
    expect(run.rows[0].elapsed_time).toBeLessThan(3600);
    await expect(regrade(run, builtInScorer("official"))).rejects.toThrow("cannot be scored again");
  });

  it("has its judge stopped with the run", async () => {
    const stop = new AbortController();
    let aborted;
    const judge = (_, { signal }) => {
      aborted = once(signal, "abort");
      stop.abort();
      return new Promise(() => {});
    };
    expect((await runEssays(judge, { signal: stop.signal })).result.complete).toBe(false);
    await aborted;
  });

  it("is refused what its traits rule out", async () => {
    await expect(runEssays(undefined, { queue: "redis://unused.invalid" })).rejects.toThrow(
      "cannot be run with --queue",
    );
  });
});
