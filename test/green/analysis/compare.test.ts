import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { comparisonView } from "../../../src/cli/views/comparison.js";
import { compareRuns } from "../../../src/green/analysis/comparison.js";
import { conclusionOf } from "../../../src/green/analysis/paired-test.js";
import { pairRuns } from "../../../src/green/analysis/pairing.js";
import { readRuns } from "../../../src/green/interchange/sources.js";
import { commandsFor } from "../../../src/viewer/commands.js";
import { writeUp } from "../../../src/viewer/markdown.js";
import { gaia } from "../../support/cli.js";
import { tempFolder } from "../../support/files.js";
import { shownIn } from "../../viewer/support.js";
import { environment, failure, pairedRows, row, runOf, storeRun, task } from "../store/fixtures.js";

const wrapped = {
  label: "rival",
  profile: { strategy: "wrap", tools: [], prompt_hash: null, facts: { command: "rival -z", "env.HOME": "{state}" } },
  agent: { kind: "remote", url: "http://127.0.0.1:9100", settings: {} },
};
const pairOf = (...counts) => pairRuns(...pairedRows(...counts).map((rows) => runOf(rows)));

describe("gaia compare", () => {
  it.each([
    [[0, 14, 0, 0], 4, /significantly worse/],
    [[0, 0, 14, 0], 0, /significantly better/],
    [[0, 5, 0, 9], 0, /too small to tell.*at least 6/],
    [[22, 15, 9, 7], 0, /too small to tell.*behind/],
    [[14, 0, 0, 0], 0, /not behind/],
  ])("--fail-if-worse on %j exits with %i", async (counts, status, said) => {
    const runs = await Promise.all(pairedRows(...counts).map((rows) => storeRun(rows)));
    const ended = await gaia(["compare", ...runs.map(({ dir }) => dir), "--fail-if-worse", "--json"]);
    expect([ended.status, JSON.parse(ended.stdout).only_a]).toEqual([status, counts[1]]);
    expect(ended.stderr).toMatch(said);
  });

  it("shows 25 of 73 as 34.2% everywhere, and as 34.25 in JSON", async () => {
    const [a, b] = await Promise.all(pairedRows(25, 0, 0, 48).map((rows) => storeRun(rows)));
    const commands = [
      ["show", a.dir],
      ["compare", a.dir, b.dir],
      ["compare", a.dir, b.dir, "--markdown"],
    ];
    const texts = await Promise.all(commands.map(async (args) => (await gaia(args)).stdout));
    for (const text of [...texts, shownIn(readFileSync(join(a.dir, "report.html"), "utf8"))]) {
      expect(text).toContain("34.2%");
      expect(text).not.toMatch(/34\.3%|34\.246/);
    }
    expect(JSON.parse(readFileSync(join(a.dir, "summary.json"), "utf8")).accuracy).toBe(34.25);
  });

  it("finds no significant lead in 22 / 15 / 9 / 7, and says what differs", async () => {
    const [rowsA, rowsB] = pairedRows(22, 15, 9, 7);
    const [a, b] = [await storeRun([...rowsA, row("extra", true)]), await storeRun(rowsB.toReversed(), wrapped)];
    const [table, json, alone] = await Promise.all(
      [[b.dir], [b.dir, "--json"], []].map((args) => gaia(["compare", a.dir, ...args])),
    );
    const found = JSON.parse(json.stdout);
    expect(found).toMatchObject({ both: 22, only_a: 15, only_b: 9, neither: 7, time_ratio: 0.5, shared_tasks: 53 });
    expect(found.p_value).toBeCloseTo(0.3075, 4);
    expect(found.runs).toMatchObject([{ accuracy: 69.81, not_shared: ["extra"] }, { accuracy: 58.49 }]);
    expect(found.task_ids.only_a[0]).toBe("t22");
    for (const words of ["p = 0.3075", "not statistically significant", "45.1 to 70.7%", "not confined", "extra"]) {
      expect(table.stdout).toContain(words);
    }
    expect(table.stdout).toMatch(/prompt_hash +aaaa1111 +-\n +tools +read_file, web_search/);
    expect(alone.status).toBe(2);
  });

  it("words a clear lead, a tie and identical runs", () => {
    expect(conclusionOf(pairOf(5, 0, 8, 5))).toMatch(/lead of B is statistically significant/);
    expect(conclusionOf(pairOf(5, 2, 2, 5))).toMatch(/tie overall/);
    expect(pairOf(5, 0, 0, 5)).toMatchObject({ p_value: 1, leader: null });
  });

  it("pairs repeats on each task's mean, so that they are no extra evidence", () => {
    const [rowsA, rowsB] = pairedRows(22, 15, 9, 7);
    const thrice = rowsA.flatMap((each) => [0, 1, 2].map((repeat_index) => ({ ...each, repeat_index })));
    const compared = () => pairRuns(runOf(thrice, { settings: { repeat: 3 } }), runOf(rowsB));
    expect(compared()).toMatchObject({ only_a: 15, only_b: 9, test: "sign-flip" });
    expect(compared().p_value).toBeCloseTo(0.3075, 4);
    thrice[0].is_correct = false;
    expect(compared()).toMatchObject({ both: 21, only_b: 10 });
  });

  it("names any fact or executor setting that differs, and none that is the same", () => {
    const changed = {
      profile: { facts: { leak_guard: true, brand_new: 2 } },
      agent: { settings: { OPENAI_MODEL: "x" } },
    };
    expect(compareRuns([runOf([row("a", true)]), runOf([row("a", true)], changed)]).differences).toEqual([
      { name: "env.OPENAI_MODEL", values: ["model-a", "x"] },
      { name: "agent.brand_new", values: [null, "2"] },
    ]);
  });

  it("takes a wrapped command's model from what its operator stated", () => {
    const stated = { profile: { ...wrapped.profile, model: null, facts: { model: "model-a" } } };
    const { runs, differences } = compareRuns([runOf([row("a", true)]), runOf([row("a", true)], stated)]);
    expect(runs[1].model).toBe("model-a");
    expect(differences.filter(({ name }) => name.endsWith("model"))).toEqual([]);
  });

  it("leaves out unfinished and changed tasks, and counts errors only on the rest", () => {
    const tasks = [task("a"), task("b"), task("c", { gold: "Rome" })];
    const partial = runOf([row("a", true), failure("c", "error")], { tasks });
    const { shared_tasks, caveats } = compareRuns([runOf(["a", "b", "c"].map((id) => row(id, true))), partial]);
    expect(shared_tasks).toBe(1);
    expect(caveats.join("\n")).toMatch(
      /B: Incomplete[\s\S]*finished and scored in every run: 1 task.*\n.*same in every run: c/,
    );
    expect(caveats.join()).not.toContain("error");
  });

  it.each([
    ["question", { question: "Another?" }, "a+1", 0],
    ["gold", { gold: "Rome" }, "a+1", 0],
    ["file's name", { file_name: "b.csv" }, "a+1", 0],
    ["file", { file_hash: "2" }, "b+2", 0],
    ["file, in a run that has no hashes", { file_hash: undefined }, "a+2", 0],
    ["other task's file", {}, "a+2", 1],
    ["age, as of a run that knew nothing of files", { file_hash: undefined }, "a", 1],
  ])("pairs a task with another %s: %j", (_, change, revision, paired) => {
    const run = (fields, revision) =>
      runOf([row("a", true)], {
        tasks: [task("a", { file_name: "a.csv", file_hash: "1", ...fields })],
        dataset: { name: "local", revision, tasks_in_level: 1 },
      });
    expect(pairRuns(run({}, "a+1"), run(change, revision)).both).toBe(paired);
  });

  it("refuses two task files that only number their rows alike, and says why", async () => {
    const runs = await Promise.all(
      ["Why?", "When?"].map((question) => storeRun([row("task-0", true)], { tasks: [task("task-0", { question })] })),
    );
    for (const command of ["compare", "report"]) {
      const { status, stderr } = await gaia([command, ...runs.map(({ dir }) => dir)]);
      expect([status, stderr]).toEqual([
        1,
        expect.stringMatching(/no task in common.*task-0.*question, gold answer or attachment differs/),
      ]);
    }
  });

  it("lists a changed model once, and few of many ids", () => {
    const [rowsA, rowsB] = pairedRows(5000, 3, 3, 5000);
    const model = { ...environment().agent.profile.model, name: "model-b" };
    const other = { profile: { model }, agent: { settings: { OPENAI_MODEL: "model-b" } } };
    const comparison = compareRuns([runOf(rowsA), runOf(rowsB, other)]);
    expect(comparison.differences.map(({ name }) => name)).toEqual(["model"]);
    expect(comparisonView(comparison).length).toBeLessThan(3000);
  });

  it("refuses a rerun of failures, an unscored run and runs with nothing in common", () => {
    const against = (other) => expect(() => compareRuns([runOf([row("a", false)]), other]));
    against(runOf([row("a", true)], { rerun: { of: "x", only: "wrong", confirm: false } })).toThrow(/not a fair side/);
    against(runOf([row("a", null)], { tasks: [task("a", { gold: null })] })).toThrow(/no task with a gold/);
    against(runOf([row("b", true)])).toThrow(/share no finished task/);
  });

  it("sets each of several runs against the first with its model, and corrects for their number", () => {
    const [good, bad] = pairedRows(2, 6, 0, 2);
    const small = { profile: { model: { ...environment().agent.profile.model, name: "small" } } };
    const { pairs } = compareRuns([runOf(good), runOf(bad), runOf(good, small), runOf(good, small)]);
    expect(pairs.map(({ a, b }) => a + b)).toEqual(["AB", "AC", "CD"]);
    expect(pairs[0]).toMatchObject({ p_value: 2 / 64, p_adjusted: 6 / 64 });
  });
});

