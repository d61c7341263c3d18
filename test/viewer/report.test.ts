import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { writeUp } from "../../src/viewer/markdown.js";
import { row, runOf, step, storeRun, task } from "../green/store/fixtures.js";
import { gaia } from "../support/cli.js";
import { reportOf, sampleRun } from "./support.js";

it("gaia report --public leaves out all gated text, and the run's own report alone", async () => {
  const { dir } = await sampleRun({ settings: { dataset: "/home/private/tasks" } });
  const [one, two] = await Promise.all([[dir], [dir, dir]].map((runs) => gaia(["report", ...runs, "--public"])));
  for (const { stdout } of [one, two]) {
    const text = readFileSync(stdout.trim(), "utf8");
    expect(text).toContain("33.3%");
    expect(text).not.toMatch(/Gated|Oslo|Bergen|Question second|private|id="task-\d/);
  }
  expect(readFileSync(join(dir, "report.html"), "utf8")).toContain("Oslo");
});

it("a report shows no accuracy for an empty, unscored, unfinished or failures-only run", () => {
  const rerun = runOf([row("a", true)], { rerun: { of: "x", only: "wrong", confirm: false } });
  const unscored = runOf([row("a", null)], { tasks: [task("a", { gold: null })] });
  for (const run of [runOf([]), unscored, runOf([], { tasks: [task("a")] }), rerun]) {
    const text = readFileSync(reportOf([run]), "utf8");
    expect(text).toContain("There is no accuracy");
    expect(text).not.toMatch(/NaN|Infinity%|\(100%\)/);
  }
  expect(readFileSync(reportOf([runOf([row("a", false)]), rerun]), "utf8")).toContain("not a fair side");
});

it("a public report and a write-up show no endpoint's URL and no wrapped command's paths", () => {
  const own = runOf([row("a", true)], { agent: { settings: { OPENAI_BASE_URL: "https://secret.example/secret/v1" } } });
  const facts = {
    command: "python /home/secret/agent.py --url http://secret.example",
    "env.DATA": "/home/secret/data",
  };
  const wrapped = runOf([row("a", false)], {
    agent: { kind: "remote", url: "http://secret.example:9100" },
    profile: { strategy: "wrap", model: null, facts },
  });
  for (const text of [readFileSync(reportOf([own, wrapped], { isPublic: true }), "utf8"), writeUp([own, wrapped])]) {
    expect(text).toContain("python agent.py");
    expect(text).not.toContain("secret");
  }
});

it("past its limit a report shortens tool results, keeps the gold's passage, and points to gaia view", async () => {
  const page = `${"filler ".repeat(1000)}The capital is Oslo. ${"filler ".repeat(1000)}END`;
  const run = await storeRun([row("a", false)], { traces: { a: step(1, "read_page", {}, page) } });
  const [whole, short] = [1e6, 1000].map((results) =>
    readFileSync(reportOf([run], { limits: { results, images: 0 } }), "utf8"),
  );
  expect([whole.includes("END"), whole.includes("shortens"), short.includes("END")]).toEqual([true, false, false]);
  expect(short).toMatch(/shortens each to 1,000 characters.*gaia view[\s\S]*The capital is Oslo/);
});

it("an unfinished run's charts count all its tasks", () => {
  const text = readFileSync(
    reportOf([runOf([row("a", true)], { tasks: [task("a"), task("b"), task("c", { level: 2 })] })]),
    "utf8",
  );
  expect(text).toMatch(/Level 1<.*?>1\/2<.*?Level 2<.*?>0\/1</);
});
