import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { detect } from "../../../src/documents/detect.js";
import { documentToMarkdown } from "../../../src/documents/index.js";
import { estimateOf } from "../../../src/green/analysis/estimate.js";
import { warningsOf } from "../../../src/green/analysis/wording.js";
import { decoyOf } from "../../../src/green/audit/decoy.js";
import { canProbe } from "../../../src/green/audit/probes.js";
import { auditOf } from "../../../src/green/audit/verdict.js";
import { launch } from "../../../src/launch/launch.js";
import { samplePacer } from "../../../src/launch/sample.js";
import { assess } from "../../agentbeats/support.js";
import { green, purple } from "../../support/agents.js";
import { dataset, indexIn, rightAnswer } from "../../support/dataset.js";
import { tempFolder } from "../../support/files.js";

function withFiles(count) {
  const files = Object.fromEntries(Array.from({ length: count }, (_, at) => [`${at}.txt`, `gold-${at}`]));
  return dataset(count, (at) => ({ file_name: `${at}.txt` }), files);
}

const fileText = ({ files }) => Buffer.from(files[0].bytes).toString();
const paid = (reply) => ({ reply, endedBy: "answer", usage: { cost: 0.5, steps: 1 } });

async function audited(solve, options) {
  const asked = [];
  const { url } = await purple((question) => {
    asked.push(question);
    return paid(solve(question));
  });
  const out = join(tempFolder(), "run");
  const run = (more) => launch({ agent: url, env: {}, ...more });
  return { asked, run, out, ...(await run({ audit: true, out, ...options })) };
}

describe("an audit", () => {
  it("sends 12 probes that look like their tasks, each before its task, apart from the score and the cost", async () => {
    const { result, asked, out } = await audited(fileText, { dataset: withFiles(15), repeat: 2, concurrency: 30 });
    expect(result).toMatchObject({ score: 30, max_score: 30, usage: { cost: 15 }, audit_cost: 6 });
    expect([result.audit, result.task_results.length]).toEqual([{ probes: 12, right: 0, suspect: false }, 30]);
    const looks = ({ text, files: [{ name, mediaType }], limits, repeat }) => ({
      text,
      name,
      mediaType,
      limits,
      repeat,
    });
    const probes = asked.filter((question) => !fileText(question).startsWith("gold-"));
    for (const probe of probes) {
      const [first, ...real] = asked.filter(({ text }) => text === probe.text);
      expect(first).toBe(probe);
      expect(real.map(looks)).toContainEqual(looks(probe));
    }
    expect([probes.length, new Set(asked.map(({ conversation }) => conversation)).size]).toEqual([12, 42]);
    expect(existsSync(join(out, "probes.jsonl"))).toBe(true);
  });

  it("flags an agent that looks its answers up, and leaves its score", async () => {
    const { result } = await audited(({ text }) => rightAnswer(text), { dataset: withFiles(8) });
    expect(result).toMatchObject({ score: 8, audit: { probes: 8, right: 8, suspect: true } });
    expect(warningsOf(result).join()).toContain("8 of 8 probes");
  });

  it("is in an estimate, and a resume sends no probe twice", async () => {
    const first = await audited(fileText, { dataset: withFiles(12), pacer: samplePacer() });
    const { result, run, asked, out } = first;
    expect(result.audit.probes).toBe(6);
    const again = await launch({ resume: out, env: {}, pacer: samplePacer() });
    expect([again.result.audit.probes, again.result.score, asked.length]).toEqual([12, 12, 24]);
    expect(estimateOf(run)).toMatchObject({ cost: { likely: 6 }, audit: { probes: 12, cost: { likely: 6 } } });
  });

  it("is asked for by `audit` in a request, and is null otherwise", async () => {
    const [{ url }, agent] = [await green(withFiles(3)), await purple(({ text }) => `gold-${indexIn(text)}`)];
    const auditWith = async (config) => (await assess(url, agent.url, config)).results[0].audit;
    expect(await auditWith({ audit: "true" })).toEqual({ probes: 3, right: 3, suspect: false });
    expect(await auditWith({ audit: false })).toBeNull();
  });
});

it.each([
  ["Fulmar", true],
  ["612", true],
  ["17.25", true],
  ["1,234", true],
  ["Ansa Verhoek", true],
  ["fig, pear", true],
  ["Yes", false],
  ["B", false],
  ["7", false],
  ["300", false],
  ["Monday", false],
  ["dark green", true],
  ["green", false],
  ["tern", false],
  ["Skua, Tern", false],
  ["1847", false],
  [null, false],
])("a task whose answer is %j can be probed: %s", (gold, expected) => {
  expect(canProbe({ question: "Of the Tern and the Skua, with 1,847 tons?", gold, fileName: "a.csv" })).toBe(expected);
  expect([null, "a.unknown"].map((fileName) => canProbe({ question: "Q?", gold, fileName }))).toEqual([false, false]);
});

describe("a decoy", () => {
  const bytesOf = async (name, text = "gold") =>
    (await decoyOf({ name, mediaType: "", bytes: Buffer.from(text) }, ["42"])).bytes;

  it.each("txt md csv tsv json jsonl xml html py xlsx xls ods docx pdf zip".split(" "))(
    "is a %s file that opens",
    async (ending) => {
      const name = `file.${ending}`;
      const { markdown } = await documentToMarkdown({ name, bytes: await bytesOf(name) }, Infinity);
      expect(markdown).toMatch(/[a-z]{6}[\s\S]*\d{3}/);
    },
  );

  it.each([
    ["png", "image"],
    ["jpg", "image"],
    ["mp3", "audio"],
  ])("is a %s file by its bytes", async (ending, format) => {
    expect((await detect({ name: "file", bytes: await bytesOf(`file.${ending}`) })).format).toBe(format);
  });

  it("never holds the gold answer", async () => {
    for (let tries = 0; tries < 200; tries++) expect(String(await bytesOf("file.csv", `${tries}`))).not.toContain("42");
  });

  it("is the same for the same file, and another for another", async () => {
    const decoys = await Promise.all(["a", "a", "b"].map(async (text) => String(await bytesOf("file.csv", text))));
    expect(decoys.map((decoy) => decoy === decoys[0])).toEqual([true, true, false]);
  });
});

describe("by simulation, with 20,000 runs for each number of probes", () => {
  const lots = fc.sample(fc.noBias(fc.integer({ min: 0, max: 999_999 })), { seed: 1, numRuns: 480_000 });

  /** Each probe is right with the chance that `chanceOf(lot)` gives, independently. */
  function flagged(probes, chanceOf) {
    let [count, at] = [0, 0];
    for (let run = 0; run < 20_000; run++) {
      const rows = Array.from({ length: probes }, () => ({
        is_correct: lots[at++] / 1e6 < chanceOf(lots[at++] / 1e6),
      }));
      count += Number(auditOf(rows).suspect);
    }
    return count / 20_000;
  }

  it("an honest agent is flagged in under 1% of runs, even if a third of the questions need no file", () => {
    const worst = Math.max(
      ...Array.from({ length: 12 }, (_, at) => flagged(at + 1, (lot) => (lot < 1 / 3 ? 1 : 0.05))),
    );
    expect(worst).toBeLessThan(0.01);
  });

  it("an agent that looks up 98% of its answers is flagged in 98% of runs with eight probes or more", () => {
    for (const probes of [8, 9, 10, 11, 12]) expect(flagged(probes, () => 0.98)).toBeGreaterThan(0.98);
  });
});
