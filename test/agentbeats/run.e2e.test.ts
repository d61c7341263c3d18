import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { packagePath } from "../../src/core/process/package.js";
import { green, purple } from "../support/agents.js";
import { gaia, startGaia, until } from "../support/cli.js";
import { dataset, rightAnswer } from "../support/dataset.js";
import { deadUrl } from "../support/http.js";
import { questionIn, scriptedModel } from "../support/model.js";
import { folderWith, isRunning, projectFile } from "./support.js";

const resultsIn = (cwd) => JSON.parse(readFileSync(join(cwd, "output/results.json"), "utf8"));

/** The project's own scenario.toml, on free ports. */
async function defaultScenario() {
  const ports = { 9001: new URL(await deadUrl()).port, 9002: new URL(await deadUrl()).port };
  return folderWith(projectFile("scenario.toml").replace(/900[12]/g, (port) => ports[port]));
}

/** A scenario of agents that run already. */
async function servedScenario(solve, config = {}) {
  const participants = [{ role: "agent", endpoint: (await purple(solve)).url, agentbeats_id: "the-id" }];
  return folderWith({ green_agent: { endpoint: (await green(dataset(2))).url }, participants, config });
}

/** A green and a participant that never serve. Each notes what it was given, and starts a child that ignores SIGTERM. */
async function stubbornScenario(args = "") {
  const cwd = folderWith({
    green_agent: { endpoint: await deadUrl(), cmd: "node agent.cjs green" },
    participants: [{ role: "agent", endpoint: await deadUrl(), cmd: `node agent.cjs agent ${args}` }],
  });
  const script = `
    const [name, ...args] = process.argv.slice(2);
    const fs = require("fs");
    setInterval(() => {}, 1000);
    if (name !== "child") require("child_process").spawn(process.execPath, [__filename, "child", name]);
    else if (process.env.STUBBORN) process.on("SIGTERM", () => {});
    const file = name === "child" ? "child-" + args[0] : name;
    fs.writeFileSync(file + ".tmp", JSON.stringify({ pid: process.pid, args, env: process.env }));
    fs.renameSync(file + ".tmp", file);`;
  writeFileSync(join(cwd, "agent.cjs"), script);
  const paths = ["green", "agent", "child-green", "child-agent"].map((name) => join(cwd, name));
  const notes = async () => {
    await until(() => paths.every((path) => existsSync(path)));
    return paths.map((path) => JSON.parse(readFileSync(path, "utf8")));
  };
  return { cwd, notes };
}

