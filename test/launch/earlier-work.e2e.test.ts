import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { readRun } from "../../src/green/store/reader.js";
import { readTrace, tracePath } from "../../src/green/store/traces.js";
import { arena } from "../faults/support.js";
import { gaia, until } from "../support/cli.js";
import { dataset, taskId } from "../support/dataset.js";
import { calls, httpError, PIXEL, scriptedModel } from "../support/model.js";

const id = { task_id: taskId(0), repeat_index: 0 };
const GAIA_PRICES = "1000,0";
const stepOf = ({ messages }) => messages.filter(({ role }) => role === "assistant").length + 1;
const lastResult = ({ messages }) => messages.findLast(({ role }) => role === "tool").content;
const sum = (number) => calls(["python_calculator", { expression: `${number} + 1` }]);

/** Plays `steps`, and holds every request for step `model.holdAt`. */
async function modelOf(steps, holdAt) {
  const model = await scriptedModel((body, response) => {
    if (!body.tools || stepOf(body) === model.holdAt) return model.instead?.(body, response);
    const step = steps[stepOf(body) - 1];
    return typeof step === "function" ? step(body) : step;
  });
  return Object.assign(model, { holdAt, asked: () => model.bodies.filter(({ tools }) => tools).map(stepOf) });
}

function stored(run, count) {
  return until(() => {
    try {
      return readFileSync(tracePath(run.dir, id, 0), "utf8").split('"type":"tool"').length > count;
    } catch {
      return false;
    }
  });
}

async function stop(running, run, results, signal) {
  await stored(run, results);
  running.child.kill(signal);
  await running.ended;
}

async function resume(run) {
  const { status, stdout, stderr } = await gaia(["launch", "--resume", run.dir, "--json"], run);
  expect(status, stderr).toBe(0);
  return { ...JSON.parse(stdout), stderr };
}

function withTools(run, source) {
  const path = join(run.cwd, "gaia.config.mjs");
  const zod = new URL("../../node_modules/zod/index.js", import.meta.url);
  writeFileSync(path, `import { z } from "${zod}"; import fs from "node:fs"; export default { tools: [${source}] };`);
  return ["--config", path];
}

