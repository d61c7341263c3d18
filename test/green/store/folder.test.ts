import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import fc from "fast-check";
import Papa from "papaparse";
import { describe, expect, it, onTestFinished } from "vitest";
import { GaiaError } from "../../../src/core/contract/errors.js";
import { evalResultSchema } from "../../../src/core/contract/result.js";
import { which } from "../../../src/core/process/which.js";
import { finishRun } from "../../../src/green/evaluator/finish.js";
import { createRun, newRunFolder, reopenRun } from "../../../src/green/store/folder.js";
import { describeCheckout } from "../../../src/green/store/provenance.js";
import { readRun } from "../../../src/green/store/reader.js";
import { escapeTaskId, readTrace } from "../../../src/green/store/traces.js";
import { importableUrl } from "../../support/bundle.js";
import { tempFolder } from "../../support/files.js";
import { hostOf } from "../../support/settings.js";
import { environment, failure, row, step, storeRun, task } from "./fixtures.js";

const tasks = ["a", "b", "c"].map((id) => task(id));
const note = (text) => [{ type: "note", kind: "info", text }];
const git = which(hostOf(process.env), "git");

/** Arguments for a Node process that reopens the run and then does `body`. */
function inChild(dir, body) {
  const module = importableUrl("green/store/folder.js");
  const start = `const writer = await (await import("${module}")).reopenRun(${JSON.stringify(dir)});`;
  return ["--input-type=module", "-e", `${start} ${body}`];
}

describe("a run folder", () => {
  it("gives back its rows in task order, and ends with a summary, a table and a report", async () => {
    const run = await storeRun([row("c", true), row("a", false), row("b", true)], { tasks });
    expect(run.rows.map((each) => each.task_id)).toEqual(["a", "b", "c"]);
    expect(readdirSync(run.dir).sort().join(" ")).toBe(
      ".gitignore environment.json matrix.csv matrix.jsonl report.html summary.json tasks.jsonl",
    );
    const summary = JSON.parse(readFileSync(join(run.dir, "summary.json"), "utf8"));
    expect(evalResultSchema.strict().parse(summary)).toMatchObject({ score: 2, max_score: 3, complete: true });
  });

  it("counts the last row of an attempt, and keeps the trace of the error before it", async () => {
    const first = await createRun(tempFolder(), environment(), tasks);
    first.record(failure("a", "error"), note("first"));
    await first.release();
    const second = await reopenRun(first.dir);
    second.record(row("a", true), note("second"));
    expect(second.current()).toMatchObject(readRun(first.dir));
    expect(await finishRun(second)).toMatchObject({ score: 1, retried_errors: 1, errors: 0 });
    const run = readRun(first.dir);
    expect(readTrace(run, run.rows[0])).toEqual(note("second"));
    expect(readFileSync(join(run.dir, "traces/a/0.ndjson"), "utf8")).toContain("first");
  });

  it("gets a new name without a colon each time", () => {
    const names = new Set(Array.from({ length: 50 }, () => basename(newRunFolder("runs"))));
    expect([names.size, [...names].join().includes(":")]).toEqual([50, false]);
  });

  it("is never created over another run, or over another program's files", async () => {
    const run = await storeRun([row("a", true)]);
    await expect(createRun(run.dir, environment(), tasks)).rejects.toThrow(/--resume/);
    expect(readRun(run.dir)).toEqual(run);
    const other = tempFolder();
    writeFileSync(join(other, "tasks.jsonl"), "mine");
    await expect(createRun(other, environment(), tasks)).rejects.toThrow(/would overwrite/);
    await expect(createRun(join(other, "tasks.jsonl"), environment(), tasks)).rejects.toThrow(/file is in the way/);
  });

  it.skipIf(!git)("is hidden from git, while the user's own files in it are not", async () => {
    const project = tempFolder();
    execFileSync(git, ["init", "-q"], { cwd: project });
    mkdirSync(join(project, "shared"));
    writeFileSync(join(project, "shared/notes.txt"), "mine");
    for (const name of ["own", "shared"]) {
      await storeRun([row("a", true)], { dir: join(project, name), traces: { a: note("gated") } });
    }
    const seen = execFileSync(git, ["ls-files", "--others", "--exclude-standard"], { cwd: project, encoding: "utf8" });
    expect(seen).toBe("shared/.gitignore\nshared/notes.txt\n");
  });

  it("keeps traces inside it whatever the task ids are", async () => {
    const ids = ["../../out", "..", "a/b", "a%2Fb", "C:\\x", "CON", "日本語", "x".repeat(400), `${"x".repeat(400)}y`];
    const traces = Object.fromEntries(ids.map((id) => [id, note(id)]));
    const run = await storeRun(
      ids.map((id) => row(id, true)),
      { traces },
    );
    expect(run.rows.map((each) => readTrace(run, each)[0].text)).toEqual(ids);
    expect(readdirSync(join(run.dir, "traces"))).toHaveLength(ids.length);
    expect(escapeTaskId("CON")).toBe("%43ON");
  });

  it("writes a table in which no answer is a formula", async () => {
    const answers = ["=1+1", "+cmd|x", "@SUM(A1)", " =2", "-1+2", "-5", 'say "a,b"\nc', "é"];
    const run = await storeRun(answers.map((text, at) => row(`t${at}`, false, { predicted_answer: text })));
    const { data } = Papa.parse(readFileSync(join(run.dir, "matrix.csv"), "utf8"), {
      header: true,
      skipEmptyLines: true,
    });
    expect(data.map((line) => line.predicted_answer)).toEqual([
      ...answers.slice(0, 5).map((text) => `'${text}`),
      ...answers.slice(5),
    ]);
  });

  it.skipIf(process.platform === "win32")("stays resumable when a row does not fit on the disk", async () => {
    const { dir } = await storeRun([row("a", true)], { tasks });
    const body = `try { writer.record({ ...${JSON.stringify(row("b", true))}, reply: "x".repeat(1e5) }, []) }
      catch (error) { console.log(error.name, error.message) }
      writer.record(${JSON.stringify(row("c", true))}, [])`;
    const limited = ["-c", 'ulimit -f 16; exec "$@"', "sh", process.execPath, ...inChild(dir, body)];
    expect(spawnSync("sh", limited, { encoding: "utf8" }).stdout).toMatch(/^GaiaError Cannot write .*--resume/);
    expect(readRun(dir).rows.map((each) => each.task_id)).toEqual(["a", "c"]);
  });
});

