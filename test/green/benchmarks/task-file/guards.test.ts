import {
  linkSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { differs, settingsOf } from "../../../../src/green/analysis/settings.js";
import { regrade } from "../../../../src/green/interchange/scoring.js";
import { builtInScorer } from "../../../../src/green/scoring/scorer.js";
import { readRun } from "../../../../src/green/store/reader.js";
import { fakeHub } from "../../../core/hub/fake-hub.js";
import { launchAt } from "../../../faults/in-process.js";
import { purple } from "../../../support/agents.js";
import { dataset } from "../../../support/dataset.js";
import { tempFolder } from "../../../support/files.js";
import { load, saved } from "./support.js";

it.each([
  [".env", "hidden"],
  [".git/config", "hidden"],
  ["prod.env", ".env file"],
  ["link.txt", "link to a hidden file"],
  ["copy.txt", "holds the answers"],
  ["QUIZ.csv", "holds the answers"],
  ["keys.txt", "holds your keys"],
  ["runs/a/tasks.jsonl", "file of a run"],
  ["runs/a/report.html", "file of a run"],
  ["runs/a/traces/1.jsonl", "file of a run"],
])("never sends %s as an attachment", async (name, cause) => {
  const file = saved("quiz.csv", `question,answer,file\nWhy?,a,${name}`);
  const at = (path) => join(dirname(file), path);
  mkdirSync(at("runs/a/traces"), { recursive: true });
  for (const path of ["environment.json", "tasks.jsonl", "report.html", "traces/1.jsonl"])
    writeFileSync(at(`runs/a/${path}`), "");
  for (const path of [".env", "keys.txt"]) writeFileSync(at(path), "KEY=dummy");
  symlinkSync(".env", at("link.txt"));
  linkSync(file, at("copy.txt"));
  const prepared = load(file, { env: { GAIA_ENV_FILE: at("keys.txt") } }).then((read) => read.prepare(read.tasks));
  await expect(prepared).rejects.toThrow(cause);
});

it("refuses to resume with a changed attachment, unless the run's revision does not cover attachments", async () => {
  const folder = dataset(1, () => ({ file_name: "a.txt" }), { "a.txt": "one" });
  const { run, resume } = await launchAt(await purple(() => "x"), 1, { dataset: folder });
  writeFileSync(join(folder, "a.txt"), "two");
  await expect(resume()).rejects.toThrow("an attachment has changed");
  const path = join(run.dir, "environment.json");
  writeFileSync(path, readFileSync(path, "utf8").replace(/(?<="revision": "\w+)\+\w+/, ""));
  expect((await resume()).result.complete).toBe(true);
  expect(settingsOf([run, readRun(run.dir)]).filter(differs)).toEqual([]);
});

it("stores aliases, so that a run resumes and is scored again alike", async () => {
  const folder = dataset(1, () => ({ aliases: ["the Heron"] }));
  const { result, run, resume } = await launchAt(await purple(() => "The heron"), 1, { dataset: folder });
  const again = await regrade(readRun(run.dir), builtInScorer("official"));
  expect([result.score, (await resume()).result.score, again.rows[0].is_correct]).toEqual([1, 1, true]);
});

describe("the Hub's cache", () => {
  const row = (gold) =>
    JSON.stringify({ task_id: "a", Question: "Why?", Level: 1, "Final answer": gold, file_name: "a.txt" });

  async function filled() {
    const hub = await fakeHub({ "2023/validation/metadata.jsonl": row("17"), "2023/validation/a.txt": "one" });
    const env = { HF_ENDPOINT: hub.url, HF_HUB_CACHE: tempFolder() };
    const read = async (more = {}, name = "gaia") => {
      const benchmark = await load(name, { env: { ...env, ...more } });
      return `${benchmark.tasks[0].gold} ${(await benchmark.open(benchmark.tasks[0])).question.files[0].bytes}`;
    };
    await read();
    const snapshot = join(env.HF_HUB_CACHE, "datasets--gaia-benchmark--GAIA/snapshots", hub.state.revision);
    return { hub, env, read, at: (name) => join(snapshot, "2023/validation", name) };
  }
  const offline = { HF_HUB_OFFLINE: "1" };

  it.each([
    ["metadata.jsonl", row("18"), "in place", "gaia"],
    ["metadata.jsonl", row("18"), "as a new file", "gaia"],
    ["a.txt", "two", "in place", "gaia"],
    ["metadata.jsonl", row("18"), "in place", "hf:gaia-benchmark/GAIA"],
  ])("is not trusted with %s as %s, written %s (%s)", async (name, content, how, given) => {
    const { read, at } = await filled();
    if (how !== "in place") rmSync(at(name));
    writeFileSync(at(name), content);
    await expect(read(offline, given)).rejects.toThrow("does not match a checksum");
    expect([await read({}, given), await read(offline, given)]).toEqual(["17 one", "17 one"]);
  });

  it("has plain files, as Python leaves them without links, checked once and not fetched again", async () => {
    const { hub, read, at } = await filled();
    for (const name of ["metadata.jsonl", "a.txt"]) renameSync(realpathSync(at(name)), at(name));
    expect([await read(), await read(offline), hub.downloads().length]).toEqual(["17 one", "17 one", 2]);
  });

  it("gives another dataset a revision that follows its attachments, online or not", async () => {
    const { hub, env } = await filled();
    const revision = async (more) => (await load("hf:gaia-benchmark/GAIA", { env: { ...env, ...more } })).revision;
    const first = await revision();
    expect(await revision(offline)).toBe(first);
    hub.state.files["2023/validation/a.txt"] = "two";
    expect(await revision()).not.toBe(first);
  });
});
