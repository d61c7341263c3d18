import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { flagRows } from "../../src/core/settings/flags.js";
import { recordedVariables } from "../../src/core/settings/recorded.js";
import { summarize } from "../../src/green/analysis/summary.js";
import { cellName } from "../../src/green/store/sweep.js";
import { sweepWriteUp, writeUp } from "../../src/viewer/markdown.js";
import { environment, failure, row, runOf, step, storeRun, task } from "../green/store/fixtures.js";
import { tempFolder } from "../support/files.js";
import { reportOf, shownIn } from "./support.js";

const MARKER = "zqmarker";
const FORMS = [
  (word) => word,
  (word) => `/home/${word}/${word}.txt`,
  (word) => `C:\\${word}\\${word}`,
  (word) => `https://${word}.example/v1?key=${word}`,
  (word) => `https://api.openai.com/${word}`,
  (word) => `{"user": "${word}", "${word}": 1}`,
  (word) => `run --token ${word}, ${word}=1`,
];
const planted = fc.tuple(fc.constantFrom(...FORMS), fc.nat(2)).map(([form, number]) => form(MARKER + number));

/** The settings that take any text. The others are checked to be a number or a choice, or name a model, strategy or tool. */
const isFree = (name) => /URL|BODY|PROMPT|CONFIG|COLUMNS|CACHE|MEMORY$/.test(name) && !/SHARED|PARSE/.test(name);
const freeFlags = [
  ...flagRows.filter(([, row]) => isFree(row.variable)).map(([, row]) => row.flag.slice(2).split(" ")[0]),
  "queue",
  "env",
  "allow",
];

function plantedRun(text, label) {
  const variables = [...recordedVariables.filter(isFree), "GAIA_SETTING_OF_TOMORROW", MARKER];
  const settings = Object.fromEntries(variables.map((name) => [name, text()]));
  const names = [
    "command",
    "extra_body",
    "state_template_folder",
    "allow.1",
    `env.${MARKER}`,
    MARKER,
    ...variables.map((name) => `setting.${name}`),
  ];
  const model = {
    ...environment().agent.profile.model,
    name: `/home/${MARKER}/model.gguf`,
    sampling: { [MARKER]: text() },
  };
  const profile = {
    strategy: "wrap",
    model,
    tools: [],
    prompt_hash: null,
    tools_off: { python: text() },
    facts: Object.fromEntries(names.map((name) => [name, text()])),
  };
  const command = { command: [text()], env: [text()], allow: [text()], stateTemplate: text(), folder: text() };
  const tasks = ["a", "b"].map((id) =>
    task(id, { question: MARKER, gold: MARKER, aliases: [MARKER], file_name: `${MARKER}.csv`, steps: text() }),
  );
  const judgement = { reason: text(), prompt_tokens: 1, completion_tokens: 1, cost: 1 };
  return storeRun(
    [row("a", false, { predicted_answer: text(), judgement }), failure("b", "error", { error: text() })],
    {
      dir: join(tempFolder(), MARKER),
      label,
      tasks,
      traces: { a: step(1, MARKER, { url: text() }, text(), { text: text(), failed: true }) },
      settings: { dataset: text(), judge_model: `/${MARKER}/judge.gguf` },
      rerun: { of: text(), only: "wrong", confirm: true },
      agent: {
        kind: text().length % 2 ? "remote" : "executor",
        url: text(),
        settings,
        command,
        profile,
        card: { name: text(), version: "1", description: text() },
        adapted: { notes: [text()], requested: null },
      },
    },
  );
}

it("no public output holds a marker that is planted in every setting, path and text", async () => {
  const property = fc.asyncProperty(fc.infiniteStream(planted), fc.constantFrom(...freeFlags), async (stream, flag) => {
    const text = () => stream.next().value;
    const factors = [{ flag, values: [text(), text()] }];
    const cells = [0, 1].map((level) => ({ folder: MARKER + level, levels: [level] }));
    const runs = [await plantedRun(text, cellName(factors, [0])), await plantedRun(text, null)];
    const sweep = { format_version: 1, max_cost: null, dir: `/${MARKER}/${MARKER}`, factors, cells, runs };
    const reports = [runs, runs.slice(0, 1), runs.slice(1), sweep].map((of) =>
      readFileSync(reportOf(of, { isPublic: true }), "utf8"),
    );
    for (const output of [...reports, writeUp(runs), sweepWriteUp(sweep), JSON.stringify(runs.map(summarize))])
      expect(new RegExp(`.{0,60}${MARKER}.{0,20}`, "i").exec(output)?.[0]).toBeUndefined();
    expect(readFileSync(reportOf(runs), "utf8")).toContain(MARKER);
  });
  await fc.assert(property, { seed: 27, numRuns: 20, endOnFailure: true });
});

it("a public comparison says that withheld values differ, and shows a provider's address and the sampling", () => {
  const run = (body) => {
    const settings = {
      GAIA_EXTRA_BODY: body,
      GAIA_CONFIG: "/a.js",
      GAIA_SEED: "7",
      OPENAI_BASE_URL: "https://api.openai.com/v1",
    };
    return runOf([row("a", true)], { agent: { settings } });
  };
  const runs = [run('{"a":1}'), run('{"a":2}'), run('{"a":1}')];
  expect(shownIn(readFileSync(reportOf(runs, { isPublic: true }), "utf8"))).not.toContain("Every recorded setting");
  const text = writeUp(runs);
  for (const words of [
    "BODY | WITHHELD-1 | WITHHELD-2 | WITHHELD-1 |",
    "CONFIG | WITHHELD |",
    "--seed 7",
    "--base-url https://api.openai.com/v1",
  ])
    expect(text).toContain(words);
});
