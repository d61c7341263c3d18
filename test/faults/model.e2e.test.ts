import { once } from "node:events";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { sleep } from "../../src/core/process/waiting.js";
import { until } from "../support/cli.js";
import { httpError, scriptedModel, silence } from "../support/model.js";
import { lasting, launchAt, troubledAgent } from "./in-process.js";
import { arena, notLinux, pausingModel, seeded, soundReply, taskIn } from "./support.js";

const json = { "content-type": "application/json" };
const faults = [
  httpError(429, { error: { message: "Slow down." } }, { "retry-after": "0" }),
  httpError(500, { error: { message: "Broken." } }),
  httpError(502, "<html>Bad gateway</html>", { "content-type": "text/html" }),
  httpError(200, '{"choices": [{"mess'),
  httpError(200, { choices: 7 }),
  httpError(200, ""),
  (_, response) => response.socket.end("\u0000\u0001 not HTTP\r\n\r\n"),
  (_, response) => response.socket.resetAndDestroy(),
  (_, response) => void response.writeHead(200, json).write('{"choices"', () => response.destroy()),
];
const stall = (_, response) => void response.writeHead(200, json).write('{"choices"');

describe.skipIf(notLinux)("a faulty model", () => {
  it("costs no task when its 429s, 500s, garbage and resets pass", async () => {
    const count = faults.length * 3;
    const [extra, turn] = [seeded(count, 0, faults.length - 1), seeded(count, 0, 1)];
    const scripts = extra.map((other, index) => {
      const trouble = [faults[index % faults.length], faults[other]];
      return turn[index] ? [soundReply, ...trouble] : trouble;
    });
    const model = await scriptedModel((body, response) =>
      (scripts[taskIn(body)]?.shift() ?? soundReply)(body, response),
    );
    const run = arena(count, model.env);
    const { status, stdout } = await run.launch("--concurrency", count).ended;
    expect([status, JSON.parse(stdout).score, scripts.flat()]).toEqual([0, count, []]);
    run.expectOneRowEach();
    await run.expectNothingLeft();
  });

  it("gives each task one row that says why, when its faults or its silence last while the endpoint works", async () => {
    const ways = [...faults, silence, stall];
    const model = await scriptedModel((body, response) => (ways[taskIn(body)] ?? soundReply)(body, response));
    const run = arena(ways.length, model.env);
    const { stdout } = await run.launch("--concurrency", ways.length, "--timeout", 2).ended;
    expect(JSON.parse(stdout)).toMatchObject({ complete: true, score: 0, errors: ways.length });
    expect(run.rows().filter(({ error }) => !/limit|time|endpoint/.test(error))).toEqual([]);
    run.expectOneRowEach();
    await run.expectNothingLeft();
  });

  it("stops the run with status 3 when it stays away, and the run goes on when it is back", async () => {
    const model = await pausingModel(seeded(1, 1, 6)[0]);
    const run = arena(12, model.env);
    const running = run.launch("--concurrency", 2, "--max-outage", 2);
    await until(() => model.held.size === 2);
    await model.close();
    const { status, stdout, stderr } = await running.ended;
    expect([status, run.rows().length, JSON.parse(stdout).accuracy]).toEqual([3, model.holdFrom, null]);
    expect(stderr).toMatch(/outlasted --max-outage.*cannot be reached.*Is the server running\?\n.*--resume /);
    await run.expectNothingLeft();

    model.holdFrom = Infinity;
    await once(model.server.listen(model.port, "127.0.0.1"), "listening");
    await run.expectResumeToFinish();
  });

  it("fails soon when it has never given a reply", async () => {
    const run = arena(12, (await scriptedModel(faults[2])).env);
    const { status, stderr } = await run.launch().ended;
    expect([status, stderr, run.rows()]).toEqual([1, expect.stringContaining("has not given one reply"), []]);
  });

  it.each(["none", "high"])(
    "is waited for when it takes every request and answers none, with reasoning effort %s",
    async (effort) => {
      const isDown = lasting(14);
      const agent = await troubledAgent(({ count }) => (isDown(count > 5) ? silence : undefined), {
        GAIA_REASONING_EFFORT: effort,
      });
      expect((await launchAt(agent, 8, { timeout: 12 })).result.accuracy).toBe(100);
    },
  );
});

