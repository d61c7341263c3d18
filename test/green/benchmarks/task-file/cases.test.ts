import { fileURLToPath } from "node:url";
import { utils, write } from "@e965/xlsx";
import iconv from "iconv-lite";
import { describe, expect, it } from "vitest";
import cases from "../../../fixtures/tasks/cases.json" with { type: "json" };
import { load, loadFile } from "./support.js";

const fixture = (name) => fileURLToPath(new URL(`../../../fixtures/tasks/${name}`, import.meta.url));
const loadRows = (rows, options) => loadFile("a.jsonl", rows.map((row) => JSON.stringify(row)).join("\n"), options);

it.each(cases)("poses and scores each task of $file", async ({ file, columns, tasks }) => {
  const benchmark = await load(fixture(file), { columns });
  expect(benchmark.tasks).toHaveLength(tasks.length);
  for (const [at, { must, mustNot = [], reply, attachment, ...stored }] of tasks.entries()) {
    const { question, judge } = await benchmark.open(benchmark.tasks[at]);
    for (const pattern of must) expect(question.text).toMatch(new RegExp(pattern));
    for (const pattern of mustNot) expect(question.text).not.toMatch(new RegExp(pattern));
    expect(question.files.map(({ bytes }) => bytes.toString("base64"))).toEqual(attachment ? [attachment] : []);
    expect(benchmark.tasks[at]).toMatchObject(stored);
    expect([(await judge({ reply }, {})).correct, (await judge({ reply: "no" }, {})).correct]).toEqual([true, false]);
  }
});

it.each([
  ["aliases.csv", /row 2: "answer" holds a list.*--columns "aliases=answer".*aliases=none/],
  ["formula.xlsx", /row 3: "answer" in B3 is a formula that was never calculated/],
  ["placeholder-zero.xlsx", /B2 is a formula that was never calculated/],
  ["damaged.xlsx", /is damaged.*docProps\/app.xml is corrupt/],
  ["damaged.parquet", /is damaged/],
])("refuses %s, and names the cause", (file, message) => expect(load(fixture(file))).rejects.toThrow(message));

it("stops parsing when the run is stopped", async () => {
  await expect(load(fixture("damaged.parquet"), { signal: AbortSignal.timeout(50) })).rejects.toThrow(/aborted/);
});

describe("a workbook or Parquet file", () => {
  it("keeps the raised and lowered text that changes a meaning, and needs no value of an unused formula", async () => {
    const { pairs } = await load(fixture("scripts.xlsx"));
    expect(pairs).toEqual([['On the 1st, is 2^(n+1) < 10⁻³ & 101₂?\nSay "why".', "H2O"]]);
  });

  it.each([
    [{ t: "n", v: 3 ** 40 }, "B2 is a number with more digits than a spreadsheet keeps"],
    [{ t: "e", v: 0x2a }, "B2 shows the error #N/A"],
  ])("is refused for the answer %j", async (cell, message) => {
    const book = utils.book_new(
      utils.aoa_to_sheet([
        ["question", "answer"],
        ["Why?", cell],
      ]),
    );
    await expect(loadFile("a.xlsx", write(book, { type: "buffer" }))).rejects.toThrow(message);
  });

  it("gives the Hub's images, long ids and pandas' dates", async () => {
    const read = await load(fixture("hub-image.parquet"));
    expect(read.tasks).toMatchObject([{ id: "9007199254740993", gold: "1911-03-05" }, { fileName: null }]);
    expect((await read.open(read.tasks[0])).question.files).toMatchObject([
      { name: "image.png", mediaType: "image/png" },
    ]);
    expect(read.notices).toEqual([expect.stringContaining('"image_preview", which neither')]);
  });
});

it.each([
  { question: ["Why?", "How?"], answer: ["a", "b"] },
  { 0: { question: "Why?", answer: "a" }, 1: { question: "How?", answer: "b" } },
  {
    columns: ["question", "answer"],
    index: [0, 1],
    data: [
      ["Why?", "a"],
      ["How?", "b"],
    ],
  },
])("reads pandas' table %j", async (table) => {
  expect((await loadFile("a.json", JSON.stringify(table))).pairs.join()).toBe("Why?,a,How?,b");
});