describe("atomic-agent's matrix.jsonl", () => {
  const line = (agentId, id, answer, fields) =>
    JSON.stringify({
      at: "2026-03-01T10:00:00Z",
      row: { task_id: id, Question: `Question ${id}?`, Level: "1", "Final answer": "Oslo", file_name: "" },
      result: {
        agentId,
        extractedAnswer: answer,
        correct: answer.includes("Oslo"),
        metrics: { wallClockMs: 4e3 },
        ...fields,
      },
    });
  const matrix = (...lines) => {
    const path = join(tempFolder(), "matrix.jsonl");
    writeFileSync(path, lines.join("\r\n"));
    return path;
  };

  it("gives one side for each agent, with its own verdicts unless a scorer is named", async () => {
    const timedOut = { metrics: { timedOut: true } };
    const path = matrix(
      line("x", "a", "the Oslo"),
      line("y", "a", "", timedOut),
      line("y", "b", "", { skipped: true }),
    );
    const [own, official] = await Promise.all(
      [[], ["--scorer", "official"]].map(async (args) =>
        JSON.parse((await gaia(["compare", path, "--json", ...args])).stdout),
      ),
    );
    expect(own).toMatchObject({
      only_a: 1,
      runs: [
        { label: "x", avg_time: 4 },
        { errors: 1, not_shared: ["b"] },
      ],
    });
    expect(own.caveats.join()).toContain("official scorer would change 1 verdict");
    expect(official).toMatchObject({ only_a: 0, neither: 1 });
  });

  it("is refused by line when it is something else", () => {
    expect(() => readRuns([matrix(line("x", "a", ""), '{"task_id": "a"}')])).toThrow(/line 2.*gaia score/);
  });
});

