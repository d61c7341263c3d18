import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { checkConfig } from "../../../src/core/settings/module.js";
import { readPredictions } from "../../../src/green/interchange/predictions.js";
import { regrade } from "../../../src/green/interchange/scoring.js";
import { buildSubmission } from "../../../src/green/interchange/submission.js";
import { builtInScorer, graderOf } from "../../../src/green/scoring/scorer.js";
import { readRun } from "../../../src/green/store/reader.js";
import { readTrace } from "../../../src/green/store/traces.js";
import { gaia } from "../../support/cli.js";
import { tempFolder } from "../../support/files.js";
import { failure, row, runOf, step, storeRun, task } from "../store/fixtures.js";

function saved(content, name = "file") {
  const path = join(tempFolder(), name);
  writeFileSync(path, content);
  return path;
}

const jsonl = (records) => records.map((record) => JSON.stringify(record)).join("\n");
const records = [
  { task_id: "a", model_answer: "café, thé" },
  { task_id: "b", model_answer: 17 },
];

describe("a predictions file", () => {
  it.each([
    ["JSONL with a byte order mark and blank lines", `\ufeff${jsonl(records).replace("\n", "\r\n\r\n")}\r\n`],
    ["UTF-16 from PowerShell", Buffer.from(`\ufeff${jsonl(records)}`, "utf16le")],
    ["a JSON list", JSON.stringify(records, null, 2)],
    ["JSON pasted from a chat", `\`\`\`json\n// answers\n${JSON.stringify(records)}\n\`\`\`\n`],
    ["a list under a key", JSON.stringify({ user: "me", answers: records })],
    ["an object from id to answer", '{"a": ["café", "thé"], "b": 17}'],
    ["CSV with other columns", 'n,Model Answer,Task ID\n1,"café, thé",a\n,,\n2,17, b \n'],
    [
      "Excel's CSV under a title",
      Buffer.from("My run\r\n\r\ntask_id;model_answer\r\na;café, thé\r\nb;17\r\n", "latin1"),
    ],
    ["tab-separated text", "task_id\tmodel_answer\na\tcafé, thé\nb\t17\nb\t17"],
  ])("is read as %s", (_, content) => {
    expect(Object.fromEntries(readPredictions(saved(content)))).toEqual({ a: "café, thé", b: "17" });
  });

  it.each([
    ["", /it is empty/],
    ["[]", /no predictions/],
    [`${jsonl(records)}\n{"task_id": "c", "mod`, /line 3 is not JSON/],
    ['[\n{"task_id": "a",', /not valid JSON/],
    ['{"task_id": "a", "Final answer": "x"}', /line 1 has no model_answer/],
    [jsonl([...records, { task_id: "a", model_answer: "x" }]), /line 1 and line 3 give different answers for task a/],
    ["task_id,model_answer\na,red, green\n", /row 2 has more cells than the header/],
    ['task_id,model_answer\na,"red\nb,2\n', /quotation mark/],
    ["a,1\nb,2\n", /no header/],
    ["PK\x03\x04", /Save it as CSV/],
  ])("is refused with the reason: %j", (content, reason) => {
    expect(() => readPredictions(saved(content))).toThrow(reason);
  });
});