describe("choices", () => {
  const lettered = "North?\n\nA. Ferrow\nB. Ansel\n\nAnswer with the label of the right choice.";
  const choices = ["Ferrow", "Ansel"];

  it.each([
    [{ choices, answer: "(b)" }, "B"],
    [{ choices, answer: 0 }, "A"],
    [{ choices, answer: 2 }, "B"],
    [{ options: "['A. Ferrow' 'B. Ansel']", answer: "B" }, "B"],
    [{ choices: { text: choices, label: ["A", "B"] }, answer: "B" }, "B"],
    [{ A: "Ferrow", B: "Ansel", C: "", answer: "B" }, "B"],
    [{ choices, answer: "?" }, null],
  ])("of %j are lettered", async (row, gold) => {
    expect((await loadRows([{ question: "North?", ...row }])).pairs).toEqual([[lettered, gold]]);
  });

  it("have no letters where the answers are their texts", async () => {
    const { pairs } = await loadRows([{ question: "North?", choices, answer: "Ansel" }]);
    expect(pairs).toEqual([
      ["North?\n\n- Ferrow\n- Ansel\n\nAnswer with one of these choices, as it is written.", "Ansel"],
    ]);
  });

  it.each([
    [[1], /line 1: .*from 0 or from 1/],
    [["A", "B", "F"], /line 3: the answer is not/],
  ])("are refused with the answers %j", async (answers, message) => {
    await expect(loadRows(answers.map((answer) => ({ question: "North?", choices, answer })))).rejects.toThrow(message);
  });
});

it.each([
  [{ answer: "Ansel", aliases: ["Port Ansel", "?!"] }, undefined, "Ansel", ["Port Ansel"]],
  [{ answer: { value: "Ansel", aliases: ["Ansel", "Port Ansel"] } }, undefined, "Ansel", ["Port Ansel"]],
  [{ answer: ["Ansel"] }, undefined, "Ansel", undefined],
  [{ answer: "[1, 2]" }, undefined, "[1, 2]", undefined],
  [{ answer: ["Ansel", "Halden"] }, "aliases=none", "Ansel, Halden", undefined],
  [{ answer: `["Ansel's", 'caf\\xe9']` }, "aliases=answer", "Ansel's", ["café"]],
])("takes the right answers from %j", async (row, columns, gold, aliases) => {
  const [task] = (await loadRows([{ question: "Which?", ...row }], { columns })).tasks;
  expect([task.gold, task.aliases]).toEqual([gold, aliases]);
});

it.each([
  ["a.csv", 'question,answer\n"Low Water is where?,Ansel\nA plank of 36",3', /row 2: a quote is not closed/],
  ["a.csv", "problem,answer,canary\n/////////////////////w==,AAAA,key", /row 2: "problem" looks encrypted/],
  ["a.csv", "problem,answer\n2yP9ms4wHWARZpEAsLqESoWu,vXqm", /"problem" looks encrypted, and no canary/],
  ["a.csv", "question,answer,image_1,image_2\nWhich?,a,x.png,y.png", /"image_1", "image_2".*one attachment/],
  ["a.csv", iconv.encode("question,answer\nWhy?,a", "utf-16le"), /--encoding utf-16le/],
])("refuses a %s that would be misread (%#)", (name, content, message) =>
  expect(loadFile(name, content)).rejects.toThrow(message),
);

it("keeps a quoted question with a comma on each of its lines whole", async () => {
  const { pairs } = await loadFile("a.csv", 'question,answer\n"Add these, please\n1 and 2",3');
  expect(pairs).toEqual([["Add these, please\n1 and 2", "3"]]);
});

it("names each unused column, and each row without an answer", async () => {
  const { notices } = await loadFile("a.csv", "question,answer,topic,hint\nWhy?,a,x,y\nHow?,,x,y");
  expect(notices.join("\n")).toMatch(
    /"topic", "hint", which neither.*\n.*empty or "\?" in row 3, .* 1 of 2 tasks unscored/,
  );
  expect((await loadFile("a.csv", "question\nWhy?")).notices.join()).toContain("no answer column");
});

it("shows a line that was read by a guess, and takes --encoding in its place", async () => {
  const content = iconv.encode("question,answer\nHow much is tea?,£3\n", "windows-1252");
  const { notices, pairs } = await loadFile("a.csv", content);
  expect(notices).toEqual([
    expect.stringContaining(`Line 2 reads "${pairs[0].join()}". If a letter is wrong, add --encoding`),
  ]);
  expect(await loadFile("a.csv", content, { encoding: "windows-1252" })).toMatchObject({
    notices: [],
    tasks: [{ gold: "£3" }],
  });
  await expect(loadFile("a.csv", content, { encoding: "utf-8" })).rejects.toThrow(
    "line 2: some bytes are not valid utf-8",
  );
  await expect(loadFile("a.csv", content, { encoding: "runic" })).rejects.toThrow("--encoding must name an encoding");
});

it("refuses pandas' ods file with a quote in a cell, whose cells would shift", () =>
  expect(load(fixture("quotes.ods"))).rejects.toThrow(/cell with quotes.*Save it again as xlsx/));
