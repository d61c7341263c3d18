import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { describe, expect, it, onTestFinished } from "vitest";
import { addLaunchFlags } from "../../../src/cli/launch-flags.js";
import { parseFactors } from "../../../src/cli/vary.js";
import { usageSchema } from "../../../src/core/contract/usage.js";
import { estimateOf } from "../../../src/green/analysis/estimate.js";
import { summarizeSweep } from "../../../src/green/analysis/sweep/result.js";
import { readRun } from "../../../src/green/store/reader.js";
import { readSweepRecord } from "../../../src/green/store/sweep.js";
import { launch } from "../../../src/launch/launch.js";
import { samplePacer } from "../../../src/launch/sample.js";
import { gridOf } from "../../../src/launch/sweep/grid.js";
import { runSweep } from "../../../src/launch/sweep/sweep.js";
import { sweepWriteUp } from "../../../src/viewer/markdown.js";
import { serveViewer } from "../../../src/viewer/server/server.js";
import { purple } from "../../support/agents.js";
import { gaia } from "../../support/cli.js";
import { dataset, indexIn, rightAnswer } from "../../support/dataset.js";
import { tempFolder } from "../../support/files.js";
import { deadUrl } from "../../support/http.js";
import { questionIn, scriptedModel } from "../../support/model.js";

function factors(given, ...flags) {
  const command = addLaunchFlags(new Command());
  command.parseOptions(flags);
  return parseFactors(given, command);
}

function sweep(vary, options) {
  const quiet = { env: {}, signal: new AbortController().signal, onProgress: () => {}, onTally: () => {} };
  return runSweep({ ...quiet, vary: factors(vary), ...options });
}

/** An agent that is right on the tasks below `skill`. It notes in `asked` each task that it gets. */
async function agent(name, { skill = Infinity, cost = 1, asked = [], before = () => {} } = {}) {
  const { url } = await purple(async ({ text }) => {
    asked.push([indexIn(text), name]);
    await before();
    const reply = indexIn(text) < skill ? rightAnswer(text) : "no idea";
    return { reply, endedBy: null, usage: usageSchema.parse({ cost }) };
  });
  return url;
}

describe("--vary", () => {
  it("reads each value as its flag would, an empty one as the default, and a quoted comma as part of a value", () => {
    const [steps, tools] = factors(["--max-steps=5, 10", 'tools=,"python,read_file"']);
    expect(steps.values.map(({ options }) => options)).toEqual([{ maxSteps: 5 }, { maxSteps: 10 }]);
    expect(tools.values.map(({ options }) => options)).toEqual([{}, { tools: "python,read_file" }]);
  });

  it("names cells without a path or a password, and keeps their folders apart", () => {
    const grid = gridOf(factors(["system-prompt=/a/p.txt,/b/p.txt", "queue=redis://:secret@h:1,"]));
    expect(grid.factors.map(({ values }) => values)).toEqual([
      ["p.txt (1)", "p.txt (2)"],
      ["redis://h:1", "default"],
    ]);
    expect(new Set(grid.cells.map(({ folder }) => folder)).size).toBe(4);
  });

  it.each([
    [["model"], "takes FLAG=A,B"],
    [["colour=a,b"], "no flag --colour"],
    [["level=1,2"], "cannot be varied"],
    [["model=a,a"], "two or more different values"],
    [["timeout=5,soon"], '--timeout must be a number from 0.1 to 604800, not "soon"'],
    [["model=a,b", "model=c,d"], "twice"],
    [["seed=1,2"], "both given and varied"],
    [["votes=1,2,3,4,5,6,7,8,9", "top-k=1,2,3,4,5,6,7,8"], "72 cells"],
  ])("refuses %j", (given, message) => {
    expect(() => gridOf(factors(given, "--seed", "1"))).toThrow(message);
  });
});