describe("a resume in the middle of a task", () => {
  it.each(["SIGINT", "SIGKILL", "outage"])(
    "pays for no step twice after %s, and sends the same request",
    async (how) => {
      const slowly = () =>
        new Promise((resolve) => setTimeout(resolve, 600, { ...sum(1), reasoning_details: ["signed"] }));
      const model = await modelOf([slowly, sum(2), "<answer>gold-0</answer>"], 3);
      if (how === "outage") model.instead = httpError(503, { error: "Down." });
      const run = arena(1, { ...model.env, GAIA_PRICES });
      const running = run.launch("--max-outage", 1);
      await until(() => model.asked().includes(3));
      await (how === "outage" ? running.ended : stop(running, run, 2, how));
      const cutOff = model.bodies.findLast(({ tools }) => tools);
      model.holdAt = undefined;
      model.bodies.length = 0;
      const result = await resume(run);
      expect(model.bodies).toEqual([cutOff]);
      expect(result).toMatchObject({ score: 1, usage: { steps: 3, tool_calls: 2, cost: expect.closeTo(0.3) } });
      expect(run.rows()).toMatchObject([{ usage: { ...result.usage, cost: expect.closeTo(0.3) } }]);
      expect(run.rows()[0].elapsed_time).toBeGreaterThan(0.59);
      const steps = readTrace(readRun(run.dir), id).filter(({ type }) => type === "model");
      expect(steps.map(({ step }) => step)).toEqual([1, 2, 3]);
    },
  );

  it("sends Gemini's signatures back", async () => {
    const extra_content = { google: { thought_signature: "signed" } };
    const signed = { tool_calls: [{ ...sum(1).tool_calls[0], extra_content }] };
    const model = await modelOf([signed, "<answer>gold-0</answer>"], 2);
    const run = arena(1, { ...model.env, OPENAI_MODEL: "gemini-3-pro" });
    await stop(run.launch(), run, 1, "SIGKILL");
    model.holdAt = undefined;
    await resume(run);
    expect(model.bodies.at(-1).messages[2].tool_calls).toMatchObject([{ extra_content }]);
  });

  it("goes on in an audit's probe too, whose steps no rerun keeps", async () => {
    const copy = (body) => `<answer>${/gold-0/.exec(JSON.stringify(body))?.[0] ?? "none"}</answer>`;
    const model = await modelOf([sum(1), sum(2), copy]);
    const tasks = dataset(1, () => ({ file_name: "a.txt" }), { "a.txt": "gold-0" });
    const run = arena(1, { ...model.env, GAIA_PRICES, GAIA_TOOLS: "python_calculator,read_file" }, tasks);
    expect((await run.launch("--audit", "--max-cost", 0.2).ended).status).toBe(3);
    const { stdout } = await gaia(["launch", "--resume", run.dir, "--max-cost", 1, "--json"], run);
    const cost = expect.closeTo(0.3);
    expect(JSON.parse(stdout)).toMatchObject({ audit: { probes: 1, right: 0 }, audit_cost: cost, usage: { cost } });
    expect(model.asked()).toEqual([1, 2, 3, 1, 2, 3]);

    const flags = ["--task-ids", 0, "--from-step", 3, "--repeat", 3, "--max-cost", 1, "--json"];
    const rerun = await gaia(["rerun", run.dir, ...flags], run);
    expect(JSON.parse(rerun.stdout), rerun.stderr).toMatchObject({ score: 3, usage: { steps: 3 } });
  });

  it("keeps its cost and its limit on steps through several stops, and a torn line", async () => {
    const answer = (body) => (body.tool_choice === "none" ? "<answer>gold-0</answer>" : sum(9));
    const model = await modelOf([sum(1), sum(2), sum(3), sum(4), answer], 2);
    const run = arena(1, { ...model.env, GAIA_PRICES });
    for (const [round, signal] of ["SIGKILL", "SIGINT", "SIGKILL"].entries()) {
      model.holdAt = round + 2;
      const running =
        round === 0 ? run.launch("--max-steps", 5, "--max-cost", 0.52) : run.start("launch", "--resume", run.dir);
      await stop(running, run, round + 1, signal);
      appendFileSync(tracePath(run.dir, id, 0), '{"type":"mod');
    }
    model.holdAt = undefined;
    expect(await resume(run)).toMatchObject({ score: 1, usage: { steps: 5, cost: expect.closeTo(0.5) } });
    expect(run.rows()).toMatchObject([{ ended_by: "steps", usage: { steps: 5 } }]);
  });

  it("does not repeat a call that was cut off, says so, and brings back images", async () => {
    const model = await modelOf([calls(["chart", {}]), calls(["order", {}]), "<answer>gold-0</answer>"]);
    const run = arena(1, { ...model.env, GAIA_PRICES, GAIA_TOOLS: "chart,order", GAIA_MODEL_VISION: "on" });
    const log = join(run.cwd, "orders");
    const tool = (name, run) => `{ name: "${name}", description: "A tool.", input: z.object({}), run: ${run} }`;
    const image = `{ mediaType: "image/png", bytes: Buffer.from("${PIXEL.toString("base64")}", "base64") }`;
    const tools = [
      tool("chart", `() => ({ text: "A chart.", images: [${image}] })`),
      tool("order", `() => new Promise(() => fs.appendFileSync(${JSON.stringify(log)}, "x"))`),
    ];
    const running = run.launch(...withTools(run, tools));
    await until(() => readFileSync(log, "utf8") && readTrace(readRun(run.dir), id).some(({ step }) => step === 2));
    await stop(running, run, 1, "SIGINT");
    await resume(run);
    expect([readFileSync(log, "utf8"), model.asked()]).toEqual(["x", [1, 2, 3]]);
    expect(lastResult(model.bodies.at(-1))).toMatch(/may or may not have taken effect/);
    expect(JSON.stringify(model.bodies.at(-1))).toContain(PIXEL.toString("base64"));
  });

  it.each([
    ["x = 6\nopen('n.txt', 'w').write('7')", /^42$/],
    ["import random\nx = random.random()\nprint(x)", /NameError/],
  ])("restores Python where running %j again gives the same, and else tells the model", async (code, result) => {
    const python = (code) => calls(["python", { code }]);
    const model = await modelOf([python(code), python("x * int(open('n.txt').read())"), "<answer>gold-0</answer>"], 2);
    const run = arena(1, { ...model.env, GAIA_TOOLS: "python" });
    await stop(run.launch(), run, 1, "SIGKILL");
    model.holdAt = undefined;
    await resume(run);
    expect(lastResult(model.bodies.at(-1))).toMatch(result);
    expect(lastResult(model.bodies.at(-2)).includes("variables and imports are lost")).toBe(code.includes("random"));
  });

  it("goes on inside a sub-agent, whose time still counts", async () => {
    let isHeld = true;
    const model = await scriptedModel((body) => {
      if (!body.messages[0].content.includes("another agent"))
        return stepOf(body) === 1 ? calls(["delegate", { task: "Add." }]) : `<answer>${lastResult(body)}</answer>`;
      return stepOf(body) === 1 ? sleep(1000, sum(1)) : isHeld ? undefined : "gold-0";
    });
    const run = arena(1, { ...model.env, GAIA_PRICES, GAIA_TOOLS: "python_calculator,delegate" });
    const running = run.launch();
    await until(() => model.bodies.length === 3);
    await stop(running, run, 1, "SIGINT");
    isHeld = false;
    expect(await resume(run)).toMatchObject({ score: 1, usage: { steps: 4, tool_calls: 2, tool_errors: 0 } });
    expect(model.bodies.map(stepOf)).toEqual([1, 1, 2, 2, 2]);
    expect(run.rows()[0].elapsed_time).toBeGreaterThan(0.99);
  });

  it("starts another strategy's attempt again, and says so", async () => {
    const model = await modelOf([sum(1), "<answer>gold-0</answer>"], 2);
    const run = arena(1, { ...model.env, GAIA_PRICES });
    await stop(run.launch("--strategy", "vote", "--votes", 1), run, 1, "SIGINT");
    model.holdAt = undefined;
    expect(await resume(run)).toMatchObject({ stderr: expect.stringContaining("start again"), usage: { steps: 3 } });
  });
});

