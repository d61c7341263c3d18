import { utils, write } from "@e965/xlsx";
import { parquetWriteBuffer } from "hyparquet-writer";
import { describe, expect, it } from "vitest";
import { fakeHub } from "../../../core/hub/fake-hub.js";
import { tempFolder } from "../../../support/files.js";
import { load, loadFile } from "../task-file/support.js";

function workbook(...sheets) {
  const book = utils.book_new();
  for (const rows of sheets) utils.book_append_sheet(book, utils.aoa_to_sheet(rows));
  return write(book, { type: "buffer", bookType: "xlsx" });
}

const parquet = (rows) =>
  Buffer.from(
    parquetWriteBuffer({
      columnData: ["problem", "answer"].map((name, at) => ({ name, data: rows.map((row) => row[at]) })),
    }),
  );

const pairs = [
  ['Which café, of the "two", is older?', "Le Phare"],
  ["How many ferries?", "17"],
];
const quoted = '"Which café, of the ""two"", is older?"';
const csv = `question,answer\n${quoted},Le Phare\nHow many ferries?,17\n`;

describe("a file of one's own questions", () => {
  it.each([
    ["plain.csv", csv],
    ["excel.csv", `\ufeffsep=;\r\nPROMPT;Target\r\n${quoted};Le Phare\r\n;\r\nHow many ferries?;17\r\n`],
    ["titled.csv", `My quiz,\n,\n${csv}`],
    ["spaced.csv", `Answer, Problem\nLe Phare, ${quoted}\n17, How many ferries?`],
    ["unquoted.tsv", `question\tanswer\n${pairs.map((pair) => pair.join("\t")).join("\n")}`],
    ["unicode.txt", Buffer.from(`\ufeffquestion\tanswer\r\n${quoted}\tLe Phare\r\nHow many ferries?\t17`, "utf16le")],
    ["lines.jsonl", pairs.map(([prompt, target]) => JSON.stringify({ prompt, target })).join("\n")],
    ["wrapped.json", JSON.stringify({ name: "quiz", data: pairs.map(([Question, Answer]) => ({ Question, Answer })) })],
    ["set.parquet", parquet(pairs)],
    [
      "book.xlsx",
      workbook(
        [["Notes"]],
        [["My quiz"], [], [null, "Question", "Answer"], [null, ...pairs[0]], [null, pairs[1][0], 17]],
      ),
    ],
  ])("reads alike from %s", async (name, content) => {
    const read = await loadFile(name, content);
    expect([read.pairs, read.notices]).toEqual([pairs, []]);
    expect(read.tasks.map(({ id, level }) => `${id} ${level}`)).toEqual(["task-0 1", "task-1 1"]);
  });

  it("needs only questions, whose commas then need no quotes", async () => {
    expect((await loadFile("q.csv", "Question\nRed, or blue?\n")).pairs).toEqual([["Red, or blue?", null]]);
  });

  it("takes a workbook's numbers in full, and its dates and percentages as shown", async () => {
    const cells = [
      { t: "n", v: 1234567890123 },
      { t: "n", v: 1234.5, z: "#,##0" },
      { t: "n", v: 0.1 + 0.2 },
      { t: "n", v: 0.12, z: "0%" },
      { t: "n", v: 45000, z: "d mmmm yyyy" },
    ];
    const read = await loadFile("a.xlsx", workbook([["question", "answer"], ...cells.map((cell) => ["Q", cell])]));
    expect(read.tasks.map(({ gold }) => gold)).toEqual(["1234567890123", "1234.5", "0.3", "12%", "15 March 2023"]);
  });

  it("takes other columns from --columns, which beats the usual names", async () => {
    const content = "Nr,Query,answer,Gold truth,level,file\n7,Why?,no,yes,hard,a.txt";
    const read = await loadFile("a.csv", content, { columns: "question=query, answer=Gold truth,id=Nr,level=none" });
    expect(read.tasks).toEqual([{ id: "7", level: 1, question: "Why?", gold: "yes", fileName: "a.txt", steps: null }]);
  });

  it("says when a column that looks like answers goes unused, and refuses a run that could score nothing", async () => {
    const both = await loadFile("a.csv", "question,answer,solution\nWhy?,a,b");
    expect(both.notices).toEqual([expect.stringMatching(/"solution".*taken from "answer"/)]);
    await expect(loadFile("a.csv", "question,gold\nWhy?,a")).rejects.toThrow('--columns "answer=gold"');
    expect((await loadFile("a.csv", "question,gold\nWhy?,a", { columns: "answer=none" })).pairs).toEqual([
      ["Why?", null],
    ]);
    const inGaiaFormat = await loadFile("a.jsonl", '{"task_id": "a", "Question": "Why?", "Level": 1, "gold": "a"}');
    expect(inGaiaFormat.notices).toEqual([expect.stringContaining("no task would be scored")]);
  });

  it.each([
    ["a.csv", "query,answer\nWhy?,secret", 'the columns "query", "answer". Name it with --columns question='],
    ["a.csv", "Why?,secret\nHow?,b", "no column named question"],
    ["a.csv", "question,answer\nRed, or blue?,secret", "row 2: more cells than columns"],
    ["a.csv", 'question,answer\nWhy?,a\n"How?,secret', "row 3: a quote is not closed"],
    ["a.csv", "question,answer\n,secret", 'row 2: "question" is empty'],
    ["a.csv", "question,answer,Answer\nWhy?,secret,b", 'two columns named "Answer"'],
    ["a.csv", "question,level\nWhy?,hard", "--columns level=none"],
    ["a.csv", "question,answer\n", "holds no tasks"],
    ["a.xlsx", workbook([["question"], ["Why?"]], [["prompt"], ["How?"]]), "several sheets"],
    ["a.xlsx", "PK\x03\x04 cut short", "not a workbook"],
  ])("refuses a broken %s (%#) with its cause, and quotes no answer", async (name, content, message) => {
    const error = await loadFile(name, content).catch((thrown) => thrown);
    expect(error.message).toContain(message);
    expect(error.message).not.toContain("secret");
  });

  it("refuses --columns that name no field or no column", async () => {
    await expect(loadFile("a.csv", csv, { columns: "gold=answer" })).rejects.toThrow("--columns takes FIELD=COLUMN");
    await expect(loadFile("a.csv", csv, { columns: "answer=gold" })).rejects.toThrow('has no column "gold"');
  });
});

