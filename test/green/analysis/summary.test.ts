import { sum } from "es-toolkit";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { evalResultSchema } from "../../../src/core/contract/result.js";
import { addUsage } from "../../../src/core/contract/usage.js";
import { mean, percentInterval, signFlipP } from "../../../src/green/analysis/statistics.js";
import { summarize } from "../../../src/green/analysis/summary.js";
import { environment, failure, pairedRows, row, runOf, START, task } from "../store/fixtures.js";

const summary = (rows, options) => evalResultSchema.strict().parse(summarize(runOf(rows, options)));
const repeats = (id, answers) =>
  answers.map((answer, repeat_index) => row(id, /^oslo/i.test(answer), { predicted_answer: answer, repeat_index }));

describe("a result", () => {
  it("counts failed attempts in the denominator and gives Wilson's interval", () => {
    expect(summary([row("a", true), row("b", true, { level: 2 }), failure("c", "timeout")])).toMatchObject({
      score: 2,
      max_score: 3,
      accuracy: 66.67,
      pass_rate: 66.67,
      accuracy_ci95: [20.77, 93.85],
      errors: 1,
      timeouts: 1,
      pass_at_k: null,
      by_level: [
        { level: 1, score: 1, max_score: 2 },
        { level: 2, score: 1, max_score: 1 },
      ],
    });
    expect(summary(pairedRows(22, 15, 9, 7)[0]).accuracy_ci95).toEqual([56.46, 80.48]);
  });

  it("holds no question, answer, error or path", () => {
    const model = { ...environment().agent.profile.model, name: "/home/secret/m.gguf" };
    const rerun = { of: "/home/secret/run", only: "wrong", confirm: true };
    const options = { profile: { model }, rerun, settings: { dataset: "/home/secret/tasks" } };
    const text = JSON.stringify(summary([row("a", true), row("b", false), failure("c", "error")], options));
    expect(text).not.toMatch(/Oslo|Bergen|Question|broke|secret/);
    expect(text).toContain('"m.gguf"');
  });

  it("has no accuracy while attempts are unfinished, and counts them in max_score", () => {
    const result = summary([row("a", true)], { tasks: [task("a"), task("b")] });
    expect(result).toMatchObject({ complete: false, unfinished: 1, score: 1, max_score: 2, accuracy: null });
  });

  it("has no accuracy for a rerun of failures, unless it is confirmed", () => {
    const rerun = (confirm) => summary([row("a", true)], { rerun: { of: "old", only: "wrong", confirm } });
    expect(rerun(false)).toMatchObject({ accuracy: null, pass_rate: null, accuracy_ci95: null });
    expect(rerun(true).accuracy).toBe(100);
  });

  it("leaves tasks without gold unscored", () => {
    const tasks = [task("a", { gold: null }), task("b")];
    expect(summary([row("a", null), row("b", true)], { tasks })).toMatchObject({ score: 1, max_score: 1 });
    expect(summary([row("a", null)], { tasks: [tasks[0]] })).toMatchObject({ score: null, accuracy: null });
  });

  it("is valid for an empty shard", () => {
    expect(summary([])).toMatchObject({ complete: true, score: 0, max_score: 0, accuracy: null, avg_time: 0 });
  });

  it("says that the practice set is not GAIA", () => {
    expect(summary([], { dataset: { name: "practice", revision: null, tasks_in_level: 1 } }).notice).toMatch(
      /not GAIA/,
    );
    expect(summary([]).notice).toBeNull();
  });

  it("counts overlapping attempts once and a pause not at all", () => {
    const at = (id, second) => row(id, true, { started_at: new Date(START + second * 1000).toISOString() });
    expect(summary([at("a", 0), at("b", 5), at("c", 9000)])).toMatchObject({ time_used: 25, avg_time: 10 });
  });

  it("adds up what was spent, on retried attempts too", () => {
    const usage = (fields) => ({ usage: addUsage([fields]) });
    const result = summary([
      failure("a", "error", usage({ cost: 0.1, leaks: 0 })),
      row("a", true, usage({ cost: 0.2, leaks: 3 })),
      row("b", false, { predicted_answer: " " }),
    ]);
    expect(result).toMatchObject({ retried_errors: 1, empty_answers: 1, tasks_with_leaks: 1 });
    expect(result.usage).toMatchObject({ cost: 0.3, prompt_tokens: null });
  });

  it("keeps the mean, pass@k and the majority vote apart", () => {
    const rows = [
      ...repeats("spelled-two-ways", ["Bergen", "oslo.", "Oslo"]),
      ...repeats("outvoted", ["Oslo", "1,000", "1000.0"]),
      ...repeats("empty-abstains", ["", "", "Oslo"]),
      ...repeats("never", ["a", "b", "c"]),
    ];
    const result = summary(rows, { settings: { repeat: 3 } });
    expect(result).toMatchObject({ score: 4, max_score: 12, accuracy: 33.33, pass_at_k: 75, majority_vote: 50 });
  });
});

describe("the interval with repeats", () => {
  it("does not narrow when repeats only repeat themselves", () => {
    expect(percentInterval([1, 1, 0, 1, 0], 10)).toEqual(percentInterval([1, 1, 0, 1, 0], 1));
  });

  it("covers the true accuracy about 95 times in 100 when tasks differ in difficulty", () => {
    let state = 1;
    const random = () => {
      state = (state * 48271) % 2147483647;
      return state / 2147483647;
    };
    const covered = Array.from({ length: 2000 }, () => {
      const chances = Array.from({ length: 30 }, () => (random() < 0.5 ? 0.1 : 0.9));
      const [low, high] = percentInterval(
        chances.map((p) => mean([1, 2, 3, 4].map(() => Number(random() < p)))),
        4,
      );
      return Number(low <= 50 && 50 <= high);
    });
    expect(mean(covered)).toBeGreaterThan(0.935);
    expect(mean(covered)).toBeLessThan(0.975);
  });
});

describe("the paired test", () => {
  it("equals a count of all the ways the signs could fall", () => {
    const property = fc.property(fc.array(fc.integer({ min: -4, max: 4 }), { maxLength: 9 }), (differences) => {
      const totals = differences.reduce((all, each) => all.flatMap((total) => [total + each, total - each]), [0]);
      const extreme = totals.filter((total) => Math.abs(total) >= Math.abs(sum(differences)));
      expect(signFlipP(differences)).toBeCloseTo(extreme.length / totals.length, 12);
    });
    fc.assert(property, { seed: 3, numRuns: 200 });
  });

  it("holds for thousands of tasks", () => {
    expect(signFlipP([...Array(1550).fill(1), ...Array(1450).fill(-1)])).toBeCloseTo(0.0707, 3);
  });
});
