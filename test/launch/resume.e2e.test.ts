import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { rowsIn } from "../support/agents.js";
import { gaia, startGaia, until } from "../support/cli.js";
import { dataset, indexIn, rightAnswer, taskId } from "../support/dataset.js";
import { tempFolder } from "../support/files.js";
import { completion, questionIn, scriptedModel } from "../support/model.js";

/** A run of four tasks that has finished two and hangs on the rest until `model.mended` is set. */
async function halfDone(...flags) {
  const model = await scriptedModel((body) =>
    model.mended || indexIn(questionIn(body)) < 2 ? rightAnswer(questionIn(body)) : undefined,
  );
  const dir = join(tempFolder(), "run");
  const running = startGaia([
    "launch",
    "--dataset",
    dataset(4),
    "--base-url",
    model.baseUrl,
    "--model",
    "m",
    "--out",
    dir,
    ...flags,
  ]);
  await until(() => model.bodies.length === 4 && existsSync(join(dir, "matrix.jsonl")) && rowsIn(dir).length === 2);
  return { model, dir, running };
}

describe("--resume", () => {
  it.each([
    ["SIGINT", 130],
    ["SIGKILL", null],
  ])("goes on after %s and a torn line, with the run's own settings and no attempt twice", async (signal, status) => {
    const { model, dir, running } = await halfDone("--temperature", "0.5");
    running.child.kill(signal);
    expect((await running.ended).status).toBe(status);
    appendFileSync(join(dir, "matrix.jsonl"), `{"task_id":"${taskId(2)}","repeat_in`);
    model.mended = true;
    const resumed = await gaia(["launch", "--resume", dir, "--json"], {
      env: { OPENAI_MODEL: "another", GAIA_TOP_K: "3" },
    });
    expect(JSON.parse(resumed.stdout)).toMatchObject({ score: 4, complete: true });
    expect(rowsIn(dir)).toHaveLength(4);
    expect(model.bodies.slice(4).map((body) => [body.model, body.temperature, body.top_k])).toEqual(
      Array(2).fill(["m", 0.5, undefined]),
    );
  });

  it("is offered as a command that a shell can run, whatever the folder's name", async () => {
    const model = await scriptedModel((body) => rightAnswer(questionIn(body)));
    const args = ["launch", "--dataset", dataset(8), "--estimate", "--out", "it's my $run"];
    const { stderr, cwd } = await gaia(args, { env: model.env });
    const [, offered] = /To go on: gaia (.*)/.exec(stderr);
    const words = execFileSync("sh", ["-c", `printf '%s\\n' ${offered}`], { encoding: "utf8" })
      .trim()
      .split("\n");
    const resumed = await gaia([...words, "--json"], { cwd, env: model.env });
    expect(JSON.parse(resumed.stdout), resumed.stderr).toMatchObject({ score: 8, complete: true });
  });

  it("refuses a second process, a changed setting and a changed agent, with the reason", async () => {
    const prompt = join(tempFolder(), "prompt.txt");
    writeFileSync(prompt, "One prompt.");
    const { dir, running } = await halfDone("--system-prompt", prompt);
    const refusal = async (...flags) => (await gaia(["launch", "--resume", dir, ...flags])).stderr;
    expect(await refusal()).toContain(String(running.child.pid));
    running.child.kill("SIGINT");
    await running.ended;
    expect(await refusal("--model", "n")).toContain("--model was m and is now n");
    expect(await refusal("--timeout", 5)).toContain("timeout was 900 and is now 5");
    writeFileSync(prompt, "Another prompt.");
    expect(await refusal()).toContain("prompt_hash was");
    expect(rowsIn(dir)).toHaveLength(2);
  });
});

describe("--max-cost", () => {
  it("stops a run with repeats cleanly, and a higher one lets it finish", async () => {
    const usage = { prompt_tokens: 1e6, completion_tokens: 0 };
    const model = await scriptedModel((body) => completion(rightAnswer(questionIn(body)), { usage }));
    const dir = tempFolder();
    const flags = ["--repeat", 2, "--prices", "1,1", "--max-cost", 2, "--concurrency", 1, "--out", dir, "--json"];
    const first = await gaia(["launch", "--dataset", dataset(3), ...flags], { env: model.env });
    expect([first.status, JSON.parse(first.stdout)]).toEqual([
      3,
      expect.objectContaining({ complete: false, accuracy: null, score: 2 }),
    ]);
    const second = await gaia(["launch", "--resume", dir, "--max-cost", 10, "--json"], { env: model.env });
    expect([second.status, model.bodies.length]).toEqual([0, 6]);
    expect(JSON.parse(second.stdout)).toMatchObject({ score: 6, pass_at_k: 100, usage: { cost: 6 } });
  });
});
