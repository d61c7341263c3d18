import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { Failure } from "../../../src/core/contract/failure.js";
import { estimateTokens } from "../../../src/core/contract/model.js";
import { adoptModel } from "../../../src/core/model/custom-model.js";
import { diagnoseFailures, diagnosisRequest, undiagnosed } from "../../../src/green/diagnose/diagnose.js";
import { readOpinions } from "../../../src/green/store/opinions.js";
import { writeReport } from "../../../src/viewer/index.js";
import { gaia } from "../../support/cli.js";
import { tempFolder } from "../../support/files.js";
import { scriptedModel } from "../../support/model.js";
import { row, step, storeRun, task } from "../store/fixtures.js";

const opinion = (fields) =>
  JSON.stringify({ step: 1, member: "", cause: "misread-source", advice: "Read the Gated row.", ...fields });

function failedRun() {
  const tasks = ["a", "b", "c", "d"].map((id) => task(id, { steps: "Open the atlas." }));
  const traces = Object.fromEntries(["a", "b", "c"].map((id) => [id, step(1, "read_page", {}, "Oslo")]));
  return storeRun([row("a", false), row("b", false), row("c", false), row("d", true)], { tasks, traces });
}

async function diagnose(run, replies, options = {}) {
  const reply = () => {
    const next = replies.shift();
    if (next instanceof Error) throw next;
    return { text: next, tokens: { cost: 0.5 } };
  };
  const defaults = { concurrency: 1, signal: new AbortController().signal, onEnd() {} };
  await diagnoseFailures(run, undiagnosed(run), { model: adoptModel({ reply }), ...defaults, ...options });
  return undiagnosed(run).map(({ task }) => task.task_id);
}

it("gaia diagnose says what it will cost, reads each failure beside the gold, and changes no result", async () => {
  const run = await failedRun();
  const results = () => ["matrix.jsonl", "summary.json"].map((name) => readFileSync(join(run.dir, name), "utf8"));
  const before = results();
  const model = await scriptedModel([opinion(), opinion(), opinion({ cause: "reasoning" })]);
  const { status, stdout, stderr } = await gaia(["diagnose", run.dir, "--prices", "10,10"], { env: model.env });
  expect([status, results()]).toEqual([0, before]);
  expect(stderr).toMatch(
    /^scripted is to read 3 failed attempts, about [\d,]+ prompt tokens. That costs about \$0.0\d+/,
  );
  expect(stdout).toMatch(
    /Misread a source: 2\n.*step 1 +Read the Gated row[\s\S]*calculation: 1[\s\S]*a model's opinion/,
  );
  expect(model.bodies[0].messages[1].content).toMatch(
    /Open the atlas[\s\S]*read_page returned[\s\S]*Gold answer:\nOslo/,
  );
});

it("gaia diagnose goes by the prices that the endpoint lists, so --max-cost needs no --prices", async () => {
  const run = await failedRun();
  const listed = { data: [{ id: "scripted", pricing: { prompt: "0.00001", completion: "0.00001" } }] };
  const model = await scriptedModel([opinion(), opinion(), opinion()], { "/v1/models": listed });
  const { status, stderr } = await gaia(["diagnose", run.dir, "--max-cost", "1"], { env: model.env });
  expect([status, stderr]).toEqual([0, expect.stringMatching(/That costs about \$0.0\d+[\s\S]*Spent \$0.00/)]);
});

it("what is finished is not done again, and a bad reply, a fatal error or the cost limit loses nothing", async () => {
  const run = await failedRun();
  await expect(diagnose(run, ["No idea.", opinion({ step: 99 }), new Failure("fatal", "No credit.")])).rejects.toThrow(
    "No credit.",
  );
  expect([...readOpinions(run).values()]).toMatchObject([{ task_id: "b", step: null }]);
  appendFileSync(join(run.dir, "diagnoses.jsonl"), '{"torn');
  expect(await diagnose(run, [`\`\`\`json\n${opinion()}\n\`\`\``], { maxCost: 0.5 })).toEqual(["c"]);
  expect(await diagnose(run, [opinion()])).toEqual([]);
});

it("a report groups the opinions and marks them as such, and a public one leaves the advice out", async () => {
  const run = await failedRun();
  await diagnose(run, [opinion(), opinion(), opinion()]);
  for (const isPublic of [false, true]) {
    const path = join(tempFolder(), "report.html");
    writeReport(path, [run], { isPublic });
    const text = readFileSync(path, "utf8");
    expect(text).toMatch(/model.{1,6}s opinion[\s\S]*Misread a source/);
    expect(text.includes("Gated")).toBe(!isPublic);
  }
});

it("a long trace is shortened to the window, and keeps every step and the passage with the gold", () => {
  const page = (number) => `${"filler ".repeat(3000)}${number === 30 ? "The capital is Oslo." : ""}`;
  const trace = Array.from({ length: 40 }, (_, at) => step(at + 1, "read_page", { url: at }, page(at))).flat();
  const messages = diagnosisRequest(task("a"), row("a", false), trace, 8192);
  expect(estimateTokens(messages)).toBeLessThan(6000);
  expect(messages[1].text).toMatch(/The capital is Oslo[\s\S]*Step 40/);
});
