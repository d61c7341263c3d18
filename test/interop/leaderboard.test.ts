import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { packagePath } from "../../src/core/process/package.js";
import { greenOnGaia, sharded } from "../agentbeats/support.js";
import { green, purple } from "../support/agents.js";
import { dataset, indexIn, rightAnswer } from "../support/dataset.js";
import { tempFolder } from "../support/files.js";
import { jsonFrom, python, tools, venvs } from "./tools.js";

const idOf = (agent) => `00000000-0000-4000-8000-${String(agent).padStart(12, "0")}`;
const by = (agent, run) => ({ ...run, participants: { green: idOf(0), agent: idOf(agent) } });
const rightBelow = async (limit) =>
  (await purple(({ text }) => (indexIn(text) < limit ? rightAnswer(text) : "no"))).url;
const scoresOn = (board) => board.map((row) => [row.id, row.Correct, row.Tasks, row["Accuracy (%)"]]);

describe.skipIf(!tools).each(venvs)("the leaderboard's queries, in the DuckDB of %s", (venv) => {
  function boardsOf(files) {
    const cwd = tempFolder();
    mkdirSync(join(cwd, "results"));
    for (const [at, file] of files.entries())
      writeFileSync(join(cwd, `results/${at}.json`), JSON.stringify(file, null, 2));
    return jsonFrom(python(venv, "leaderboard.py", packagePath(".scenario/leaderboard_queries.json")), { cwd });
  }

  it("sum uneven and empty shards, and show each agent's best run, overall and by level", async () => {
    const { url } = await greenOnGaia(7);
    const boards = await boardsOf([
      by(1, await sharded(url, await rightBelow(4), 3)),
      by(1, await sharded(url, await rightBelow(1), 1)),
      by(2, await sharded(url, await rightBelow(6), 9)),
      by(3, await sharded(url, await rightBelow(7), 2, { level: 1 })),
    ]);
    expect(scoresOn(boards.Overall)).toEqual([
      [idOf(2), 6, 7, 85.71],
      [idOf(1), 4, 7, 57.14],
    ]);
    expect(boards.Overall.map((row) => [Object.keys(row)[0], row.Submissions])).toEqual([
      ["id", 1],
      ["id", 2],
    ]);
    expect(scoresOn(boards["Level 1"]).sort()).toEqual([
      [idOf(1), 2, 3, 66.67],
      [idOf(2), 2, 3, 66.67],
      [idOf(3), 3, 3, 100],
    ]);
    expect(boards["Level 1"][0].id).toBe(idOf(3));
    for (const level of ["Level 2", "Level 3"]) {
      expect(scoresOn(boards[level])).toEqual([
        [idOf(2), 2, 2, 100],
        [idOf(1), 1, 2, 50],
      ]);
    }
  });

  it("rank nothing but a complete, official run on GAIA", async () => {
    const [{ url }, agent] = [await greenOnGaia(6), await rightBelow(6)];
    const whole = await sharded(url, agent, 2);
    const [first, second] = whole.results;
    const altered = (fields) => ({ ...whole, results: [first, { ...second, ...fields }] });
    const unranked = [
      await sharded(url, agent, 1, { level: 1, task_ids: [0] }),
      // All of level 1, but only a part of the run that was asked for.
      await sharded(url, agent, 1, { task_ids: [0, 3] }),
      await sharded(url, agent, 2, { num_instances: 5 }),
      await sharded(url, agent, 1, { scorer: "tolerant" }),
      await sharded(url, agent, 1, { task_ids: [0, 1, 2], repeat: 2 }),
      await sharded((await green(dataset(6))).url, agent, 1),
      { ...whole, results: [first] },
      { ...whole, results: [first, first] },
      { ...whole, results: [first, second, second] },
      { ...whole, status: "partial" },
      { status: "failed", results: [] },
      { status: "completed", results: [{ winner: "another green's row" }] },
      altered({ task_results: first.task_results }),
      altered({ task_results: second.task_results.map((row) => ({ ...row, is_correct: null })) }),
      altered({ rerun: { only: "failed", confirm: false } }),
      altered({ complete: false }),
      altered({ dataset: "practice" }),
      altered({ split: "test" }),
      altered({ dataset_revision: "b".repeat(40) }),
      altered({ format_version: 2 }),
    ];
    const boards = await boardsOf([by(1, whole), ...unranked.map((run, at) => by(at + 2, run))]);
    expect(Object.values(boards).map((board) => board.map(({ id }) => id))).toEqual(Array(4).fill([idOf(1)]));
  });

  it("pool an audit's counts over shards, and leave them empty for a run without one", async () => {
    const run = await sharded((await greenOnGaia(3)).url, await rightBelow(3), 2);
    const results = run.results.map((shard, at) => ({
      ...shard,
      audit: { probes: 4 + at, right: at, suspect: false },
    }));
    const { Overall } = await boardsOf([by(1, { ...run, results }), by(2, run)]);
    const counts = Overall.map((row) => [row.id, row["Audit probes"], row["Right with a decoy"]]);
    expect(counts.sort()).toEqual([
      [idOf(1), 9, 1],
      [idOf(2), null, null],
    ]);
  });

  it("read the Compose runner's file, which has no status, when it is the only one", async () => {
    const { results } = await sharded((await greenOnGaia(3)).url, await rightBelow(2), 1);
    const boards = await boardsOf([{ participants: { executor: idOf(1) }, results }]);
    expect(scoresOn(boards.Overall)).toEqual([[idOf(1), 2, 3, 66.67]]);
  });

  it("give empty boards while no run has completed", async () => {
    expect(Object.values(await boardsOf([by(1, { status: "failed", results: [] })]))).toEqual([[], [], [], []]);
  });
});