describe.skipIf(notLinux)("a suspended machine", () => {
  it.each(["all its processes", "the launcher alone"])(
    "costs no task when %s stop for longer than --timeout",
    async (whom) => {
      const model = await pausingModel(2);
      const run = arena(6, model.env);
      const running = run.launch("--concurrency", 2, "--timeout", 8);
      await until(() => model.held.size === 2);
      const pids = whom === "the launcher alone" ? [running.child.pid] : run.processes().map(({ pid }) => pid);
      for (const pid of pids) process.kill(pid, "SIGSTOP");
      await sleep(9500);
      model.holdFrom = Infinity;
      for (const pid of pids) process.kill(pid, "SIGCONT");
      const { stdout, stderr } = await running.ended;
      expect(JSON.parse(stdout), stderr).toMatchObject({ accuracy: 100, trouble_repeats: 2 });
      run.expectOneRowEach();
    },
  );
});

describe("any mix of passing faults", () => {
  const cut = (finish_reason) => () => ({
    choices: [{ message: { role: "assistant", content: "<answer>gol" }, finish_reason }],
  });
  const throttle = httpError(429, { error: { message: "Over your quota.", code: "insufficient_quota" } });
  const lastingFaults = [
    ...faults,
    httpError(503, "Overloaded."),
    httpError(402, { error: "No credit." }),
    httpError(403, { error: "Zugang gesperrt." }),
  ];
  const singleFaults = [...faults, silence, stall, throttle, cut("length"), cut("error")];
  const mixes = fc.record({
    concurrency: fc.constantFrom(1, 4, 16),
    maxOutage: fc.constantFrom(2, 600),
    /** By the number of the request. */
    singles: fc.dictionary(fc.integer({ min: 2, max: 50 }).map(String), fc.nat(singleFaults.length - 1), {
      minKeys: 2,
      maxKeys: 8,
    }),
    /** What befalls the run itself at one request. */
    mishap: fc.record({
      at: fc.integer({ min: 2, max: 38 }),
      kind: fc.constantFrom("none", "ctrl-c", "agent restarts"),
    }),
    spell: fc.record({
      from: fc.integer({ min: 2, max: 30 }),
      seconds: fc.integer({ min: 1, max: 7 }),
      fault: fc.nat(lastingFaults.length - 1),
    }),
  });
  const seed = Number(process.env.FAULT_SEED ?? 1);

  it.each(fc.sample(mixes, { seed, numRuns: Number(process.env.FAULT_RUNS ?? 6), unbiased: true }))(
    "ends at 100%, after at most a resume: %j",
    async ({ singles, spell, mishap, ...options }) => {
      const [isDown, stop] = [lasting(spell.seconds), new AbortController()];
      let restarted;
      let isOver = false;
      const agent = await troubledAgent(({ count }) => {
        if (isOver) return undefined;
        if (count === mishap.at && mishap.kind === "ctrl-c") stop.abort();
        if (count === mishap.at && mishap.kind === "agent restarts") restarted = agent.restart(spell.seconds / 2);
        return isDown(count >= spell.from) ? lastingFaults[spell.fault] : singleFaults[singles[count]];
      });
      const first = await launchAt(agent, 20, { ...options, timeout: 8, signal: stop.signal });
      expect(first.result.accuracy).toBe(first.stop ? null : 100);
      isOver = true;
      await restarted;
      expect((await first.resume()).result).toMatchObject({ accuracy: 100, errors: 0 });
    },
  );
});
