import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { sleep } from "../../src/core/process/waiting.js";
import { green, rpc, userMessage } from "../support/agents.js";
import { gaia, until } from "../support/cli.js";
import { dataset } from "../support/dataset.js";
import { calls, completion, PIXEL, scriptedModel } from "../support/model.js";
import { arena, notLinux, seeded, taskIn } from "./support.js";

const CALL = 0.01;
const GAIA_PRICES = "100,0";

/** A model that takes `steps` calls of a cent each to be right, and keeps the bill. */
async function billingModel(steps) {
  const model = await scriptedModel(async (body) => {
    model.billed += CALL;
    if (model.bodies.length >= model.holdFrom) return void model.held++;
    await sleep(40);
    const done = body.messages.filter(({ role }) => role === "tool").length;
    return done < steps - 1
      ? calls(["python_calculator", { expression: `${done}` }])
      : `<answer>gold-${taskIn(body)}</answer>`;
  });
  return Object.assign(model, { billed: 0, held: 0, holdFrom: Infinity });
}

describe("--max-cost", () => {
  it("holds within 10% at concurrency 32, scores no attempt that it cut, and loses no step", async () => {
    const model = await billingModel(6);
    const run = arena(40, { ...model.env, GAIA_PRICES });
    const { status, stdout } = await run.launch("--concurrency", 32, "--max-cost", 1).ended;
    expect(JSON.parse(stdout)).toMatchObject({
      accuracy: null,
      errors: 0,
      usage: { cost: expect.closeTo(model.billed) },
    });
    expect([status, Math.abs(model.billed - 1) <= 0.1]).toEqual([3, true]);
    await run.expectResumeToFinish(run.dir, "--max-cost", 3);
    expect(model.billed).toBeCloseTo(2.4);
  });

  it("holds when the next step of every task costs eight times as much", async () => {
    let billed = 0;
    const model = await scriptedModel(async ({ messages }) => {
      const calledFor = messages.length > 2 ? 8 : 1;
      billed += calledFor * CALL;
      await sleep(40);
      const usage = { prompt_tokens: 0, completion_tokens: calledFor * 100 };
      return completion(calls(["python_calculator", { expression: `${messages.length}` }]), { usage });
    });
    const run = arena(32, { ...model.env, GAIA_PRICES: "0,100" });
    const { status } = await run.launch("--concurrency", 32, "--max-cost", 1).ended;
    expect([status, Math.abs(billed - 1) <= 0.1], `${billed}`).toEqual([3, true]);
  });

  it("holds for a whole sweep, which says what was billed", async () => {
    const model = await billingModel(6);
    const run = arena(20, { ...model.env, GAIA_PRICES });
    const flags = ["--dataset", run.tasks, "--vary", "temperature=0,1", "--concurrency", 16, "--max-cost", 0.5];
    const { status, stderr } = await run.start("sweep", ...flags).ended;
    expect([status, Math.abs(model.billed - 0.5) <= 0.05], stderr).toEqual([3, true]);
    expect(Number(/has spent \$([\d.]+\d)/.exec(stderr)[1])).toBeCloseTo(model.billed);
  });

  it("is not needed for a sweep's total to hold what its judge cost", async () => {
    const model = await scriptedModel(({ tools }) =>
      tools ? "<answer>golden</answer>" : '{"reason": "Close.", "correct": true}',
    );
    const run = arena(2, { ...model.env, GAIA_PRICES, GAIA_JUDGE_PRICES: GAIA_PRICES });
    const flags = ["--dataset", run.tasks, "--vary", "temperature=0,1", "--judge-model", "judge", "--json"];
    expect(JSON.parse((await run.start("sweep", ...flags).ended).stdout).cost).toBeCloseTo(model.bodies.length * CALL);
  });

  it("stops at once for a model without a price, and names its setting", async () => {
    const model = await billingModel(6);
    const { stderr } = await arena(40, model.env).launch("--concurrency", 32, "--max-cost", 1).ended;
    expect([stderr, model.bodies.length]).toEqual([expect.stringContaining("--prices"), 1]);
  });

  it("stops for a judge or a vision model without a price, which --prices does not give", async () => {
    const model = await scriptedModel(({ model, tools }) => {
      if (tools) return "<answer>golden</answer>";
      return model === "judge" ? '{"reason": "Close.", "correct": true}' : "A dot.";
    });
    const judged = await arena(3, { ...model.env, GAIA_PRICES }).launch("--judge-model", "judge", "--max-cost", 1)
      .ended;
    expect([judged.status, judged.stderr]).toEqual([3, expect.stringContaining("GAIA_JUDGE_PRICES")]);
    const pictures = dataset(3, () => ({ file_name: "dot.png" }), { "dot.png": PIXEL });
    const env = { ...model.env, GAIA_PRICES, GAIA_VISION_MODEL: "eye", GAIA_TOOLS: "read_file" };
    const seen = await arena(3, env, pictures).launch("--max-cost", 1).ended;
    expect([seen.status, seen.stderr]).toEqual([3, expect.stringContaining("GAIA_VISION_PRICES")]);
  });
});

