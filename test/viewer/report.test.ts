import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { row, runOf, step, storeRun, task } from "../green/store/fixtures.js";
import { gaia } from "../support/cli.js";
import { reportOf, sampleRun, shownIn, storeSweep } from "./support.js";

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
    const text = shownIn(readFileSync(reportOf([run]), "utf8"));
    expect(text).toContain("There is no accuracy");
    expect(text).not.toMatch(/NaN|Infinity%|\(100%\)/);
  }
  expect(readFileSync(reportOf([runOf([row("a", false)]), rerun]), "utf8")).toContain("not a fair side");
});

it("a stopped run's report says how many tasks ended, and how to go on", async () => {
  const run = await storeRun([row("a", true), row("b", false)], { tasks: ["a", "b", "c"].map((id) => task(id)) });
  const text = shownIn(readFileSync(join(run.dir, "report.html"), "utf8"));
  expect(text).toMatch(/Stopped.*2 of 3 tasks ended.*Of those, 1 right/);
  expect(text).toContain(`gaia launch --resume ${run.dir}`);
  expect(text).not.toContain("1 of 3 tasks right");
});

it("gaia report writes a sweep's grid, with its dataset, cost and state", async () => {
  const dir = await storeSweep({ isStopped: true });
  const [own, open] = await Promise.all([[], ["--public"]].map((flags) => gaia(["report", dir, ...flags])));
  expect([own.stdout, open.stdout]).toEqual(
    ["report.html", "report-public.html"].map((name) => `${join(dir, name)}\n`),
  );
  const [text, published] = [own, open].map(({ stdout }) => readFileSync(stdout.trim(), "utf8"));
  expect(text).toMatch(/Stopped before its end: 4 cells on gaia validation.*for \$0.0700.*gaia sweep --resume/);
  expect(published).toMatch(/system-prompt=WITHHELD-2/);
  expect(published).not.toMatch(/p2\.txt|Oslo|sweep --resume/);
  expect(readFileSync(join(dir, ".gitignore"), "utf8")).toContain("/report.html");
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
