import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it, onTestFinished } from "vitest";
import { packagePath } from "../../src/core/process/package.js";
import { images, lastOf, stagesOf } from "../agentbeats/dockerfile.js";
import { assess } from "../agentbeats/support.js";
import { until } from "../support/cli.js";
import { tempFolder } from "../support/files.js";
import { deadUrl } from "../support/http.js";
import { calls, scriptedModel } from "../support/model.js";
import { programs, tools } from "./tools.js";

const run = promisify(execFile);
/** The images' own major version of Node comes first. */
const PATH = programs + delimiter + process.env.PATH;

/** Does a stage's COPY and npm steps in an empty folder that stands for `/`. It installs no system package. */
async function replay(stage, built) {
  const root = tempFolder();
  let cwd = root;
  for (const [instruction, rest] of stage) {
    if (instruction === "WORKDIR") {
      cwd = join(root, rest);
      mkdirSync(cwd, { recursive: true });
    } else if (instruction === "COPY") await copy(rest.split(" "), cwd, built);
    else if (instruction === "RUN" && rest.startsWith("npm ")) {
      await run("sh", ["-c", rest], { cwd, env: { ...process.env, NODE_ENV: undefined, PATH } });
    }
  }
  return { root, cwd };
}

async function copy(words, cwd, built) {
  const target = words.pop();
  const isBuilt = words[0] === "--from=build";
  for (const source of isBuilt ? words.slice(1).map((path) => join(built, path)) : words.map(packagePath)) {
    const copied = join(cwd, target, target.endsWith("/") && statSync(source).isFile() ? basename(source) : "");
    // Hard links, because node_modules is slow to copy.
    if (isBuilt) await run("cp", ["-al", source, copied]);
    else cpSync(source, copied, { recursive: true });
  }
}

/** Starts what the entrypoint gives to tini, with the platform's arguments, on loopback. */
async function start(stage, { root, cwd }, settings) {
  const inRoot = (text) => (text.startsWith("/") ? join(root, text) : text);
  const entrypoint = JSON.parse(lastOf(stage, "ENTRYPOINT"));
  const [program, ...args] = entrypoint.slice(entrypoint.indexOf("--") + 1).map(inRoot);
  const own = lastOf(stage, "ENV")
    .split(" ")
    .map((pair) => pair.split("=").map(inRoot));
  const url = await deadUrl();
  const address = ["--host", "127.0.0.1", "--port", new URL(url).port, "--card-url", url];
  const env = { HOME: cwd, GAIA_LOG_LEVEL: "warn", ...Object.fromEntries(own), PATH, ...settings };
  const child = spawn(program, [...args, ...address], { cwd, env, stdio: ["ignore", "inherit", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const card = await until(async () => (await fetch(`${url}/.well-known/agent-card.json`)).json());
  expect(card.url).toBe(url);
  return { url, child, cwd };
}

describe.skipIf(!tools)("the Dockerfiles' steps", () => {
  it("give two agents that run an evaluation without the model's engine, and stop cleanly", {
    timeout: 900_000,
  }, async () => {
    const built = await replay(stagesOf("evaluator")[0]);
    const installed = readdirSync(join(built.root, "app/node_modules"), { recursive: true });
    expect(installed.filter((path) => /^(@?node-llama-cpp|typescript|vitest)\/.*package.json$/.test(path))).toEqual([]);
    await run("node", ["-e", 'require("@napi-rs/canvas").createCanvas(1, 1)'], { cwd: built.cwd, env: { PATH } });

    const model = await scriptedModel(({ messages }) => {
      const { role, content } = messages.at(-1);
      if (role === "tool") return `<answer>${/\d+/.exec(content)?.[0]}</answer>`;
      return calls(["python_calculator", { expression: "1847 * 263" }]);
    });
    const settings = {
      evaluator: { GAIA_DATASET: "practice", GAIA_SITE_PORT: "0" },
      executor: { ...model.env, GAIA_CHROMIUM: "off" },
    };
    const agents = [];
    for (const { agent } of images) {
      const [, final] = stagesOf(agent);
      agents.push(await start(final, await replay(final, built.root), settings[agent]));
    }
    const [green, purple] = agents;

    const { results } = await assess(green.url, purple.url, { level: 1, task_ids: [0] });
    expect(results).toMatchObject([{ score: 1, max_score: 1 }]);
    const [folder] = readdirSync(join(green.cwd, "runs"));
    expect(readdirSync(join(green.cwd, "runs", folder))).toContain("report.html");
    for (const { child } of agents) {
      child.kill("SIGTERM");
      expect(await once(child, "exit")).toEqual([0, null]);
    }
  });
});