it("a rerun from a step keeps the ones before it, asks anew with the changes, and is no attempt of its own", async () => {
  const model = await modelOf([sum(1), sum(2), "<answer>gold-0</answer>"]);
  const run = arena(2, { ...model.env, GAIA_PRICES });
  await run.launch().ended;
  const [out, prompt] = [join(run.cwd, "again"), join(run.cwd, "prompt.txt")];
  writeFileSync(prompt, "Think harder.");
  model.bodies.length = 0;
  const rerun = (...flags) => gaia(["rerun", run.dir, "--out", out, "--json", ...flags], run);
  expect((await rerun("--from-step", 2)).stderr).toContain("needs --task-ids");
  expect((await rerun("--task-ids", 0, "--from-step", 4)).stderr).toContain("the last stored step of");

  const changes = ["--system-prompt", prompt, "--model", "other", "--prices", GAIA_PRICES];
  const { stdout, stderr } = await rerun("--task-ids", taskId(0), "--from-step", 2, ...changes);
  expect(JSON.parse(stdout), stderr).toMatchObject({
    accuracy: null,
    rerun: { from_step: 2 },
    rerun_of: run.dir,
    still_passing: [taskId(0)],
    usage: { steps: 2, cost: expect.closeTo(0.2) },
  });
  expect(model.asked()).toEqual([2, 3]);
  expect(model.bodies[0]).toMatchObject({ model: "other", messages: { 0: { content: "Think harder." } } });
  const steps = readTrace(readRun(out), id).filter(({ type }) => type === "model");
  expect(steps.map(({ step, inherited }) => [step, inherited])).toEqual([
    [1, true],
    [2, undefined],
    [3, undefined],
  ]);
  expect((await gaia(["compare", run.dir, out], run)).stderr).toContain("not a fair side");
});