it.skipIf(notLinux)("whatever is killed, the reported cost is the bill, less only the calls in flight", async () => {
  const [model, concurrency] = [await billingModel(8), 4];
  const run = arena(12, { ...model.env, GAIA_PRICES });
  const kills = seeded(4, 5, 18);
  for (const [round, more] of kills.entries()) {
    model.holdFrom = model.bodies.length + more;
    const running = round === 0 ? run.launch("--concurrency", concurrency) : run.start("launch", "--resume", run.dir);
    await until(() => model.held === (round + 1) * concurrency);
    // Time for the replies that came before to cross from one process to the other.
    await sleep(400);
    const purple = run.processes().find(({ command }) => command.includes("purple-child")).pid;
    for (const pid of [[running.child.pid], [purple], [running.child.pid, purple]][round % 3])
      process.kill(pid, "SIGKILL");
    await running.ended;
    await until(() => run.processes().length === 0);
  }
  model.holdFrom = Infinity;
  const { stdout, stderr } = await gaia(["launch", "--resume", run.dir, "--json"], run);
  const { score, usage } = JSON.parse(stdout);
  expect([score, usage.cost], stderr).toEqual([12, expect.closeTo(12 * 8 * CALL)]);
  expect(model.billed - usage.cost).toBeCloseTo(model.held * CALL);
});

it.each([
  ["by computing", "for (const end = Date.now() + seconds * 1000; Date.now() < end; );"],
  ["in a call that blocks", "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, seconds * 1000);"],
])("one task that freezes the executor past every limit, %s, costs the others nothing", async (_, freeze) => {
  const model = await scriptedModel(async (body) => {
    await sleep(taskIn(body) === 0 ? 200 : 600);
    if (body.messages.length > 2) return `<answer>gold-${taskIn(body)}</answer>`;
    return calls(["spin", { seconds: taskIn(body) === 0 ? 6 : 0 }]);
  });
  const run = arena(4, { ...model.env, GAIA_TOOLS: "spin" });
  const spin = `({ seconds }) => { ${freeze} return 'Spun.'; }`;
  const tool = `{ name: "spin", description: "Spins.", input: z.object({ seconds: z.number() }), run: ${spin} }`;
  const zod = new URL("../../node_modules/zod/index.js", import.meta.url);
  writeFileSync(join(run.cwd, "spin.mjs"), `import { z } from "${zod}"; export default { tools: [${tool}] };`);
  const { stdout } = await run.launch("--timeout", 4, "--config", "spin.mjs").ended;
  expect(JSON.parse(stdout)).toMatchObject({ score: 4, timeouts: 0 });
});

it("a served green refuses a request that needs more verdicts than its limit, before any is paid for", async () => {
  const model = await scriptedModel([]);
  const { url } = await green(dataset(3), { ...model.env, GAIA_JUDGE_MODEL: "judge", GAIA_MAX_VERDICTS: "5" });
  const request = { participants: { agent: model.url }, config: { scorer: "judge", repeat: 2 } };
  const { status } = await rpc(url, "message/send", { message: userMessage(JSON.stringify(request)) });
  expect(JSON.stringify(status)).toContain("needs 6 verdicts");
});
