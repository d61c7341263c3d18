import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { badGateway } from "../../faults/in-process.js";
import { hanging } from "../../purple/strategies/support.js";
import { rowsIn } from "../../support/agents.js";
import { gaia, startGaia, until } from "../../support/cli.js";
import { dataset, indexIn, rightAnswer, taskId } from "../../support/dataset.js";
import { tempFolder } from "../../support/files.js";
import { httpError, questionIn, scriptedModel } from "../../support/model.js";
import { redisProgram, redisServer } from "./support.js";

const shortLease = { GAIA_QUEUE_LEASE: "4" };
const knowing = (body) => (body.tools ? rightAnswer(questionIn(body)) : "OK");

async function worker(url, mind, { args = [], env } = {}) {
  const model = await scriptedModel(mind);
  const running = startGaia(["worker", "--tools", "read_file", "--concurrency", 1, ...args], {
    env: { ...model.env, ...shortLease, GAIA_QUEUE: url, ...env },
  });
  await running.printed(/is taking tasks/);
  return Object.assign(running, { model });
}

function launch(url, tasks, ...flags) {
  const out = join(tempFolder(), "run");
  const args = ["launch", "--queue", url, "--dataset", tasks, "--out", out, "--json", ...flags];
  return Object.assign(startGaia(args, { env: shortLease }), { out });
}

function textsIn(dir) {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map((file) => readFileSync(join(file.parentPath, file.name), "utf8")).join("\n");
}

