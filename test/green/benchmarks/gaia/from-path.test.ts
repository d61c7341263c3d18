import { mkdirSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { official } from "../../../../src/core/answers/scorers.js";
import { loadGaia } from "../../../../src/green/benchmarks/gaia/index.js";
import { graderOf } from "../../../../src/green/scoring/scorer.js";
import { tempFolder } from "../../../support/files.js";
import { greenOf } from "../../../support/settings.js";

const id = "5e1f0c3a-7b2d-4c6e-9a80-123456789abc";
const row = { task_id: id, Question: "Café?\n a b\n c d", Level: 1, "Final answer": "17", file_name: "" };
const second = { ...row, task_id: "other", Level: "2" };
const jsonl = (...rows) => rows.map((each) => `${JSON.stringify(each)}\n`).join("");

function folderOf(files) {
  const folder = tempFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

const load = (dataset) =>
  loadGaia({ dataset, split: "validation", level: null, grade: graderOf(official), settings: greenOf({}) });
const loadText = (content) => load(folderOf({ "metadata.jsonl": content }));

async function prepared(folder) {
  const benchmark = await load(folder);
  await benchmark.prepare(benchmark.tasks);
  return benchmark.open(benchmark.tasks[0]);
}

describe("a dataset at a path", () => {
  it("is the same as a repository, a split's folder or a file", async () => {
    const root = folderOf({ "2023/validation/metadata.jsonl": jsonl(row), "2023/test/metadata.jsonl": jsonl(second) });
    const paths = ["", "2023", "2023/validation", "2023/validation/metadata.jsonl"];
    const [first, ...others] = await Promise.all(paths.map((path) => load(join(root, path))));
    for (const other of others) expect(other).toMatchObject({ name: "local", revision: first.revision });
    const test = await load(join(root, "2023/test"));
    expect([test.split, test.revision === first.revision]).toEqual(["test", false]);
  });

  it.each([
    ["a byte order mark, CRLF and blank lines", `\ufeff${jsonl(row, second).replaceAll("\n", "\r\n \r\n")}`],
    ["UTF-16", Buffer.from(`\ufeff${jsonl(row, second)}`, "utf16le")],
    ["windows-1252", Buffer.from(jsonl(row, second), "latin1")],
    ["rows where Python wrote NaN for an empty cell", jsonl(row, second).replaceAll('""', "NaN")],
    ["one JSON array", JSON.stringify([row, second], null, 2)],
    ["other spellings", jsonl({ TASK_ID: id, question: row.Question, level: "Level 1", final_answer: 17 }, second)],
  ])("reads the same tasks from %s", async (_, content) => {
    expect((await loadText(content)).tasks).toEqual((await loadText(jsonl(row, second))).tasks);
  });

  it.each([
    [`${jsonl(row)}\n{"Final answer": secret}`, "line 3: not valid JSON"],
    [jsonl(row, { task_id: "x", Level: 1 }), 'line 2: "Question" is missing'],
    [jsonl({ ...row, Level: 4 }), 'line 1: "Level" must be 1, 2 or 3, not "4"'],
    [jsonl({ ...row, "Final answer": { a: 1 } }), '"Final answer" must be text or a number'],
    [jsonl(row, second, row), `line 3: the task_id ${id} is already used in line 1`],
    [jsonl(row, 7), "line 2: a task must be a JSON object"],
    ["\n", "holds no tasks"],
    ["PAR1 cut short", "not a whole parquet file"],
    ["version https://git-lfs.github.com/spec/v1\n", "git lfs pull"],
    ...["../x", "/x", "a\\..\\..\\x", "C:\\x"].map((file_name) => [jsonl({ ...row, file_name }), "must be inside"]),
  ])("refuses broken metadata (%#) with its cause", async (content, message) => {
    const error = await loadText(content).catch((thrown) => thrown);
    expect(error.message).toContain(message);
    expect(error.message).not.toContain("secret");
  });

  it("says where it looked for metadata", async () => {
    await expect(load(tempFolder())).rejects.toThrow("Found no metadata.parquet or metadata.jsonl");
    await expect(load(join(tempFolder(), "typo"))).rejects.toThrow("There is no dataset at");
  });
});

describe("an opened task", () => {
  it("keeps the question's lines, and judges the extracted answer", async () => {
    const task = await prepared(folderOf({ "metadata.jsonl": jsonl(row) }));
    expect(task.question.text.startsWith(`${row.Question}\n\nAnswer format:`)).toBe(true);
    expect(await task.judge({ reply: "So <answer>17.0</answer>" })).toEqual({ predicted: "17.0", correct: true });
    expect((await task.judge({ reply: "17 apples" })).correct).toBe(false);
  });

  it.each([
    [id, `${id}.csv`, "attachment.csv"],
    [id, `files/v2${id.toUpperCase()}.csv`, "v2attachment.csv"],
    ["7", "7.csv", "attachment.csv"],
    ["7", "sales2017.csv", "sales2017.csv"],
  ])("hides the id %s by sending %s as %s", async (task_id, file_name, sent) => {
    const metadata = jsonl({ ...row, task_id, file_name, Question: `Sum row 7 of ${file_name}.` });
    const { question } = await prepared(folderOf({ "metadata.jsonl": metadata, [file_name]: "a,b" }));
    expect(question.files).toEqual([{ name: sent, mediaType: "text/csv", bytes: Buffer.from("a,b") }]);
    expect(question.text.split("\n")[0]).toBe(`Sum row 7 of ${sent}.`);
  });

  it("finds an attachment that is saved in another letter case", async () => {
    const folder = folderOf({ "Metadata.JSONL": jsonl({ ...row, file_name: "a.txt" }), "A.TXT": "x" });
    expect(String((await prepared(folder)).question.files[0].bytes)).toBe("x");
  });
});

describe("preparing", () => {
  const naming = (file_name, files) => folderOf({ "metadata.jsonl": jsonl({ ...row, file_name }), ...files });

  it("counts the missing attachments, of the selected tasks only", async () => {
    const benchmark = await loadText(jsonl(row, ...["a", "b"].map((task_id) => ({ ...row, task_id, file_name: "x" }))));
    await benchmark.prepare(benchmark.tasks.slice(0, 1));
    await expect(benchmark.prepare(benchmark.tasks)).rejects.toThrow(/x of task a is missing.*so is 1 more/);
  });

  it("refuses to send the answers, or a link that leaves the folder", async () => {
    await expect(prepared(naming("metadata.jsonl"))).rejects.toThrow("holds the answers");
    const folder = naming("link.txt");
    symlinkSync(join(folderOf({ private: "x" }), "private"), join(folder, "link.txt"));
    await expect(prepared(folder)).rejects.toThrow("leaves its folder");
  });

  it("refuses an attachment that no agent would accept", async () => {
    const folder = naming("huge.bin", { "huge.bin": "" });
    truncateSync(join(folder, "huge.bin"), 46e6);
    await expect(prepared(folder)).rejects.toThrow("over 45 MB");
  });
});