describe("the lock", () => {
  it("refuses a second process while the first lives, and is free at once after kill -9", async () => {
    const { dir } = await storeRun([row("a", true)], { tasks });
    const body = `writer.record(${JSON.stringify(row("b", true))}, []); console.log("in"); setInterval(() => {}, 1e3)`;
    const child = spawn(process.execPath, inChild(dir, body));
    onTestFinished(() => child.kill("SIGKILL"));
    await once(child.stdout, "data");
    await expect(reopenRun(dir)).rejects.toThrow(`in use by another process (pid ${child.pid})`);
    child.kill("SIGKILL");
    await once(child, "close");
    const writer = await reopenRun(dir);
    expect(writer.current().rows).toHaveLength(2);
    await writer.release();
    expect(readdirSync(dir).filter((name) => /^\.lock|summary/.test(name))).toEqual([]);
  });

  it("lets one of several that open the folder together through", async () => {
    const { dir } = await storeRun([row("a", true)]);
    const tries = await Promise.allSettled([1, 2, 3].map(() => reopenRun(dir)));
    const winners = tries.filter((each) => each.status === "fulfilled");
    expect(winners).toHaveLength(1);
    await winners[0].value.release();
  });

  it("trusts another machine's lock only while its heartbeat is fresh", async () => {
    const { dir } = await storeRun([row("a", true)]);
    const lock = join(dir, ".lock-far");
    writeFileSync(lock, JSON.stringify({ pid: 1, host: "elsewhere", pids: "", born: "" }));
    await expect(reopenRun(dir)).rejects.toThrow(/on elsewhere/);
    utimesSync(lock, 0, 0);
    await (await reopenRun(dir)).release();
  });
});

