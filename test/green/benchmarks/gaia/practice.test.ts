import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { official } from "../../../../src/core/answers/scorers.js";
import { packagePath } from "../../../../src/core/process/package.js";
import { loadGaia } from "../../../../src/green/benchmarks/gaia/index.js";
import { graderOf } from "../../../../src/green/scoring/scorer.js";
import { tempFolder } from "../../../support/files.js";
import { greenOf } from "../../../support/settings.js";

const load = (split) =>
  loadGaia({ dataset: "practice", split, level: null, grade: graderOf(official), settings: greenOf({}) });

describe("the practice set", () => {
  it("has at least 30 tasks over three levels, each of which accepts its answer and hides its id", async () => {
    const benchmark = await load("validation");
    expect(benchmark.tasks.length).toBeGreaterThanOrEqual(30);
    expect(new Set(benchmark.tasks.map(({ level }) => level))).toEqual(new Set([1, 2, 3]));
    for (const task of benchmark.tasks) {
      const { question, judge } = await benchmark.open(task);
      expect((await judge({ reply: `<answer>${task.gold}</answer>` })).correct, task.id).toBe(true);
      expect((await judge({ reply: "" })).correct, task.id).toBe(false);
      expect([question.text, ...question.files.map(({ name }) => name)].join()).not.toContain(task.id);
    }
  });

  it("is what `npm run practice` writes", () => {
    const out = tempFolder();
    execFileSync(process.execPath, ["--import", "tsx", "practice/make.ts", "--out", out], { cwd: packagePath("") });
    const committed = packagePath("practice/2023/validation");
    expect(readdirSync(committed)).toEqual(readdirSync(out));
    const differs = (name) => !readFileSync(join(out, name)).equals(readFileSync(join(committed, name)));
    expect(readdirSync(out).filter(differs)).toEqual([]);
  });

  it("has no test split", async () => {
    await expect(load("test")).rejects.toThrow("no test split");
  });
});