describe("gaia score", () => {
  const golds = { a: "Oslo", b: "17", c: "red" };
  const dataset = () =>
    saved(
      jsonl(
        Object.entries(golds).map(([id, gold]) => ({ task_id: id, Question: "Q", Level: 1, "Final answer": gold })),
      ),
      "metadata.jsonl",
    );

  it("scores bare answers and whole replies, counts and names missing tasks, and makes a run", async () => {
    const file = saved('task_id,model_answer\na,"I think so.\nFINAL ANSWER: oslo"\nb,17\nz,1\n');
    const { stdout, stderr, cwd } = await gaia(["score", file, "--dataset", dataset(), "--out", "run", "--json"]);
    expect(JSON.parse(stdout)).toMatchObject({ score: 2, max_score: 3, complete: true, dataset: "local" });
    expect(stderr).toMatch(/Ignored.*: z\nMissing.*: c\n/);
    expect(readRun(join(cwd, "run")).rows.map((each) => each.predicted_answer)).toEqual(["oslo", "17", null]);
  });

  it("scores only the tasks that --task-ids names", async () => {
    const { stdout } = await gaia(["score", saved('{"b": 17}'), "--dataset", dataset(), "--task-ids", "1", "--json"]);
    expect(JSON.parse(stdout)).toMatchObject({ score: 1, max_score: 1, tasks_in_level: 3 });
  });

  it("refuses a file for other tasks instead of scoring it zero", async () => {
    const ended = await gaia(["score", saved('{"z": "1"}'), "--dataset", dataset()]);
    expect(ended).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("Check --dataset") });
  });

  it("scores a run again without touching it, and --out keeps the traces", async () => {
    const traces = { a: step(1, "calculator", {}, "1.005") };
    const rows = [row("a", false, { predicted_answer: "1.005" }), failure("b", "timeout")];
    const { dir } = await storeRun(rows, { tasks: [task("a", { gold: "1" }), task("b")], traces });
    const contents = () => readdirSync(dir).map((name) => name !== "traces" && readFileSync(join(dir, name), "utf8"));
    const before = contents();
    const [{ stdout, stderr, cwd }, onItself, custom] = await Promise.all([
      gaia(["score", dir, "--scorer", "tolerant", "--out", "again", "--json"]),
      gaia(["score", dir, "--out", dir]),
      gaia(["score", dir, "--json", "--config", saved("export const scorer = () => true;", "config.mjs")]),
    ]);
    expect(JSON.parse(stdout)).toMatchObject({ score: 1, scorer: "tolerant", errors: 1, retried_errors: 0 });
    expect(stderr).toContain("1 verdict changed: a");
    expect(JSON.parse(custom.stdout)).toMatchObject({ score: 1, scorer: "custom" });
    expect([onItself.status, contents()]).toEqual([1, before]);
    const again = readRun(join(cwd, "again"));
    expect(readTrace(again, again.rows[0])).toEqual(traces.a);
  });

  it("refuses a scorer that gives no verdict, and a run that only the shop could judge", async () => {
    const grade = graderOf(checkConfig({ scorer: () => "no" }, "--config").scorer);
    const scorer = { names: { scorer: "custom" }, grade };
    await expect(regrade(runOf([row("a", true)]), scorer)).rejects.toThrow(/must return true or false/);
    const shop = runOf([], { dataset: { name: "shop", revision: null, tasks_in_level: 0 } });
    await expect(regrade(shop, builtInScorer("official"))).rejects.toThrow(/shop's state/);
  });
});

describe("gaia submit", () => {
  const rowsOf = (...counts) =>
    counts.flatMap((count, at) => Array.from({ length: count }, (_, n) => row(`${at}-${n}`, null, { level: at + 1 })));
  const settings = { split: "test" };
  const placeholder = row("0-0-0-0-0", null);

  it("writes 301 lines of text answers, with the placeholder and the failed attempts", async () => {
    const rows = rowsOf(92, 159, 49);
    rows[0] = failure("0-0", "error");
    rows[1].predicted_answer = "é\u2028\u202e\x7f";
    const { dir } = await storeRun(rows, { settings });
    const [piped, filed, onRun] = await Promise.all(
      [[], ["--out", "new/s.jsonl"], ["--out", join(dir, "matrix.jsonl")]].map((args) =>
        gaia(["submit", dir, ...args]),
      ),
    );
    const lines = piped.stdout
      .slice(0, -1)
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(new Set(lines.map((line) => line.task_id)).size).toBe(301);
    expect(lines.slice(0, 2).map((line) => line.model_answer)).toEqual(["", rows[1].predicted_answer]);
    expect(lines.at(-1).task_id).toBe("0-0-0-0-0");
    expect(piped.stderr).toMatch(/empty answer .* 1 task: 0-0/);
    expect(readFileSync(join(filed.cwd, "new/s.jsonl"), "utf8")).toBe(piped.stdout);
    expect([onRun.status, readRun(dir).rows.length]).toEqual([2, 300]);
  });

  it("gives the last words of the member whose answer counted as the reasoning", async () => {
    const said = (member, text) => ({ ...step(1, "", {}, "", { text, member })[0], calls: [] });
    const words = "The atlas names it twice. <answer>Oslo</answer>";
    const traces = { "0-0": [said("first", words), said("second", "Surely it is <answer>Bergen</answer>")] };
    const rows = rowsOf(92, 159, 49).with(0, row("0-0", true));
    const run = await storeRun(rows, { settings, traces });
    expect(JSON.parse(buildSubmission([run]).lines[0]).reasoning_trace).toBe(words);
  });

  it("joins runs that make up the split, and does not add a placeholder that was run", () => {
    const runs = [[...rowsOf(92), placeholder], rowsOf(0, 159, 49)].map((rows) => runOf(rows, { settings }));
    expect(buildSubmission(runs).lines).toHaveLength(301);
    expect(() => buildSubmission([...runs, runs[1]])).toThrow(/duplicates/);
  });

  it("refuses what the leaderboard would", () => {
    const refused = (rows, options) => expect(() => buildSubmission([runOf(rows, { settings, ...options })]));
    refused(rowsOf(92, 159, 49), { settings: {} }).toThrow(/only GAIA's test split/);
    refused(rowsOf(93)).toThrow(/has 93 \/ 0 \/ 0/);
    refused(rowsOf(93, 159, 49)).toThrow(/93 \/ 159 \/ 49 without it/);
    refused([...rowsOf(92, 158, 49), placeholder]).toThrow(/has 93 \/ 158 \/ 49/);
    refused([], { tasks: [task("a")] }).toThrow(/incomplete.*--resume/);
  });
});