describe("the write-up", () => {
  it("has results, charts, environment, commands and caveats, and no gated text", () => {
    const [rowsA, rowsB] = pairedRows(22, 15, 9, 6);
    const a = runOf([...rowsA, failure("z", "error")], { label: "a|b <i>" });
    const text = writeUp([a, runOf([...rowsB, row("z", false)], wrapped)]);
    for (const words of [
      "0.3075",
      "```mermaid",
      "Some CPU",
      "gaia wrap --port PORT --name WITHHELD --model model-a --env NAME=WITHHELD --unconfined -- WITHHELD",
      "no leak guard",
      "| a\\|b &lt;i> |",
    ]) {
      expect(text).toContain(words);
    }
    expect(text).not.toMatch(/Oslo|Bergen|Question t|It broke/);
  });

  it.skipIf(process.platform === "win32")("has commands that give a shell back the recorded values", () => {
    const label = "it's $(exit 1)\n`two`";
    const run = runOf([row("first-id", true)], {
      label,
      agent: { settings: { OPENAI_MODEL: "m", GAIA_LEAK_GUARD: "a b" } },
    });
    const script = `gaia() { printf '%s|' "$GAIA_LEAK_GUARD" "$@"; }\n${commandsFor([run], ["out"])}`;
    const words = execFileSync("sh", ["-c", script], { encoding: "utf8" });
    expect(words).toContain(
      "a b|launch|--model|m|--dataset|gaia|--split|validation|--level|all|--task-ids|first-id|--timeout|900|",
    );
    expect(words).toContain(`|--label|${label}|--out|out|`);
  });
});
