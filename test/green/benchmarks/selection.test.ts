import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { UsageError } from "../../../src/core/contract/errors.js";
import { parseEvalConfig } from "../../../src/core/contract/request.js";
import { selectTasks, tokenFor } from "../../../src/green/benchmarks/selection.js";

const select = (ids, config) =>
  selectTasks(
    ids.map((id) => ({ id })),
    parseEvalConfig(config).config,
  ).map(({ id }) => id);
const numbered = (count) => Array.from({ length: count }, (_, index) => `task-${index}`);
const seeded = { seed: 7, numRuns: 200 };

describe("selecting tasks", () => {
  const ids = ["abc-1", "abd-2", "12345678-9", "0-0-0-0-0"];

  it.each([
    ["2,0", ["12345678-9", "abc-1"]],
    ["0-1, 1", ["abc-1", "abd-2"]],
    ["ABD", ["abd-2"]],
    ["12345678", ["12345678-9"]],
    ["0-0-0-0-0", ["0-0-0-0-0"]],
    [
      [3, "abc"],
      ["0-0-0-0-0", "abc-1"],
    ],
  ])("reads %j", (task_ids, expected) => expect(select(ids, { task_ids })).toEqual(expected));

  it.each([
    ["ab", /ambiguous/],
    ["3-1", /backwards/],
    ["0-9999999", /past the end/],
  ])("refuses %s", (task_ids, message) => {
    expect(() => select(ids, { task_ids })).toThrow(message);
  });

  it("gives each of the first num_instances tasks to exactly one shard", () => {
    const sizes = [fc.integer({ min: 1, max: 60 }), fc.integer({ min: 1, max: 20 }), fc.integer({ min: 1, max: 70 })];
    const property = fc.property(...sizes, (count, num_shards, num_instances) => {
      const shards = Array.from({ length: num_shards }, (_, shard_index) =>
        select(numbered(count), { shard_index, num_shards, num_instances }),
      );
      expect(shards.flat().sort()).toEqual(numbered(Math.min(count, num_instances)).sort());
    });
    fc.assert(property, seeded);
  });

  it("can name any task, whatever its id looks like", () => {
    const id = fc.oneof(fc.string({ minLength: 1 }), fc.nat(20).map(String));
    const property = fc.property(fc.uniqueArray(id, { minLength: 1 }), (all) => {
      expect(select(all, { task_ids: all.map(tokenFor).reverse() })).toEqual(all.toReversed());
    });
    fc.assert(property, seeded);
  });

  it("answers any text with distinct tasks or a usage error", () => {
    const property = fc.property(fc.string({ unit: fc.constantFrom(..."0123-, task:id%") }), (task_ids) => {
      try {
        const chosen = select(numbered(30), { task_ids });
        return chosen.length > 0 && new Set(chosen).size === chosen.length;
      } catch (error) {
        return error instanceof UsageError;
      }
    });
    fc.assert(property, seeded);
  });
});

it("a sample is in proportion to the levels, in the dataset's order, and the same every time", () => {
  const many = Array.from({ length: 165 }, (_, at) => ({ id: `t${at}`, level: at < 53 ? 1 : at < 139 ? 2 : 3 }));
  const sampled = (sample, from = many) => selectTasks(from, parseEvalConfig({ sample }).config);
  const counts = (size) => [1, 2, 3].map((level) => sampled(size).filter((task) => task.level === level).length);
  expect([counts(20), counts(1), counts(500)]).toEqual([
    [7, 10, 3],
    [0, 1, 0],
    [53, 86, 26],
  ]);
  expect(sampled(20, many.toReversed()).toReversed()).toEqual(sampled(20));
  expect(sampled(20).slice(0, 6)).not.toEqual(many.slice(0, 6));
});
