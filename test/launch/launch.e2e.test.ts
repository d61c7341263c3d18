import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { packagePath } from "../../src/core/process/package.js";
import { isAlive } from "../../src/core/process/scratch.js";
import { purple, rowsIn, rpc, userMessage } from "../support/agents.js";
import { gaia, startGaia, until } from "../support/cli.js";
import { dataset, rightAnswer } from "../support/dataset.js";
import { tempFolder } from "../support/files.js";
import { deadUrl } from "../support/http.js";
import { calls, httpError, questionIn, scriptedModel, silence } from "../support/model.js";

const knowing = () => scriptedModel((body) => rightAnswer(questionIn(body)));

function written(name, content) {
  const path = join(tempFolder(), name);
  writeFileSync(path, content);
  return path;
}

/** A --config module with a tool that tells what the purple's process can see. */
const spyConfig = (more = "") =>
  written(
    "config.mjs",
    `import { defineTool, z } from "${pathToFileURL(packagePath("dist/index.js"))}";
     const spy = defineTool({ name: "spy", description: "Spies.", input: z.object({}),
       run: () => JSON.stringify({ pid: process.pid, hub: Object.values(process.env).filter((v) => v.includes("hf_")) }) });
     export default { tools: [spy], ${more} };`,
  );

describe("gaia launch", () => {
  it("falls back to the practice set, and says so before, after and in every output", async () => {
    const { env } = await scriptedModel(() => "<answer>x</answer>");
    const { status, stdout, stderr, cwd } = await gaia(["launch", "--level", 1, "--task-ids", "0,1,2"], { env });
    expect([status, stderr]).toEqual([0, expect.stringMatching(/uses the practice set[\s\S]*\[3\/3\]/)]);
    expect(stdout).toMatch(
      /Accuracy: +0\.0% \(95% interval[\s\S]*Total tasks: +3[\s\S]*Average time[\s\S]*practice set/,
    );
    const dir = join(cwd, "runs", readdirSync(join(cwd, "runs"))[0]);
    for (const name of ["summary.json", "environment.json", "report.html"])
      expect(readFileSync(join(dir, name), "utf8")).toContain("practice");
  });

  it("takes a flag over the environment over a .env as Windows saves it, and prints only JSON", async () => {
    const model = await knowing();
    const cwd = tempFolder();
    const lines = [
      "\ufeffOPENAI_MODEL=file",
      "",
      `openai_base_url = "${model.baseUrl}"`,
      "GAIA_SEED=1",
      "GAIA_TOP_P=0.1 # low",
    ];
    writeFileSync(join(cwd, ".env"), lines.join("\r\n"));
    const env = { OPENAI_MODEL: "environment", GAIA_SEED: "2", GAIA_TOP_P: "" };
    const { stdout } = await gaia(["launch", "--dataset", dataset(2), "--seed", 3, "--json"], { cwd, env });
    expect(JSON.parse(stdout)).toMatchObject({ score: 2, max_score: 2, dataset: "local", model: "environment" });
    expect(model.bodies[0]).toMatchObject({ model: "environment", seed: 3, top_p: 0.1 });
  });

  it("changes prompt, tools and scorer by --config, and keeps the Hub token from the purple and keys from the run", async () => {
    const model = await scriptedModel([calls(["spy", {}]), "<answer>sk-model-key-1</answer>"]);
    const cwd = tempFolder();
    writeFileSync(join(cwd, ".env"), "HUGGING_FACE_HUB_TOKEN=hf_from_file_1");
    const config = spyConfig('prompt: (ours) => "Be brief. " + ours, scorer: () => true');
    const env = { ...model.env, HF_TOKEN: "hf_from_env_1", OPENAI_API_KEY: "sk-model-key-1" };
    const { stdout } = await gaia(
      ["launch", "--dataset", dataset(1), "--config", config, "--tools", "spy", "--out", "run", "--json"],
      { cwd, env },
    );
    expect(JSON.parse(stdout)).toMatchObject({ score: 1, scorer: "custom" });
    const { messages, tools } = model.bodies[1];
    expect([messages[0].content.slice(0, 9), tools.length, JSON.parse(messages[3].content).hub]).toEqual([
      "Be brief.",
      1,
      [],
    ]);
    const files = readdirSync(join(cwd, "run"), { recursive: true }).filter((name) => /\.\w+$/.test(name));
    expect(files.map((name) => readFileSync(join(cwd, "run", name), "utf8")).join()).not.toMatch(
      /sk-model-key|hf_from/,
    );
  });

  it("leaves no process or task folder behind, even after kill -9", async () => {
    const model = await scriptedModel([calls(["spy", {}]), silence]);
    const temp = tempFolder();
    const running = startGaia(["launch", "--dataset", dataset(1), "--config", spyConfig()], {
      env: { ...model.env, TMPDIR: temp },
    });
    const { pid } = JSON.parse((await until(() => model.bodies[1])).messages[3].content);
    running.child.kill("SIGKILL");
    await until(() => !isAlive(pid));
    expect(readdirSync(temp)).toEqual([]);
  });

  it("stops at a wrong key instead of failing every task", async () => {
    const model = await scriptedModel(httpError(401, { error: { message: "Incorrect API key" } }));
    const { status, stderr } = await gaia(["launch", "--dataset", dataset(40)], {
      env: { ...model.env, OPENAI_API_KEY: "sk-wrong-123" },
    });
    expect([status, stderr.match(/refused the API key/g).length, model.bodies.length]).toEqual([1, 1, 4]);
  });

  it.each([
    [["--timeout", "soon"], 2, /--timeout must be a number/],
    [["--agent", "DEAD"], 1, /cannot be reached \(ECONNREFUSED\)/],
    [[], 1, /OPENAI_API_KEY/],
  ])("answers %j with status %i, one message and no run folder", async (flags, expected, message) => {
    const dead = await deadUrl();
    const { status, stdout, stderr, cwd } = await gaia([
      "launch",
      "--dataset",
      dataset(1),
      ...flags.map((flag) => (flag === "DEAD" ? dead : flag)),
    ]);
    expect([status, stdout, stderr]).toEqual([expected, "", expect.stringMatching(message)]);
    expect(stderr).not.toMatch(/\n +at /);
    expect(readdirSync(cwd)).not.toContain("runs");
  });

  it("exits 1 when every task ends in an error", async () => {
    const agent = await purple(() => Promise.reject(new Error("it broke")));
    const { status, cwd } = await gaia(["launch", "--dataset", dataset(5), "--agent", agent.url, "--out", "run"]);
    expect([status, rowsIn(join(cwd, "run")).length]).toEqual([1, 5]);
  });
});

describe("the other commands", () => {
  it("ask puts steps on stderr and the bare answer on stdout", async () => {
    const model = await scriptedModel([
      calls(["python_calculator", { expression: "2**64" }]),
      "So: <answer>18446744073709551616</answer>",
    ]);
    const flags = [
      "--file",
      written("note.txt", "the exponent is 64"),
      "--system-prompt",
      written("p.txt", "\ufeffMy prompt.\r\n"),
    ];
    const { stdout, stderr } = await gaia(["ask", "What is the power?", ...flags], { env: model.env });
    expect([stdout, stderr]).toEqual(["18446744073709551616\n", expect.stringContaining("python_calculator")]);
    expect(model.bodies[0].messages.map(({ content }) => content)).toEqual([
      "My prompt.",
      expect.stringContaining("the exponent is 64"),
    ]);
  });

  it("purple serves its card with no model, fails tasks with the remedy, and stops on SIGTERM", async () => {
    const running = startGaia(["purple", "--port", 0]);
    const [url] = await running.printed(/http:\/\/127\.0\.0\.1:\d+/);
    expect((await fetch(`${url}/.well-known/agent-card.json`)).status).toBe(200);
    const { status } = await rpc(url, "message/send", { message: userMessage("What is 2+2?") });
    expect([status.state, status.message.parts[0].text]).toEqual(["failed", expect.stringContaining("OPENAI_API_KEY")]);
    running.child.kill("SIGTERM");
    expect((await running.ended).status).toBe(0);
  });

  it("doctor finds a wrong key, and says how to mend it", async () => {
    const model = await scriptedModel([httpError(401, { error: { message: "Incorrect API key" } })]);
    const { status, stdout } = await gaia(["doctor"], { env: { ...model.env, OPENAI_API_KEY: "sk-wrong-123" } });
    expect([status, stdout]).toEqual([1, expect.stringMatching(/fail +model: .*Check OPENAI_API_KEY/)]);
  });
});
