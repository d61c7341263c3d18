import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { packagePath, packageVersion } from "../../src/core/process/package.js";
import { compareRuns } from "../../src/green/analysis/comparison.js";
import { summarize } from "../../src/green/analysis/summary.js";
import { warningsOf } from "../../src/green/analysis/wording.js";
import { buildSubmission } from "../../src/green/interchange/submission.js";
import { readRun } from "../../src/green/store/reader.js";
import { launch } from "../../src/launch/launch.js";
import { executor } from "../support/agents.js";
import { gaia } from "../support/cli.js";
import { rightAnswer } from "../support/dataset.js";
import { tempFolder } from "../support/files.js";
import { calls, questionIn, scriptedModel } from "../support/model.js";
import { viewerOf } from "../viewer/support.js";

const STORED_ENDPOINT = "http://127.0.0.1:18417";
const fixture = (path) => packagePath(`test/fixtures/release-1/${path}`);

function copied(path) {
  const dir = join(tempFolder(), path);
  cpSync(fixture(path), dir, { recursive: true });
  return dir;
}

/** The unfinished run, pointed at this test's dataset and endpoint, which also has a newer model by now. */
async function unfinished(change = () => {}) {
  const models = { "/v1/models": { data: [{ id: "gpt-6-luna" }, { id: "gpt-4o" }] } };
  const model = await scriptedModel((body) => rightAnswer(questionIn(body)), models);
  const dir = copied("unfinished");
  const path = join(dir, "environment.json");
  const environment = JSON.parse(readFileSync(path, "utf8").replace(STORED_ENDPOINT, model.url));
  environment.settings.dataset = fixture("tasks");
  change(environment);
  writeFileSync(path, JSON.stringify(environment));
  const notices = [];
  const env = { PATH: process.env.PATH, SEARXNG_URL: model.url, GAIA_SEARCH_PROVIDERS: "searxng" };
  const resume = (options = {}) =>
    launch({ resume: dir, onProgress: ({ text }) => notices.push(text), ...options, env: { ...env, ...options.env } });
  return { model, dir, notices, resume };
}

describe("a run of release 0.1.0", () => {
  it.each(["finished", "unfinished"])("has the result that it had then: %s", (name) => {
    const stored = JSON.parse(readFileSync(fixture(`${name}/summary.json`), "utf8"));
    expect(summarize(readRun(fixture(name)))).toMatchObject(stored);
  });

  it("is shown and reported with its traces", async () => {
    const dir = copied("finished");
    const [shown, reported] = await Promise.all([gaia(["show", dir, 3]), gaia(["report", dir])]);
    expect(shown.stdout).toMatch(/Question 3\?[\s\S]*python_calculator[\s\S]*gold-3/);
    expect(reported.status).toBe(0);
    expect(readFileSync(join(dir, "report.html"), "utf8")).toContain("aaaaaaa3");
  });

  it.each(["finished", "unfinished"])("is viewed, exported and diagnosed: %s", async (name) => {
    const dir = copied(name);
    const { rows } = readRun(dir);
    const viewer = await viewerOf(dir);
    expect((await viewer.get("/")).body).toContain("aaaaaaa3");
    expect((await viewer.get(`/task?id=${rows[0].task_id}`)).body).toContain("python_calculator");
    const model = await scriptedModel(() => '{"step":1,"member":"","cause":"reasoning","advice":"Check it."}');
    const [exported, diagnosed] = await Promise.all([
      gaia(["export", dir, "--format", "openai"]),
      gaia(["diagnose", dir, "--json"], { env: model.env }),
    ]);
    expect(exported.stdout.trim().split("\n")).toHaveLength(rows.length);
    const failed = rows.filter((row) => !row.is_correct);
    expect(JSON.parse(diagnosed.stdout).opinions).toMatchObject(failed.map(({ task_id }) => ({ task_id, step: 1 })));
  });

  it("gives the same submission", () => {
    const { lines } = buildSubmission([readRun(fixture("test-split"))]);
    expect(`${lines.join("\n")}\n`).toBe(readFileSync(fixture("submission.jsonl"), "utf8"));
  });

  it("resumes to its end on the model that it used, and compares", async () => {
    const { model, dir, resume } = await unfinished();
    expect((await resume()).result).toMatchObject({ score: 4, complete: true, model: "gpt-4o" });
    expect(model.bodies.map((body) => [body.model, body.temperature])).toEqual(Array(2).fill(["gpt-4o", 0.5]));
    const { pairs } = compareRuns([readRun(fixture("finished")), readRun(dir)]);
    expect(pairs[0]).toMatchObject({ both: 3, only_a: 0, only_b: 1 });
  });

  it("says that a newer agent does the rest, once, and holds later resumes to that agent", async () => {
    const { dir, notices, resume } = await unfinished();
    const { result } = await resume();
    expect(notices.join()).toMatch(/began with version 0.1.0 of the agent, and version .* does the rest/);
    expect(warningsOf(result).join()).toContain(`mixes 0.1.0, ${packageVersion()}`);
    await resume();
    const { product, upgrades } = readRun(dir).environment;
    expect([product.version, upgrades]).toMatchObject(["0.1.0", [{ attempts_before: 2 }]]);
    await expect(resume({ env: { GAIA_VISION_MODEL: "other" } })).rejects.toThrow(/GAIA_VISION_MODEL was not set/);
  });

  it("still refuses a changed setting, and a prompt that was edited since", async () => {
    const prompt = join(tempFolder(), "prompt.txt");
    writeFileSync(prompt, "Another prompt.");
    const { resume } = await unfinished(({ agent }) => Object.assign(agent.settings, { GAIA_SYSTEM_PROMPT: prompt }));
    await expect(resume({ model: "gpt-6-luna" })).rejects.toThrow("--model was gpt-4o and is now gpt-6-luna");
    await expect(resume({ timeout: 5 })).rejects.toThrow(/timeout was 900 and is now 5.*prompt.txt was modified/);
  });
});

/** The tools' results, for a model that makes these calls one by one. */
async function resultsOf(settings, ...steps) {
  const model = await scriptedModel([...steps.map((step) => calls(step)), "<answer>done</answer>"]);
  const agent = await executor({
    ...model.env,
    GAIA_TOOLS: [...new Set(steps.map(([name]) => name))].join(),
    ...settings,
  });
  const { events } = await agent.ask();
  return events.filter(({ type }) => type === "tool").map(({ output }) => output);
}

it("replays a web cache of release 0.1.0", async () => {
  const results = await resultsOf(
    { GAIA_WEB_CACHE: copied("web-cache"), GAIA_WEB_REPLAY: "1" },
    ["web_search", { query: "Skarvik tides" }],
    ["read_page", { url: `${STORED_ENDPOINT}/tides` }],
    ["read_page", { url: `${STORED_ENDPOINT}/missing` }],
  );
  expect(results).toEqual(
    ["The tide table of Skarvik", "417 cm", "HTTP 404"].map((text) => expect.stringContaining(text)),
  );
});

it("recalls from a memory of release 0.1.0, and not what it forgot", async () => {
  const results = await resultsOf(
    { GAIA_MEMORY: copied("memory"), GAIA_SHARED_MEMORY: "1" },
    ...["home port", "ferry", "boat"].map((text) => ["memory", { action: "recall", text }]),
  );
  expect(results).toEqual([
    expect.stringContaining("Skarvik"),
    expect.stringContaining("06:40"),
    expect.not.stringContaining("Tern"),
  ]);
});