describe("a dataset on the Hub", () => {
  const envOf = async (files) => ({ HF_ENDPOINT: (await fakeHub(files)).url, HF_HOME: tempFolder() });

  it("reads a split's shards in order, takes the test split where there is no other, and works offline afterwards", async () => {
    const env = await envOf({
      "README.md": "A set.",
      "data/train-00000-of-00001.parquet": parquet([["Other", "0"]]),
      "data/test-00001-of-00002.parquet": parquet([pairs[1]]),
      "data/test-00000-of-00002.parquet": parquet([pairs[0]]),
    });
    const read = await load("hf:tide/quiz", { env });
    expect([read.name, read.pairs]).toEqual(["hf:tide/quiz", pairs]);
    expect(read.notices.join()).toContain("data/test-00000-of-00002.parquet");
    expect((await load("hf:tide/quiz", { env: { ...env, HF_HUB_OFFLINE: "1" } })).revision).toBe(read.revision);
  });

  it("asks which of several sets is meant, and fetches that one's attachments", async () => {
    const env = await envOf({
      "easy/test.csv": csv,
      "hard/test.csv": "question,file\nWhat?,a.txt",
      "hard/a.txt": "tide",
    });
    await expect(load("hf:tide/quiz", { env })).rejects.toThrow("several sets of tasks (easy/test.csv, hard/test.csv)");
    const hard = await load("hf:tide/quiz/hard", { env });
    expect(String((await hard.open(hard.tasks[0])).question.files[0].bytes)).toBe("tide");
  });
});
