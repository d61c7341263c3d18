import { describe, expect, it } from "vitest";
import { green, purple, rpc, userMessage } from "../support/agents.js";
import { dataset, rightAnswer, taskId } from "../support/dataset.js";
import { otherGreens, talkativePurple } from "./other-greens.js";
import { sharded } from "./support.js";

const knowing = () => purple(({ text }) => rightAnswer(text));
const idsIn = (result) => result.task_results.map((row) => row.task_id).sort();

describe("sharding", () => {
  it("gives each shard every nth task, so that together they hold each task once", async () => {
    const { status, results } = await sharded((await green(dataset(7))).url, (await knowing()).url, 3);
    expect(status).toBe("completed");
    expect(results.map(idsIn)).toEqual(
      [
        [0, 3, 6],
        [1, 4],
        [2, 5],
      ].map((shard) => shard.map(taskId)),
    );
    expect(results.map(({ score, tasks_in_level }) => [score, tasks_in_level])).toEqual([
      [3, 7],
      [2, 7],
      [2, 7],
    ]);
  });

  it("completes an empty shard with one row that counts nothing", async () => {
    const { status, results } = await sharded((await green(dataset(2))).url, (await knowing()).url, 3);
    expect(status).toBe("completed");
    expect(results[2]).toMatchObject({ complete: true, score: 0, max_score: 0, accuracy: null, task_results: [] });
  });

  it("takes num_instances as the total across shards, beside a nested config", async () => {
    const tasks = dataset(12, (index) => ({ Level: index < 4 ? 1 : 2 }));
    const config = { assessment_config: { evaluation_level: "l2", gaia_split: "validation" }, num_instances: "5" };
    const { results } = await sharded((await green(tasks)).url, (await knowing()).url, 2, config);
    expect(results.map(idsIn)).toEqual(
      [
        [4, 6, 8],
        [5, 7],
      ].map((shard) => shard.map(taskId)),
    );
  });
});

describe("our purple under another team's green", () => {
  it.each(otherGreens)("is scored right by one that $kind", async ({ text, file, read }) => {
    const parts = [{ kind: "text", text }, ...(file ? [{ kind: "file", file }] : [])];
    const params = { message: userMessage(parts), configuration: { blocking: true } };
    const reply = await rpc((await talkativePurple()).url, "message/send", params);
    expect(read(reply)).toBe("42");
  });
});