it("gaia worker needs a Redis URL", async () => {
  expect(await gaia(["worker"])).toMatchObject({ status: 2, stderr: expect.stringContaining("--queue") });
  expect(await gaia(["worker", "--queue", "6379"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("redis://"),
  });
});

describe.skipIf(!redisProgram)("gaia launch --queue with gaia worker", () => {
  it("gives a killed worker's task to another and records it once, with no gold or task id in Redis", async () => {
    const { url, jobs } = await redisServer();
    const slow = hanging();
    const doomed = await worker(url, slow);
    const run = launch(
      url,
      dataset(3, () => ({ file_name: "note.txt" }), { "note.txt": "file-words" }),
    );
    await until(() => slow.started);
    const held = (await jobs()).join();
    // Tasks reach the queue in the order in which their files were read.
    expect(held).toContain(`Question ${indexIn(questionIn(doomed.model.bodies[0]))}?`);
    expect(held).not.toMatch(/gold-|secret-steps|-1111-2222-/);
    doomed.child.kill("SIGKILL");
    const heir = await worker(url, knowing);

    const { status, stdout, stderr } = await run.ended;
    expect([status, JSON.parse(stdout).score], stderr).toEqual([0, 3]);
    expect(stderr).toMatch(/Worker .* stopped answering/);
    expect(
      rowsIn(run.out)
        .map((row) => row.task_id)
        .sort(),
    ).toEqual([0, 1, 2].map(taskId));
    expect(questionIn(heir.model.bodies[0])).toContain("file-words");
    expect(textsIn(join(run.out, "traces", taskId(1)))).toContain("runs scripted");
    await until(async () => (await jobs()).length === 0);
  });

  it("drops a killed launcher's jobs, and resumes with the password given again", async () => {
    const { url, jobs } = await redisServer({ password: "pass-1234" });
    const slow = hanging();
    const { model } = await worker(url, (body, response) =>
      indexIn(questionIn(body)) === 1 && !slow.started ? slow(body, response) : knowing(body),
    );
    const run = launch(url, dataset(4));
    await until(() => slow.started && existsSync(join(run.out, "matrix.jsonl")) && rowsIn(run.out).length === 1);
    run.child.kill("SIGKILL");
    await until(async () => slow.closed && (await jobs()).length === 0);
    expect(model.bodies).toHaveLength(2);

    const { status, stdout, stderr } = await gaia(["launch", "--resume", run.out, "--queue", url, "--json"]);
    expect(status, stderr).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({ score: 4, complete: true });
    expect(model.bodies).toHaveLength(5);
    expect(textsIn(run.out) + stderr).not.toContain("pass-1234");
  });

  it("keeps --max-cost over all workers", async () => {
    const { url } = await redisServer();
    const options = { args: ["--concurrency", 8], env: { GAIA_PRICES: "100,0" } };
    const workers = await Promise.all([worker(url, knowing, options), worker(url, knowing, options)]);
    const { status, stdout } = await launch(url, dataset(40), "--max-cost", 0.2).ended;
    const billed = workers.reduce((sum, { model }) => sum + model.bodies.length * 0.01, 0);
    expect([status, Math.abs(billed - 0.2) < 0.021, JSON.parse(stdout).usage.cost]).toEqual([
      3,
      true,
      expect.closeTo(billed),
    ]);
  });

  it("stops with status 3 while the only worker's endpoint stays down, and a resume finishes", async () => {
    const { url } = await redisServer();
    let isDown = true;
    const { model } = await worker(url, (body, response) =>
      (isDown && model.bodies.length > 2 ? badGateway : knowing)(body, response),
    );
    const run = launch(url, dataset(6), "--max-outage", 4, "--timeout", 3);
    const { status, stdout, stderr } = await run.ended;
    expect([status, JSON.parse(stdout)], stderr).toMatchObject([3, { accuracy: null, score: 2, errors: 0 }]);
    expect(stderr).toMatch(/502.*The run waits[\s\S]*outlasted --max-outage/);
    isDown = false;
    expect(JSON.parse((await gaia(["launch", "--resume", run.out, "--json"])).stdout).accuracy).toBe(100);
  });

  it("moves a task from a worker whose endpoint is down to one that joins", async () => {
    const { url } = await redisServer();
    const { model } = await worker(url, (body, response) =>
      (model.bodies.length > 1 ? badGateway : knowing)(body, response),
    );
    const run = launch(url, dataset(4), "--timeout", 3);
    await run.printed(/The run waits/);
    await worker(url, knowing);
    const { status, stdout, stderr } = await run.ended;
    expect([status, JSON.parse(stdout).accuracy], stderr).toEqual([0, 100]);
  });

  it("stops with status 3 when its last worker is gone for longer than --max-outage", async () => {
    const { url } = await redisServer();
    const slow = hanging();
    const only = await worker(url, slow);
    const run = launch(url, dataset(3), "--max-outage", 2);
    await until(() => slow.started);
    only.child.kill("SIGTERM");
    const { status, stdout, stderr } = await run.ended;
    expect([status, JSON.parse(stdout)], stderr).toMatchObject([3, { accuracy: null, errors: 0 }]);
    expect(stderr).toMatch(/outlasted --max-outage.*No worker/);
  });

  it("cancels the work on Ctrl-C", async () => {
    const { url } = await redisServer();
    const slow = hanging();
    await worker(url, slow);
    const run = launch(url, dataset(3));
    await until(() => slow.started);
    run.child.kill("SIGINT");
    expect((await run.ended).status).toBe(130);
    await until(() => slow.closed);
    expect(slow.started).toBe(1);
  });

  it("ends a worker whose key is wrong with status 1, and it never held the Hub token", async () => {
    const { url } = await redisServer();
    const config = join(tempFolder(), "config.mjs");
    writeFileSync(config, 'export default { prompt: "Token: " + process.env.HF_TOKEN };');
    const options = { args: ["--config", config], env: { HF_TOKEN: "hf_invented_1" } };
    const refused = await worker(url, httpError(401, { error: "bad key" }), options);
    const run = launch(url, dataset(3));
    expect(await refused.ended).toMatchObject({ status: 1, stderr: expect.stringContaining("Check OPENAI_API_KEY") });
    expect(refused.model.bodies[0].messages[0].content).toBe("Token: undefined");
    await run.printed(/left: .*API key[\s\S]*No worker is on the queue/);
  });
});
