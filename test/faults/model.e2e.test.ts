import { once } from "node:events";
import { describe, expect, it } from "vitest";
import { until } from "../support/cli.js";
import { indexIn } from "../support/dataset.js";
import { httpError, questionIn, scriptedModel, silence } from "../support/model.js";
import { arena, notLinux, pausingModel, seeded, soundReply } from "./support.js";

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
      (scripts[indexIn(questionIn(body))].shift() ?? soundReply)(body, response),
    );
    const run = arena(count, model.env);
    const { status, stdout } = await run.launch("--concurrency", count).ended;
    expect([status, JSON.parse(stdout).score, scripts.flat()]).toEqual([0, count, []]);
    run.expectOneRowEach();
    await run.expectNothingLeft();
  });

  it("gives each task one row that says why, when its faults or its silence last", async () => {
    const lasting = [...faults, silence, stall];
    const model = await scriptedModel((body, response) => lasting[indexIn(questionIn(body))](body, response));
    const run = arena(lasting.length, model.env);
    const { stdout } = await run.launch("--concurrency", lasting.length, "--timeout", 2).ended;
    expect(JSON.parse(stdout)).toMatchObject({ complete: true, score: 0, errors: lasting.length });
    expect(run.rows().filter(({ error }) => !/limit|time|endpoint/.test(error))).toEqual([]);
    run.expectOneRowEach();
    await run.expectNothingLeft();
  });

  it("stops the run when it goes away, and the run goes on when it is back", async () => {
    const model = await pausingModel(seeded(1, 1, 6)[0]);
    const run = arena(12, model.env);
    const running = run.launch("--concurrency", 2);
    await until(() => model.held.size === 2);
    await model.close();
    const { status, stderr } = await running.ended;
    expect([status, run.rows().length]).toEqual([3, model.holdFrom + 2]);
    expect(stderr).toMatch(/cannot be reached.*Is the server running\?\n.*--resume .* --retry-errors/);
    await run.expectNothingLeft();

    model.holdFrom = Infinity;
    await once(model.server.listen(model.port, "127.0.0.1"), "listening");
    await run.expectResumeToFinish(run.dir, "--retry-errors");
  });
});