describe("a sweep", () => {
  it("has its cells take turns by task, under one limit on tasks at once", async () => {
    const asked = [];
    let [running, peak] = [0, 0];
    const before = async () => {
      peak = Math.max(peak, ++running);
      await new Promise((resolve) => setTimeout(resolve, 5));
      running--;
    };
    const urls = [await agent("a", { asked, before }), await agent("b", { asked, before })];
    await sweep([`agent=${urls}`], { dataset: dataset(3), out: tempFolder(), concurrency: 1 });
    expect([asked.map((each) => each.join("")), peak]).toEqual([["0a", "0b", "1b", "1a", "2a", "2b"], 1]);
  });

  it("gives each factor's effect, and marks the cells that no other beats", async () => {
    const urls = [
      await agent("a", { skill: 2 }),
      await agent("b", { cost: 3 }),
      await agent("c", { skill: 2, cost: 2 }),
    ];
    const out = tempFolder();
    await sweep([`agent=${urls}`, "max-steps=5,9"], { dataset: dataset(12), out });
    const record = readSweepRecord(out);
    const stored = { ...record, dir: out, runs: record.cells.map(({ folder }) => readRun(join(out, folder))) };
    const result = summarizeSweep(stored);
    expect(result.cells.map((cell) => cell.best_tradeoff)).toEqual([true, true, true, true, false, false]);
    expect(result.effects.map(({ factor, effect, significant }) => [factor, effect, significant])).toEqual([
      ["agent", expect.closeTo(83.33), true],
      ["agent", 0, false],
      ["max-steps", 0, false],
    ]);
    expect(result.cost).toBe(144);
    expect(sweepWriteUp(stored)).toMatch(/\+83\.3 .* better[\s\S]*100% \| +C\* D\*/);
    expect(sweepWriteUp(stored)).not.toMatch(/Question|gold-/);
    const viewer = await serveViewer(out);
    onTestFinished(viewer.close);
    const page = await (await fetch(viewer.url)).text();
    expect([page.includes("+83.3"), page.match(/class="best"/g).length]).toEqual([true, 4]);
    const labels = [...page.matchAll(/<\/circle><text (x="[\d.]+" y="[\d.]+")/g)].map(([, place]) => place);
    expect(new Set(labels).size).toBe(result.cells.length);
  });

  it("spends nothing and leaves no folder when one cell is wrong", async () => {
    const [asked, out, dead] = [[], join(tempFolder(), "grid"), await deadUrl()];
    const failed = sweep([`agent=${await agent("a", { asked })},${dead}`], { dataset: dataset(2), out });
    await expect(failed).rejects.toThrow(`With agent=${dead}: `);
    expect([asked, existsSync(out)]).toEqual([[], false]);
  });

  it("stops all cells at one --max-cost, with no effects, and a resume runs each remaining task once", async () => {
    const [asked, out] = [[], tempFolder()];
    const vary = [`agent=${await agent("a", { asked })},${await agent("b", { asked })}`];
    const first = await sweep(vary, { dataset: dataset(4), out, concurrency: 1, maxCost: 3 });
    expect([first.stop.cause, asked.length]).toEqual(["cost", 3]);
    expect(summarizeSweep(first.sweep)).toMatchObject({ complete: false, effects: [] });
    await expect(sweep(vary, { dataset: dataset(4), out })).rejects.toThrow("already holds a sweep");
    await expect(sweep(["timeout=1,2"], { resume: out })).rejects.toThrow("another --vary");
    expect((await sweep([], { resume: out })).stop.cause).toBe("cost");
    const last = await sweep([], { resume: out, maxCost: 8 });
    expect(summarizeSweep(last.sweep)).toMatchObject({ complete: true, cost: 8 });
    expect([asked.length, new Set(asked.map(String)).size]).toEqual([8, 8]);
  });

  it("starts again after a kill between the cells' folders and sweep.json, but never over an attempt", async () => {
    const [out, tasks] = [tempFolder(), dataset(2)];
    const vary = [`agent=${await agent("a")},${await agent("b")}`];
    const [first, second] = (await sweep(vary, { dataset: tasks, out })).sweep.runs.map(({ dir }) => dir);
    rmSync(join(out, "sweep.json"));
    await expect(sweep(vary, { dataset: tasks, out })).rejects.toThrow("already holds a run");
    expect(readRun(first).rows).toHaveLength(2);

    for (const dir of [first, second]) {
      rmSync(join(dir, "traces"), { recursive: true, force: true });
      writeFileSync(join(dir, "matrix.jsonl"), "");
    }
    rmSync(join(second, "environment.json"));
    await expect(sweep([], { resume: out })).rejects.toThrow("run its command again");
    expect(summarizeSweep((await sweep(vary, { dataset: tasks, out })).sweep).complete).toBe(true);
  });

  it("keeps what finished when it is interrupted", async () => {
    const [controller, out] = [new AbortController(), tempFolder()];
    const onTally = (_cell, _tally, row) => row && controller.abort();
    const vary = [`agent=${await agent("a")},${await agent("b")}`];
    const { stop } = await sweep(vary, {
      dataset: dataset(5),
      out,
      concurrency: 1,
      signal: controller.signal,
      onTally,
    });
    expect(stop.cause).toBe("interrupted");
    expect(summarizeSweep((await sweep([], { resume: out })).sweep).complete).toBe(true);
  });

  it("runs two prompts by two models on our executor, from the command line", async () => {
    const cwd = tempFolder();
    for (const name of ["p1", "p2"]) writeFileSync(join(cwd, `${name}.txt`), `Prompt ${name}.`);
    const model = await scriptedModel((body) =>
      body.messages[0].content.includes("p2") ? rightAnswer(questionIn(body)) : "<answer>no</answer>",
    );
    const vary = ["--vary", "model=a,b", "--vary", "system-prompt=p1.txt,p2.txt"];
    const flags = ["--dataset", dataset(8), "--tools", "none", "--prices", "1,1", "--out", "grid"];
    const { status, stdout, stderr } = await gaia(["sweep", ...vary, ...flags], { cwd, env: model.env });
    expect(status, stderr).toBe(0);
    expect(stdout).toMatch(
      /model +b against a +0\.0 .*no effect shown\nsystem-prompt +p2.txt against p1.txt +\+100\.0 .*better/,
    );
    expect(readdirSync(join(cwd, "grid"))).toEqual([
      "01_a_p1.txt",
      "02_a_p2.txt",
      "03_b_p1.txt",
      "04_b_p2.txt",
      "sweep.json",
    ]);
    expect(new Set(model.bodies.map((body) => body.model))).toEqual(new Set(["a", "b"]));
  });
});

it("--estimate runs a few tasks from all over the set, which a resume keeps", async () => {
  const [asked, out] = [[], tempFolder()];
  const options = { env: {}, agent: await agent("a", { asked, cost: 0.5 }) };
  const { run, stop } = await launch({ ...options, dataset: dataset(24), out, pacer: samplePacer() });
  expect([stop.cause, asked.map(([task]) => task).sort((a, b) => a - b)]).toEqual(["estimate", [2, 6, 10, 14, 18, 22]]);
  expect(estimateOf(run)).toMatchObject({ sampled: 6, attempts: 24, cost: { likely: 12 }, tokens: null });
  expect((await launch({ ...options, resume: out })).result.accuracy).toBe(100);
  expect(asked).toHaveLength(24);
});