describe("gaia run", () => {
  it("runs the default scenario on the practice set when GAIA cannot be had, behind guarded doors", async () => {
    const practice = projectFile("practice/2023/validation/metadata.jsonl")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const model = await scriptedModel((body) => {
      const task = practice.find(({ Question }) => questionIn(body).includes(Question.slice(0, 60)));
      return `<answer>${task["Final answer"]}</answer>`;
    });
    const env = { ...model.env, GAIA_TOOLS: "read_file", GAIA_SITE_PORT: "0", GAIA_AUTH_TOKEN: "door-token-1" };
    const { status, stdout, stderr, cwd } = await gaia(["run", "--show-logs"], { cwd: await defaultScenario(), env });
    expect([status, stdout], stderr).toEqual([0, expect.stringContaining("3 of 3 correct")]);
    expect(stderr).toMatch(/uses the practice set.*\[green\] .*listening/s);
    expect(resultsIn(cwd)).toMatchObject({ status: "completed", results: [{ dataset: "practice", score: 3 }] });
    expect(readdirSync(join(cwd, "runs"))).toHaveLength(1);
  });

  it("serves without a request, and stops both agents on Ctrl-C", async () => {
    const model = await scriptedModel([]);
    const env = { ...model.env, GAIA_TOOLS: "none" };
    const running = startGaia(["run", "--serve-only"], { cwd: await defaultScenario(), env });
    const [, ...urls] = await running.printed(/^green: (\S+)\nagent: (\S+)\nThe agents are ready/m);
    const cards = () =>
      urls.map((url) =>
        fetch(`${url}/.well-known/agent-card.json`).then(
          ({ ok }) => ok,
          () => false,
        ),
      );
    expect(await Promise.all(cards())).toEqual([true, true]);
    running.child.kill("SIGINT");
    expect((await running.ended).status).toBe(0);
    expect(await Promise.all(cards())).toEqual([false, false]);
    expect(existsSync(join(running.cwd, "output"))).toBe(false);
  });

  it("writes the platform's results file for agents that run already, and prints it with --json", async () => {
    const cwd = await servedScenario(({ text }) => rightAnswer(text));
    const { status, stdout } = await gaia(["run", "--json"], { cwd });
    expect([status, JSON.parse(stdout)]).toEqual([0, resultsIn(cwd)]);
    expect(resultsIn(cwd)).toEqual({
      status: "completed",
      participants: { agent: "the-id" },
      results: [expect.objectContaining({ score: 2, max_score: 2 })],
    });
  });

  it("fails with the green's reason when the request is rejected", async () => {
    const { status, stderr, cwd } = await gaia(["run"], { cwd: await servedScenario(() => "", { task_ids: [9] }) });
    expect([status, stderr]).toEqual([1, expect.stringMatching(/ended as rejected. Position 9 is past the end/)]);
    expect(resultsIn(cwd)).toMatchObject({ status: "rejected", results: [] });
  });

  it("fails when every task ended in an error", async () => {
    const { status, stderr } = await gaia(["run"], {
      cwd: await servedScenario(() => Promise.reject(new Error("No."))),
    });
    expect([status, stderr]).toEqual([1, expect.stringContaining("Every task ended in an error")]);
  });

  it("refuses a bad config and an unusable --out before it starts anything", async () => {
    const cwd = folderWith(projectFile("scenario.toml").replace("level = 1", "level = 4"));
    const [config, out] = await Promise.all([gaia(["run"], { cwd }), gaia(["run", "--out", "bin"], { cwd })]);
    expect([config.status, config.stderr]).toEqual([2, expect.stringMatching(/level/i)]);
    expect([out.status, out.stderr]).toEqual([2, expect.stringContaining("is a folder")]);
  });

  it("gives the Hub token to the green alone, and a cmd's words as they are", async () => {
    const { cwd, notes } = await stubbornScenario(`"a b" $HOME ; touch x`);
    writeFileSync(join(cwd, ".env"), "HF_TOKEN=hf_from_file\nOTHER=kept\n");
    const running = startGaia(["run", "--unconfined"], { cwd, env: { HUGGING_FACE_HUB_TOKEN: "hf_from_shell" } });
    const [ofGreen, ofAgent] = await notes();
    expect(ofGreen.env.HF_TOKEN).toBe("hf_from_file");
    expect(JSON.stringify(ofAgent.env)).not.toContain("hf_from");
    expect(ofAgent).toMatchObject({ env: { OTHER: "kept" }, args: ["a b", "$HOME", ";", "touch", "x"] });
    running.child.kill("SIGINT");
    expect((await running.ended).status).toBe(130);
    expect((await notes()).map(({ pid }) => pid).filter(isRunning)).toEqual([]);
  });

  it("leaves no process behind when it is killed, not even one that ignores SIGTERM", async () => {
    const { cwd, notes } = await stubbornScenario();
    const running = startGaia(["run", "--unconfined"], { cwd, env: { STUBBORN: "1" } });
    const pids = (await notes()).map(({ pid }) => pid);
    expect(pids.filter(isRunning)).toHaveLength(4);
    running.child.kill("SIGKILL");
    await until(() => !pids.some(isRunning));
  });

  it("confines a participant to its project, without the dataset, the runs or .env", async () => {
    const [agentUrl, greenUrl, outside] = [await deadUrl(), await deadUrl(), dataset(1)];
    const cmd = `node bin/gaia.js green --port ${new URL(greenUrl).port} --dataset tasks`;
    const cwd = folderWith({
      green_agent: { endpoint: greenUrl, cmd },
      participants: [{ role: "agent", endpoint: agentUrl, cmd: "node agent.mjs" }],
    });
    cpSync(outside, join(cwd, "tasks"), { recursive: true });
    writeFileSync(join(cwd, ".env"), "HF_TOKEN=hf_from_file\n");
    writeFileSync(join(cwd, "notes.txt"), "gold-0");
    const script = `
      import fs from "node:fs";
      import { serveSolver } from ${JSON.stringify(packagePath("dist/index.js"))};
      const paths = ["notes.txt", "runs", ".env", "tasks/metadata.jsonl", ${JSON.stringify(outside)}];
      const look = () => paths.filter((path) => fs.existsSync(path)).map((path) => fs.readFileSync(path)).join();
      await serveSolver(look, { port: ${new URL(agentUrl).port} });`;
    writeFileSync(join(cwd, "agent.mjs"), script);
    const { stdout, stderr } = await gaia(["run"], { cwd });
    expect(stdout, stderr).toContain("1 of 1 correct");
    expect(resultsIn(cwd).unconfined).toBeUndefined();
    const open = await gaia(["run", "--unconfined"], { cwd });
    expect([open.stdout, resultsIn(cwd).unconfined]).toEqual([expect.stringContaining("0 of 1 correct"), true]);
  });

  it("names a scenario that is not there", async () => {
    const { status, stderr } = await gaia(["run", packagePath("no-such.toml")]);
    expect([status, stderr]).toEqual([2, expect.stringContaining("no such file")]);
  });
});
