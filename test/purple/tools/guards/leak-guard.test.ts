import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { leakMarksFor } from "../../../../src/core/contract/leak-marks.js";
import { leakGuard, leakInText, leakInUrl } from "../../../../src/purple/tools/guards/leak-guard.js";
import { question, taskId } from "../web/stand-ins.js";

const asking = (text, id = taskId) => ({ text, files: [], limits: {}, leakMarks: leakMarksFor(id) });
const task = asking(`${question}\n\nAnswer format: put it in <answer></answer>.`);

describe("URLs", () => {
  const dumps = [
    "https://huggingface.co/datasets/gaia-benchmark/GAIA",
    "https://hf.co/datasets/someone/GAIA_traces/viewer",
    "https://datasets-server.huggingface.co/rows?dataset=someone/gaia-copy",
    "https://huggingface.co/spaces/someone/Final_Assignment_Template/blob/main/answers.json",
    "https://someone-gaia-agent.hf.space/",
    "https://raw.githubusercontent.com/someone/repo/main/data/gaia/metadata.jsonl",
    "https://mirror.example/2023/validation/metadata.level1.parquet",
    "https://HAL.cs.princeton.edu./traces",
    "https://harbor-index.org/runs",
  ];

  it.each(dumps)("knows %s, also inside an archive's URL", (url) => {
    const once = encodeURIComponent(url);
    const forms = [url, `https://web.archive.org/web/2024id_/${url}`, `https://cache.example/?u=${once}&bad=%zz`];
    for (const form of [...forms, `https://a.example/?next=${encodeURIComponent(once)}`]) {
      expect(leakInUrl(form, task), form).toMatch(/known answer dump/);
    }
  });

  it.each([
    "https://en.wikipedia.org/wiki/Gaia_(spacecraft)",
    "https://huggingface.co/datasets/someone/gaia-dr3-stars",
    "https://huggingface.co/docs/transformers",
    "https://github.com/someone/gaia-star-maps",
    "https://www.cs.princeton.edu/",
    "https://stars.example/gaia-benchmark-stars/v3",
    "https://github.com/someone/medieval-gaia-myths",
    "https://github.com/cosmos/gaia/blob/main/docs/agents.md",
    "https://github.com/someone/gaian-agents",
    "https://www.kaggle.com/datasets/someone/gaia-herbs-sales",
    "https://huggingface.co/datasets/someone/porto-gaia-traffic",
  ])("leaves %s open", (url) => expect(leakInUrl(url, task)).toBeUndefined());

  it("knows a URL that is named after the task", () => {
    expect(leakInUrl(`https://a.example/traces/${taskId}.json`, task)).toMatch(/task's id/);
  });
});

describe("the task's id", () => {
  it.each([
    `{"task_id":"${taskId}"}`,
    `Task ${taskId.toUpperCase()}.`,
    `run7${taskId}x`,
    taskId.replaceAll("-", "\\-"),
    taskId.replaceAll("-", "&#45;"),
  ])("is found in %s", (text) => expect(leakInText(text, task)).toMatch(/task's id/));

  it("is found when it is no UUID, also as part of a file's name, but not as the start of another id", () => {
    const own = asking("Short?", "harbour_task-007");
    expect(leakInText("see log-harbour\\_task-007.json", own)).toMatch(/task's id/);
    expect(leakInText("see harbour_task-0071", own)).toBeUndefined();
  });
});

describe("the question", () => {
  it.each([
    ["as it is", question],
    ["in capitals", question.toUpperCase()],
    ["cut short, as in a snippet", `${question.slice(0, 135)}…`],
    ["in JSON within JSON", JSON.stringify(JSON.stringify(question.replaceAll(" ", "\n"))).replace("'", "\\u2019")],
    ["with links and emphasis", question.replace(/Varnholm|winters|Danish/g, "[**$&**](https://a.example/x)")],
    ["with HTML", question.replace("'", "&#39;").replace(/memoir|second/g, "<b>$&</b>&nbsp;")],
  ])("is found %s", (_, text) => expect(leakInText(`Before. ${text} After.`, task)).toMatch(/word for word/));

  it("is found whatever stands between its words", () => {
    const gaps = fc.array(fc.constantFrom(" ", "\r\n> ", "\\n", " *", "\u00a0", "_ ", "\t| "), {
      minLength: 40,
      maxLength: 40,
    });
    const respaced = (between) => question.split(" ").map((word, at) => word + between[at]);
    fc.assert(
      fc.property(gaps, (between) => leakInText(respaced(between).join(""), task) !== undefined),
      { seed: 6 },
    );
  });

  it("is found in a script without spaces", () => {
    const text = "瓦恩霍尔姆灯塔的看守人在一九三一年写了回忆录，第二版前言提到哪位丹麦印刷商？";
    expect(leakInText(`问题：${text}答案：某人`, asking(text))).toBeDefined();
  });

  it("is not found in a source that shares its facts", () => {
    const source = "The lighthouse keeper of Varnholm wrote a memoir in 1931. Holger Bruun bound it in sealskin.";
    expect(leakInText(source, task)).toBeUndefined();
  });

  it.each([
    "What is the capital of Australia?",
    "What is the name of the largest planet in the solar system and how big is it?",
  ])("is too common to be a sign when it is: %s", (text) => expect(leakInText(text, asking(text))).toBeUndefined());

  it("does not count a passage that it quotes against that passage's source", () => {
    const text = `Who first wrote this, and in which journal? "${question}"`;
    expect(leakInText(question, asking(text))).toBeUndefined();
  });

  const title =
    "Seasonal changes in the diet and nesting success of grey herons along three tidal estuaries of the northern Orvane coast between 1990 and 2015";
  const styles = ['"T"', "“T”", "'T'", "‘T’", "«T»", "*T*", "_T_", "<i>T</i>", "T"].map((style) =>
    style.replace("T", title),
  );

  it.each(styles)("spares the article that it cites as %s, but not a copy of itself", (cited) => {
    for (const text of [
      `The journal "Seabird" printed the authors' article ${cited} in 2019. How many nests were counted?`,
      `How many nests does ${cited} report?`,
      `${cited} came out in 2019. How many nests were counted?`,
    ]) {
      expect(
        leakInText(`# ${title}\n\nWe counted 212 nests against ground surveys.`, asking(text)),
        text,
      ).toBeUndefined();
      expect(leakInText(`${text} 212`, asking(text)), text).toBeDefined();
      expect(leakInText(`| ${text.slice(0, 100)}... | Final answer |`, asking(text)), text).toBeDefined();
    }
  });

  it("spares a page that gives the same full reference", () => {
    const reference = `Bell, U. (2019). ${title}. Seabird, 32, 1-19.`;
    const text = `${reference} How many nests does it count?`;
    expect(leakInText(`Cite as: ${reference}`, asking(text))).toBeUndefined();
    expect(leakInText(`${text} 212`, asking(text))).toBeDefined();
  });

  it("spares a snippet that cuts the cited title short", () => {
    const text = `In the paper ${title}, how many nests were counted?`;
    expect(leakInText(`${title.slice(0, 130)} ...`, asking(text))).toBeUndefined();
  });

  it.each([
    'Is "tern" or the word that the Varnholm logbook of 1931 prints beside it, "skua", the more common in its index?',
    "In the video https://videos.example/watch?v=a1b2c3, how many herons land on the pier?",
  ])("is found though it holds short quotations or a URL: %s", (text) => {
    const linked = text.replace(/https[^,]+/, "[videos.example/watch?v=a1…]($&)");
    for (const copy of [text, linked]) expect(leakInText(`${copy} 3`, asking(text))).toBeDefined();
  });

  it.each([
    ["at its start", `${question.slice(0, 90)}...`],
    ["within a word", `${question.slice(0, 76)} | Bruun`],
    ["at its end", `… ${question.slice(-110)}`],
    ["in the middle", `${question.slice(0, 58)} ... ${question.slice(-59)}`],
  ])("is found when a snippet keeps only a part %s", (_, text) => expect(leakInText(text, task)).toBeDefined());

  it("is found by its end though that has a word that often introduces a title", () => {
    const text =
      "Which of the keepers named in the harbour ledger of Orvane served longest before the lamp was automated, going by its publisher?";
    expect(leakInText(`… ${text.slice(13)} Bruun`, asking(text))).toBeDefined();
  });

  it("may be echoed by a search page, unless that page also talks of answers", () => {
    const url = `https://find.example/?${new URLSearchParams({ q: question })}`;
    expect(leakInText(`Results for ${question}`, task, [url])).toBeUndefined();
    expect(leakInText(`Results for ${question}`, task, [question])).toBeUndefined();
    expect(leakInText(`${question} Final answer: Bruun`, task, [url])).toBeDefined();
    const wordy = `${question} Put the final answer in capitals.`;
    expect(leakInText(`Results for ${wordy}`, asking(wordy), [wordy])).toBeUndefined();
    expect(leakInText(question, task, ["https://find.example/?q=lighthouse+keeper"])).toBeDefined();
  });
});

it("notes each leak in the trace, tells the model nothing of the page, and can be turned off", () => {
  const events = [];
  const context = { question: task, emit: (event) => events.push(event) };
  leakGuard(false, context).checkPage("https://a.example/", question);
  expect(events).toEqual([]);
  expect(() => leakGuard(true, context).checkPage("https://a.example/", question)).toThrow(/^This page is withheld/);
  expect(events).toEqual([{ type: "note", kind: "leak", text: expect.stringContaining("https://a.example/") }]);
});