describe("the reader", () => {
  it("keeps every whole row of a file cut at any byte, and the run goes on from there", async () => {
    const { dir } = await storeRun([], { tasks: [...tasks, task("d")] });
    const replies = fc.array(fc.string({ unit: "binary" }), { minLength: 3, maxLength: 3 });
    const property = fc.asyncProperty(replies, fc.nat(), fc.nat(3), async (texts, position, zeros) => {
      const rows = texts.map((reply, at) => row(tasks[at].task_id, true, { reply }));
      const lines = rows.map((each) => Buffer.from(`${JSON.stringify(each)}\n`));
      const ends = lines.map((_, at) => Buffer.concat(lines.slice(0, at + 1)).length - 1);
      // Half the cuts fall just around a line's end, where the cases differ.
      const cut = position % 2 ? position % (ends[2] + 2) : ends[position % 3] + (position % 5) - 2;
      const kept = Buffer.concat(lines).subarray(0, cut);
      writeFileSync(join(dir, "matrix.jsonl"), Buffer.concat([kept, Buffer.alloc(zeros)]));
      const whole = rows.filter((_, at) => ends[at] <= cut);
      expect(readRun(dir).rows).toEqual(whole);
      const writer = await reopenRun(dir);
      writer.record(row("d", false), []);
      await writer.release();
      expect(readRun(dir).rows).toEqual([...whole, row("d", false)]);
    });
    await fc.assert(property, { seed: 7, numRuns: 120 });
  });

  it("gives a run or a clear error for any damage to any file", async () => {
    const { dir } = await storeRun([row("a", true), row("b", false)], { traces: { b: step(1, "x", {}, "y") } });
    const files = fc.constantFrom("environment.json", "tasks.jsonl", "matrix.jsonl", "traces/b/0.ndjson");
    const property = fc.property(
      files,
      fc.nat(),
      fc.nat(20),
      fc.uint8Array({ maxLength: 8 }),
      (name, at, lost, junk) => {
        const sound = readFileSync(join(dir, name));
        const start = at % sound.length;
        writeFileSync(join(dir, name), Buffer.concat([sound.subarray(0, start), junk, sound.subarray(start + lost)]));
        try {
          const run = readRun(dir);
          for (const each of run.rows) readTrace(run, each);
        } catch (error) {
          expect(error).toBeInstanceOf(GaiaError);
          expect(error.message).toContain(dir);
        }
        writeFileSync(join(dir, name), sound);
      },
    );
    fc.assert(property, { seed: 11, numRuns: 300 });
  });

  it("names a damaged line that is not the last, and cuts nothing", async () => {
    const { dir } = await storeRun([row("a", true)], { tasks });
    const matrix = join(dir, "matrix.jsonl");
    appendFileSync(matrix, `{"task_id":\n${JSON.stringify(row("b", true))}\n`);
    const before = readFileSync(matrix, "utf8");
    await expect(reopenRun(dir)).rejects.toThrow(/matrix.jsonl, line 2, is damaged/);
    expect(readFileSync(matrix, "utf8")).toBe(before);
  });

  it("refuses a newer format, a missing folder and a folder that is no run", async () => {
    const { dir } = await storeRun([]);
    writeFileSync(join(dir, "environment.json"), '{"format_version": 2}');
    expect(() => readRun(dir)).toThrow(/format 2.*newer/);
    await expect(reopenRun(join(dir, "none"))).rejects.toThrow(/does not exist/);
    await expect(reopenRun(tempFolder())).rejects.toThrow(/not a run folder/);
  });
});

it.skipIf(!git)("provenance is our own checkout's commit, never that of a project that installed us", async () => {
  const project = tempFolder();
  const run = (...args) => execFileSync(git, args, { cwd: project, encoding: "utf8" }).trim();
  mkdirSync(join(project, "node_modules/us"), { recursive: true });
  writeFileSync(join(project, "file"), "1");
  run("init", "-q");
  run("add", "file");
  run("-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "commit.gpgsign=false", "commit", "-qm", "one");
  expect(await describeCheckout(project, hostOf(process.env))).toEqual({
    commit: run("rev-parse", "HEAD"),
    dirty: false,
  });
  writeFileSync(join(project, "file"), "22");
  expect((await describeCheckout(project, hostOf(process.env))).dirty).toBe(true);
  expect(await describeCheckout(join(project, "node_modules/us"), hostOf(process.env))).toEqual({
    commit: null,
    dirty: null,
  });
});
