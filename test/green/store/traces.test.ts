import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { imageHash } from "../../../src/core/contract/transcript.js";
import { readProgress } from "../../../src/green/analysis/activity.js";
import { writeExport } from "../../../src/green/store/files.js";
import { createRun, reopenRun } from "../../../src/green/store/folder.js";
import { readRun } from "../../../src/green/store/reader.js";
import { obstaclesOf, readTrace, readWholeTrace } from "../../../src/green/store/traces.js";
import { tempFolder } from "../../support/files.js";
import { environment, row, step, storeRun, task } from "./fixtures.js";

const attempt = { task_id: "a", repeat_index: 0 };
const events = step(1, "read_page", {}, "A page.");

async function startRun() {
  const writer = await createRun(join(tempFolder(), "run"), environment(), [task("a"), task("b")]);
  onTestFinished(() => writer.release());
  return writer;
}

it("an attempt's events can be read while it runs, and are kept when it is cut off and run again", async () => {
  const writer = await startRun();
  events.forEach(writer.openTrace(attempt));
  await Promise.resolve();
  expect(readTrace(readRun(writer.dir), attempt)).toEqual(events);
  expect(readProgress(readRun(writer.dir)).open).toEqual([{ ...attempt, running: true }]);
  await writer.release();
  expect(readProgress(readRun(writer.dir))).toEqual({ open: [{ ...attempt, running: false }] });

  const resumed = await reopenRun(writer.dir);
  resumed.openTrace(attempt)(events[0]);
  resumed.record(row("a", true));
  await resumed.release();
  expect(readTrace(readRun(writer.dir), attempt)).toEqual([events[0]]);
  expect(readFileSync(join(writer.dir, "traces/a/0.cut1.ndjson"), "utf8")).toContain("A page.");
});

it("an image is stored once, under the hash of its bytes and not the one that the agent claims", async () => {
  const data = Buffer.from("pixels").toString("base64");
  const image = { type: "image", hash: "0".repeat(64), mediaType: "image/png", data };
  const run = await storeRun([row("a", true), row("b", true)], { traces: { a: [image], b: [image] } });
  expect(readdirSync(join(run.dir, "images"))).toEqual([`${imageHash(data)}.png`]);
  expect(readTrace(run, attempt)[0].data).toBeUndefined();
  expect(readWholeTrace(run, attempt)[0].data).toBe(data);
});

it("a trace that cannot be written fails its row, not the agent", async () => {
  const writer = await startRun();
  writeFileSync(join(writer.dir, "traces"), "");
  events.forEach(writer.openTrace(attempt));
  expect(() => writer.record(row("a", true))).toThrow(/Cannot write.*--resume/);
});

it.each(["summary.json", "matrix.csv", "matrix.jsonl", "traces/a/0.ndjson", "traces/../Summary.json"])(
  "--out may not replace a run's %s",
  async (name) => {
    const { dir } = await storeRun([row("a", true)], { traces: { a: events } });
    expect(() => writeExport(`${dir}/${name}`, "x")).toThrow(/part of a run/);
    expect(JSON.parse(readFileSync(join(dir, "summary.json"), "utf8")).score).toBe(1);
  },
);

it("the obstacles of a row that lists none come from its trace's notes, and not from a page that quotes one", async () => {
  const note = (kind) => ({ type: "note", kind, text: "" });
  const trace = [
    note("search_blocked"),
    ...step(1, "read_page", {}, JSON.stringify(note("browser_timeout"))),
    note("token_limit"),
  ];
  const run = await storeRun([row("a", false), row("b", false)], { traces: { a: trace } });
  expect(run.rows.map((each) => obstaclesOf(run, each))).toEqual([["search_blocked", "token_limit"], []]);
});
