import { existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { launch } from "../../../src/launch/launch.js";
import { purple, rowsIn } from "../../support/agents.js";
import { gaia, startGaia, until } from "../../support/cli.js";
import { dataset, indexIn, rightAnswer, taskId } from "../../support/dataset.js";
import { tempFolder } from "../../support/files.js";
import { questionIn, scriptedModel } from "../../support/model.js";

/** A run of an agent whose `mind` has a letter for each task: right, wrong, empty or hangs. */
async function oldRun(mind, { change, ...options } = {}) {
  const agent = { mind, asked: [] };
  const { url } = await purple(({ text, limits }) => {
    agent.asked.push([indexIn(text), limits.maxSteps]);
    return { r: rightAnswer(text), w: "no", e: "<answer></answer>", h: new Promise(() => {}) }[
      agent.mind[indexIn(text)]
    ];
  });
  const home = tempFolder();
  const [dir, out] = [join(home, "old"), join(home, "new")];
  await launch({ dataset: dataset(mind.length, change), agent: url, out: dir, env: {}, concurrency: 1, ...options });
  agent.asked = [];
  return { agent, url, home, dir, out };
}

const ids = (...indexes) => indexes.map(taskId);

describe("gaia rerun", () => {
  it("runs the failures past the same agent under the same limits, and shows what was fixed but no accuracy", async () => {
    const { agent, url, dir, out } = await oldRun("rwew", {
      maxSteps: 5,
      change: (index) => ({ task_id: String(3 - index) }),
    });
    agent.mind = "wrrw";
    const { status, stdout, stderr } = await gaia(["rerun", dir, "--only", "wrong", "--out", out]);
    expect(status).toBe(0);
    expect(agent.asked).toEqual([1, 2, 3].map((index) => [index, 5]));
    expect(stderr).toContain(`As in the old run: --agent ${url}`);
    expect(stdout).toMatch(/Fixed +2 +2 1\n +Still failing +1 +0\n/);
    expect(stdout).not.toMatch(/%|p = /);
    expect(JSON.parse(readFileSync(join(out, "environment.json"), "utf8")).rerun).toEqual({
      of: dir,
      only: "wrong",
      confirm: false,
    });
    expect((await gaia(["rerun", out, "--confirm"])).stderr).toContain(
      `Confirm against the run that it came from: ${dir}`,
    );
  });

  it("takes one cause, and says so when no task has it", async () => {
    const { agent, dir } = await oldRun("rwe");
    agent.mind = "rrr";
    const some = await gaia(["rerun", dir, "--only", "empty", "--max-steps", 9, "--json"]);
    expect(JSON.parse(some.stdout)).toMatchObject({ fixed: ids(2), broken: [], accuracy: null, p_value: null });
    expect(some.stderr).toMatch(/max_steps +40 +9/);
    const none = await gaia(["rerun", dir, "--only", "timeout,error", "--json"]);
    expect([none.status, JSON.parse(none.stdout).fixed, agent.asked.length]).toEqual([0, [], 1]);
    expect(none.stderr).toContain("It has: plain-wrong 1, empty 1");
    expect(await gaia(["rerun", dir, "--only", "slow"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("out-of-steps"),
    });
  });

  it("with --confirm runs every task, and gives fixed, broken and the paired test", async () => {
    const { agent, dir } = await oldRun("rrwwwee");
    agent.mind = "rwrrrrw";
    const { stdout } = await gaia(["rerun", dir, "--only", "plain-wrong", "--confirm", "--json"]);
    expect(JSON.parse(stdout)).toMatchObject({
      fixed: ids(2, 3, 4, 5),
      broken: ids(1),
      still_passing: ids(0),
      still_failing: ids(6),
      accuracy: 71.43,
      test: "mcnemar",
      p_value: 0.375,
      conclusion: expect.stringContaining("The lead of the rerun is not statistically significant"),
    });
  });

  it("withholds the test while it is incomplete, and gives it after a resume and a move", async () => {
    const { agent, home, dir, out } = await oldRun("wwr");
    agent.mind = "rhr";
    const running = startGaia(["rerun", dir, "--confirm", "--out", out]);
    await until(() => existsSync(join(out, "matrix.jsonl")) && rowsIn(out).length === 1);
    running.child.kill("SIGINT");
    const stopped = await running.ended;
    expect(stopped.stdout).toContain("--verdict");
    expect(stopped.stdout).not.toContain("Paired test");
    agent.mind = "rrr";
    await launch({ resume: out, env: {} });
    const moved = join(tempFolder(), "runs");
    renameSync(home, moved);
    expect((await gaia(["rerun", join(moved, "new"), "--verdict"])).stdout).toMatch(
      /Fixed +2 .*Paired test: p = 0.5000/s,
    );
  });

  it("gives our executor the old run's endpoint and flags, under those given anew", async () => {
    const model = await scriptedModel((body) =>
      body.temperature === 0 ? rightAnswer(questionIn(body)) : "<answer>no</answer>",
    );
    const dir = join(tempFolder(), "old");
    await launch({
      dataset: dataset(1),
      baseUrl: model.baseUrl,
      model: "m",
      temperature: 1,
      topK: 3,
      tools: "none",
      out: dir,
      env: {},
    });
    const { stdout, stderr } = await gaia(["rerun", dir, "--temperature", 0, "--json"]);
    expect(JSON.parse(stdout).fixed).toEqual(ids(0));
    expect(model.bodies.at(-1)).toMatchObject({ model: "m", top_k: 3 });
    expect(stderr).toContain("Changed: --temperature was 1 and is now 0");
  });
});
