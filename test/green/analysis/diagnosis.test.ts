import { expect, it } from "vitest";
import { diagnose, diagnoseRun } from "../../../src/green/analysis/diagnosis.js";
import { toolStatistics } from "../../../src/green/analysis/tool-statistics.js";
import { gaia } from "../../support/cli.js";
import { failure, row, step, storeRun, task } from "../store/fixtures.js";

const prompt = (...inlined) => ({ type: "prompt", text: "Q", inlined });
const blocked = { type: "note", kind: "search_blocked", text: "captcha" };
const sheet = { file_name: "1234.xlsx" };
const wrong = row("a", false);
const page = (text) => step(3, "read_page", { url: "https://example.org/" }, text);
const answered = (predicted_answer) => row("a", false, { predicted_answer });
const said = (text) => ({ ...step(1, "", {}, "", { text })[0], calls: [] });
const broken = step(1, "read_file", { name: "a.csv" }, "Error: No such file: a.csv", { failed: true });

it.each([
  ["timeout", "the time ran out", {}, failure("a", "timeout"), []],
  ["timeout", "the deadline forced the answer", {}, { ...wrong, ended_by: "deadline" }, []],
  ["error", "the agent failed", {}, failure("a", "error"), []],
  ["empty", "the answer is blank", {}, row("a", false, { predicted_answer: "" }), []],
  ["out-of-steps", "the step limit forced the answer", {}, { ...wrong, ended_by: "steps" }, []],
  ["search-blocked", "a search was blocked", {}, wrong, [blocked]],
  ["attachment-unread", "nothing opened the file", sheet, wrong, [prompt()]],
  ["attachment-unread", "opening it failed", sheet, wrong, [prompt(), ...step(1, "r", "a.xlsx", "", { failed: true })]],
  ["plain-wrong", "a tool opened the file", sheet, wrong, [prompt(), ...step(1, "r", "attachment.xlsx", "x")]],
  ["plain-wrong", "the file was in the prompt", sheet, wrong, [prompt("attachment.xlsx")]],
  ["plain-wrong", "an agent without a trace had a file", sheet, wrong, []],
  ["gold-in-reply", "the answer is a sentence", {}, row("a", false, { predicted_answer: "It is OSLO." }), []],
  ["gold-in-tool-result", "a page held it, despite a block", {}, wrong, [blocked, ...page("Capital: Oslo.")]],
  ["gold-in-tool-result", "a page wrote the number otherwise", { gold: "12500" }, wrong, page("of 12,500.00 t")],
  ["plain-wrong", "the gold is part of a longer number", { gold: "125" }, wrong, page("1250 0.125 125.5")],
  ["plain-wrong", "a one-digit gold stands in a long page", { gold: "3" }, wrong, page("see 3 ".repeat(99))],
  ["plain-wrong", "the question names the gold", { question: "Oslo or Bergen?" }, wrong, page("Oslo")],
  ["plain-wrong", "a search repeats its query", {}, wrong, step(1, "web_search", { query: "Oslo" }, "Oslo")],
  ["gold-in-reply", "only the model's last words hold it", {}, wrong, [said("Oslo, I think. <answer>Bergen</answer>")]],
  ["no-tool", "the model answered at once", {}, wrong, [prompt(), said("<answer>Bergen</answer>")]],
  ["error-as-answer", "the answer is a tool's error", {}, answered("No such file: a.csv"), broken],
  ["plain-wrong", "the answer is one word of an error", {}, answered("file"), broken],
  ...[
    ["17", "17,000"],
    ["0.25", "25%"],
    ["3.14", "3.14159"],
    ["42", "42 km"],
    ["3", "three"],
    ["b, a, c", "a; b and c"],
    ["Malmo", "the Malmö"],
  ].map(([gold, answer]) => ["wrong-form", `${answer} stands for ${gold}`, { gold }, answered(answer), []]),
  ...[
    ["17", "170"],
    ["0", "5"],
    ["1.5, 2", "15, 2"],
    ["a, b", "a, c"],
  ].map(([gold, answer]) => ["plain-wrong", `${answer} is not ${gold}`, { gold }, answered(answer), []]),
])("the cause is %s when %s", (cause, _, fields, attempt, trace) => {
  expect(diagnose(task("a", fields), attempt, trace).cause).toBe(cause);
});

it("only failures get a cause, with the step that held the gold", async () => {
  const run = await storeRun([row("a", false), row("b", true)], { traces: { a: page("Oslo") } });
  expect(diagnoseRun(run)).toMatchObject([{ task_id: "a", step: 3, detail: expect.stringContaining("step 3") }]);
});

it("each tool gets its calls, failures and time", () => {
  expect(toolStatistics([step(1, "a", {}, ""), step(1, "b", {}, ""), step(2, "b", {}, "", { failed: true })])).toEqual([
    { name: "b", calls: 2, failures: 1, seconds: 1 },
    { name: "a", calls: 1, failures: 0, seconds: 0.5 },
  ]);
});

it("gaia show prints a trace beside the gold and the annotators' steps, with no terminal escapes", async () => {
  const tasks = [task("alpha-one", { steps: "1. Open the atlas." }), task("alpha-two")];
  const traces = { "alpha-one": page(`\x1b]0;title\x07\x1b[2J Oslo ${"x".repeat(3000)} END`) };
  const { dir } = await storeRun([row("alpha-one", false), failure("alpha-two", "error")], { tasks, traces });
  const [cut, full, ambiguous, overview] = await Promise.all(
    [["alpha-o"], ["0", "--full"], ["alpha"], []].map((args) => gaia(["show", dir, ...args])),
  );
  expect(cut.stdout).toMatch(/Open the atlas[\s\S]*read_page[\s\S]*Answer: +Bergen\nGold: +Oslo\nCause: +gold-in-tool/);
  expect([cut.stdout.includes("\x1b"), cut.stdout.includes("END"), full.stdout.includes("END")]).toEqual([
    false,
    false,
    true,
  ]);
  expect(ambiguous).toMatchObject({ status: 2, stderr: expect.stringContaining("alpha-one, alpha-two") });
  expect(overview.stdout).toMatch(/\(step 3\)[\s\S]*error: It broke[\s\S]*Accuracy: +0.0% \(95%[\s\S]*read_page +1 +0/);
});
