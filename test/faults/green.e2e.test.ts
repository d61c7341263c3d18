import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { post, userMessage } from "../support/agents.js";
import { until } from "../support/cli.js";
import { arena, notLinux, pausingModel, seeded } from "./support.js";

/** Both services, in the middle of an evaluation of 12 tasks that `caller` can hang up on. */
async function servedMidRun() {
  const model = await pausingModel(seeded(1, 1, 6)[0]);
  const run = arena(12, model.env);
  const [green, purple] = await Promise.all([run.serve("green", "--dataset", run.tasks), run.serve("purple")]);
  const request = JSON.stringify({ participants: { agent: purple.url }, config: { level: 1, concurrency: 3 } });
  const caller = new AbortController();
  await post(green.url, "message/stream", { message: userMessage(request) }, { signal: caller.signal });
  await until(() => model.held.size === 3);
  const dir = join(run.cwd, "runs", readdirSync(join(run.cwd, "runs"))[0]);
  return { model, run, green, purple, caller, dir };
}

/** The purple has let go of the model, and of each task's folder. */
function workStops(model, run) {
  return until(
    () => model.held.size === 0 && !readdirSync(run.temp, { recursive: true }).some((path) => path.includes("task-")),
  );
}

describe.skipIf(notLinux)("a green that is killed", () => {
  it("loses and doubles no row, however often a launch is killed in full flow", async () => {
    const model = await pausingModel(39);
    const run = arena(40, model.env);
    for (const [round, done] of seeded(2, 1, 30)
      .sort((a, b) => a - b)
      .entries()) {
      const running = round === 0 ? run.launch() : run.start("launch", "--resume", run.dir);
      await running.printed(/Running \d+ task/);
      await until(() => run.rows().length >= done);
      running.child.kill("SIGKILL");
      await run.expectNothingLeft();
    }
    model.holdFrom = Infinity;
    await run.expectResumeToFinish();
    run.expectOneRowEach();
    await run.expectNothingLeft();
  });

  it("leaves a served purple idle, and a run that a launch can finish", async () => {
    const { model, run, green, purple, dir } = await servedMidRun();
    green.child.kill("SIGKILL");
    await workStops(model, run);
    model.holdFrom = Infinity;
    await run.expectResumeToFinish(dir);
    run.expectOneRowEach(dir);
    purple.child.kill();
    await run.expectNothingLeft();
  });
});

describe.skipIf(notLinux)("a caller that disconnects", () => {
  it("stops the work of both services, and leaves a run that a launch can finish", async () => {
    const { model, run, green, purple, caller, dir } = await servedMidRun();
    caller.abort();
    await workStops(model, run);
    await green.printed(/evaluation ended/);
    expect(run.rows(dir)).toHaveLength(model.holdFrom);
    model.holdFrom = Infinity;
    await run.expectResumeToFinish(dir);
    run.expectOneRowEach(dir);
    for (const { child } of [green, purple]) child.kill();
    await run.expectNothingLeft();
  });
});
