import { execFileSync, spawn } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import JSON5 from "json5";
import { describe, expect, it, onTestFinished } from "vitest";
import { packagePath } from "../../src/core/process/package.js";
import { endTree } from "../../src/core/process/tree.js";
import { assess, projectFile } from "../agentbeats/support.js";
import { until } from "../support/cli.js";
import { deadUrl, serve } from "../support/http.js";
import { calls, questionIn, scriptedModel } from "../support/model.js";

const buildah = (...args) => execFileSync("buildah", args, { encoding: "utf8" }).trim();
const practice = projectFile("practice/2023/validation/metadata.jsonl")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

/** A container of an image that .ci/images built. `command(env, ...words)` gives buildah's arguments for a run in it. */
function container(agent) {
  const name = buildah("from", "--pull-never", `gaia-${agent}`);
  onTestFinished(() => void buildah("rm", name));
  // As under Amber: the image's user, no capabilities, no new privileges, and three of the image's variables.
  const amber = ["setpriv", "--no-new-privs", "sh", "-c", 'exec env -i PATH="$PATH" HOME="$HOME" "$@"', "sh"];
  return (env, ...words) => {
    const variables = Object.entries(env).map((pair) => pair.join("="));
    return ["run", "--isolation", "chroot", "--cap-drop", "ALL", name, "--", ...amber, ...variables, ...words];
  };
}

/** Starts the manifest's own command. The container shares this machine's network, so it listens on loopback. */
async function start(agent, colour, env) {
  const url = await deadUrl();
  const { entrypoint } = JSON5.parse(projectFile(`.scenario/${colour}-manifest.json5`)).program;
  const words = entrypoint.replace("0.0.0.0", "127.0.0.1").replaceAll("9009", new URL(url).port).split(" ");
  const marker = randomUUID();
  const command = container(agent)({ GAIA_LOG_LEVEL: "warn", TEST_RUN: marker, ...env }, ...words);
  spawn("buildah", command, { stdio: ["ignore", "inherit", "inherit"] });
  // Without a PID namespace, the agent would outlive buildah.
  onTestFinished(() => endTree({ marker }));
  await until(async () => (await fetch(`${url}/.well-known/agent-card.json`)).ok);
  return url;
}

const INSPECT = `import hashlib, os, lxml, matplotlib.pyplot, pandas, PIL, requests
print("mean", pandas.Series([1, 2]).mean(), "uid", os.getuid())
for name in os.listdir("."):
    if os.path.isfile(name): print(hashlib.sha256(open(name, "rb").read()).hexdigest())`;

/** A model that gives a task's answer only once Python, with its libraries, has seen the attachment's very bytes. */
function checkingModel(pageUrl, failures) {
  return scriptedModel((body) => {
    const task = practice.find(({ Question }) => questionIn(body).includes(Question));
    const results = body.messages.filter(({ role }) => role === "tool").map(({ content }) => content);
    const isFirst = task === practice[0];
    if (results.length === 0)
      return calls(["python", { code: INSPECT }], ...(isFirst ? [["browser", { action: "open", url: pageUrl }]] : []));
    const bytes = task.file_name && readFileSync(packagePath(`practice/2023/validation/${task.file_name}`));
    const digest = bytes && createHash("sha256").update(bytes).digest("hex");
    const expected = ["mean 1.5 uid 1000", digest, isFirst ? "Rendered 42" : ""];
    if (expected.every((text) => results.join().includes(text))) return `<answer>${task["Final answer"]}</answer>`;
    failures.push(results);
    return "<answer>unknown</answer>";
  });
}

describe.skipIf(!process.env.BUILT_IMAGES)("the built images, confined as on AgentBeats", { timeout: 600_000 }, () => {
  it("run practice level 1, with its attachments, Python's libraries and the browser", async () => {
    const page = await serve((_, response) =>
      response.setHeader("content-type", "text/html").end("<script>document.write('Rendered ' + 6 * 7)</script>"),
    );
    const failures = [];
    const model = await checkingModel(page.url, failures);
    const [green, purple] = await Promise.all([
      start("evaluator", "green", { GAIA_DATASET: "practice", GAIA_SITE_PORT: "0" }),
      start("executor", "purple", { ...model.env, GAIA_ALLOW_HOSTS: new URL(page.url).host }),
    ]);
    const { status, results } = await assess(green, purple, { level: 1, concurrency: 2 });
    const count = practice.filter(({ Level }) => Level === 1).length;
    expect(failures).toEqual([]);
    expect([status, results]).toMatchObject(["completed", [{ score: count, max_score: count }]]);
  });

  it.each(["evaluator", "executor"])("give the %s no root, no capability and no way to gain one", (agent) => {
    const status = buildah(...container(agent)({}, "cat", "/proc/self/status"));
    expect(status).toMatch(/^Uid:\s+1000\s.*^CapPrm:\s+0+$.*^CapEff:\s+0+$.*^NoNewPrivs:\s+1$/ms);
  });

  it("pass doctor's checks of the executor's sandbox and programs", async () => {
    const env = { HF_HUB_OFFLINE: "1", GAIA_SEARCH_PROVIDERS: "searxng", SEARXNG_URL: await deadUrl() };
    const doctor = container("executor")(env, "sh", "-c", "node /app/bin/gaia.js doctor --json || true");
    const passed = JSON.parse(buildah(...doctor)).flatMap(({ name, state }) => (state === "ok" ? [name] : []));
    expect(passed).toEqual(expect.arrayContaining(["documents", "video", "youtube", "sandbox", "python"]));
  });

  it("give yt-dlp its solver scripts, and a Node that it accepts", () => {
    const command = container("executor");
    const listing = "yt-dlp --ignore-config --verbose --js-runtimes node 2>&1 || true";
    const output = buildah(...command({}, "sh", "-c", listing));
    expect(output).toMatch(/yt_dlp_ejs-\d/);
    expect(output).toMatch(/JS runtimes: node-[\d.]+$/m);
  });
});
