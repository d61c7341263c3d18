import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { packagePath } from "../../src/core/process/package.js";
import { assess } from "../agentbeats/support.js";
import { purple } from "../support/agents.js";
import { gaia, startGaia } from "../support/cli.js";
import { dataset } from "../support/dataset.js";
import { tempFolder } from "../support/files.js";
import { calls, scriptedModel } from "../support/model.js";

const says = (answer) => `<answer>${answer}</answer>`;
const example = (name) => packagePath(`examples/${name}`);

async function launched(args, options) {
  const { stdout, stderr, cwd } = await gaia(
    ["launch", "--concurrency", 1, "--out", "run", "--json", ...args],
    options,
  );
  expect(stdout, stderr).not.toBe("");
  return { ...JSON.parse(stdout), cwd };
}

describe("the examples", () => {
  it("a tool", async () => {
    const { env, bodies } = await scriptedModel([calls(["count_letters", { text: "a b c" }]), says("gold-0")]);
    expect((await launched(["--config", example("tool.config.ts"), "--dataset", dataset(1)], { env })).score).toBe(1);
    expect(bodies[1].messages.at(-1).content).toBe("3");
  });

  it("a strategy", async () => {
    const { env } = await scriptedModel([says("a"), says("b"), says("gold-0")]);
    const flags = ["--config", example("strategy.config.ts"), "--strategy", "twice", "--dataset", dataset(1)];
    expect(await launched(flags, { env })).toMatchObject({ score: 1, strategy: "twice", usage: { steps: 3 } });
  });

  it("a benchmark, which resumes, is served, and is not scored again by another rule", async () => {
    const { url } = await purple(() => says("silent"));
    const flags = ["--config", example("benchmark.config.ts"), "--dataset", "anagrams"];
    const { cwd, ...result } = await launched([...flags, "--agent", url]);
    expect(result).toMatchObject({ dataset: "anagrams", score: 1, max_score: 3 });
    expect((await gaia(["launch", "--resume", "run"], { cwd })).status).toBe(0);
    expect((await gaia(["score", "run"], { cwd })).stderr).toContain("a judge of its own");
    const [green] = await startGaia(["green", "--port", 0, ...flags]).printed(/http:\/\/127[\d.:]+/);
    expect((await assess(green, url)).results).toMatchObject([{ dataset: "anagrams", score: 1 }]);
  });

  it("a served agent", async () => {
    const { env, bodies } = await scriptedModel([calls(["reverse", { text: "0-dlog" }]), says("gold-0")]);
    const child = spawn(process.execPath, [example("served-agent.mjs"), "0"], { env, cwd: tempFolder() });
    onTestFinished(() => child.kill());
    const [url] = /http:\S+/.exec(await once(child.stdout, "data"));
    expect(await launched(["--agent", url, "--dataset", dataset(1)])).toMatchObject({ score: 1, model: "scripted" });
    expect(bodies[1].messages.at(-1).content).toBe("gold-0");
  });
});

describe("a TypeScript config", () => {
  function project(files) {
    const cwd = tempFolder();
    for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
    return cwd;
  }

  it("may import others, and its benchmark loads in the evaluator alone", async () => {
    const cwd = project({
      "tasks.ts": `enum Level { Easy = 1, Hard = 3 }
        export const tasks = [{ id: "a", question: "Q?", gold: "1,000", level: Level.Hard }, { id: "b", question: "Q?" }];`,
      "config.ts": `import { appendFileSync } from "node:fs";
        export const benchmarks = { mine: { async load(): Promise<object> {
          appendFileSync("loads", process.send ? "purple" : "green");
          return import("./tasks.js");
        } } };`,
    });
    const { env } = await scriptedModel([says("1,000")]);
    const result = await launched(["--config", "config.ts", "--dataset", "mine", "--level", 3], { cwd, env });
    expect([result.score, result.max_score, readFileSync(join(cwd, "loads"), "utf8")]).toEqual([1, 1, "green"]);
    expect((await gaia(["score", "run", "--scorer", "tolerant"], { cwd })).status).toBe(0);
  });

  it.each([
    ["export default { benchmarks: { mine: {} } }", /Bad benchmark mine.*load/s],
    [
      'export default { benchmarks: { mine: { load: () => ({ tasks: ["a", "A"].map((id) => ({ id, question: "" })) }) } } }',
      /one id/,
    ],
    ["export default { strategies: { mine: 3 } }", /expected a function/],
    ["export default {{", /Cannot load the --config module.*config\.ts/s],
  ])("is refused before a run begins: %s", async (text, message) => {
    const cwd = project({ "config.ts": text });
    const { status, stderr } = await gaia(["launch", "--config", "config.ts", "--dataset", "mine"], { cwd });
    expect([status, stderr, existsSync(join(cwd, "runs"))]).toEqual([2, expect.stringMatching(message), false]);
  });
});

it("gaia init overwrites nothing", async () => {
  const cwd = tempFolder();
  writeFileSync(join(cwd, "tasks.csv"), "mine");
  const { stdout } = await gaia(["init", ".", "--package", "github:owner/repo"], { cwd });
  expect([stdout.includes("Kept your tasks.csv"), readFileSync(join(cwd, "tasks.csv"), "utf8")]).toEqual([
    true,
    "mine",
  ]);
  expect(JSON.parse(readFileSync(join(cwd, "package.json"))).dependencies).toEqual({
    "gaia-agentbeats": "github:owner/repo",
  });
  expect((await gaia(["init", "."], { cwd })).stdout).not.toContain("Wrote");
});
