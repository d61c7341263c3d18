import { createHash } from "node:crypto";
import { sum } from "es-toolkit";
import { describe, expect, it } from "vitest";
import { forecastSum } from "../../../src/green/analysis/estimate.js";
import { roundPercentages, studentQuantile } from "../../../src/green/analysis/statistics.js";
import { contrastsOf, summarizeSweep } from "../../../src/green/analysis/sweep/result.js";
import { row, runOf } from "../store/fixtures.js";

/** Uniform between 0 and 1, and the same on every run. */
function seededRandom(seed) {
  let state = createHash("sha256").update(seed).digest().readUInt32BE() % 2147483646 || 1;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}
const times = (length, make) => Array.from({ length }, make);

describe("against SciPy 1.17", () => {
  it.each([
    [0.95, 1, 12.70620474],
    [0.95, 2, 4.30265273],
    [0.95, 5, 2.57058184],
    [0.975, 12, 2.56003296],
    [0.95, 164, 1.97453458],
    [0.99, 465, 2.5864435],
  ])("Student's quantile for %s and %s degrees is that of t.ppf", (share, degrees, expected) => {
    expect(studentQuantile(share, degrees)).toBeCloseTo(expected, 7);
  });

  it("an effect has the interval of ttest_rel and the p of permutation_test, both widened for a third value", () => {
    const a = [0, 1, 2, 0, 4, 1, 0, 3, 2, 1, 0, 0, 2, 1];
    const b = [2, 3, 2, 1, 4, 4, 1, 2, 4, 3, 0, 2, 3, 4];
    expect(roundPercentages(contrastsOf([a, b], 4))).toEqual([
      { effect: 32.14, ci95: [14.76, 49.53], p_value: 0.0048828125, significant: true },
    ]);
    expect(roundPercentages(contrastsOf([a, b, a], 4))[0]).toMatchObject({
      ci95: [11.76, 52.52],
      p_value: 0.009765625,
    });
  });
});

it("claims nothing from three tasks, even when all of them changed or none did", () => {
  const [changed, same] = contrastsOf(
    [
      [0, 0, 0],
      [1, 1, 1],
      [0, 0, 0],
    ],
    1,
  );
  expect([changed.significant, changed.ci95[0] <= 0]).toEqual([false, true]);
  expect(same.ci95[1]).toBeGreaterThan(50);
});

describe("by simulation", () => {
  /** The share of sweeps that claim an effect. Tasks differ widely in difficulty, as real ones do. */
  function claims({ tasks, levels, attempts, gain = 0 }) {
    const random = seededRandom(`${tasks} ${levels} ${attempts}`);
    const sweeps = times(2000, () => {
      const chances = times(tasks, () => random() ** 2);
      const rights = times(levels, (_, level) =>
        chances.map((chance) => sum(times(attempts, () => Number(random() < chance + (level === 1 ? gain : 0))))),
      );
      return Number(contrastsOf(rights, attempts).some(({ ci95: [low, high] }) => low > 0 || high < 0));
    });
    return sum(sweeps) / sweeps.length;
  }

  it.each([
    { tasks: 8, levels: 2, attempts: 2 },
    { tasks: 53, levels: 2, attempts: 1 },
    { tasks: 53, levels: 4, attempts: 3 },
    { tasks: 165, levels: 2, attempts: 2 },
  ])("at most one sweep in twenty claims an effect where there is none: %j", (shape) => {
    expect(claims(shape)).toBeLessThanOrEqual(0.05);
  });

  it("most sweeps find a true effect of 15 points on 165 tasks", () => {
    expect(claims({ tasks: 165, levels: 2, attempts: 2, gain: 0.15 })).toBeGreaterThan(0.9);
  });

  it("an estimate from six tasks mostly holds the total, even when costs are very uneven", () => {
    const random = seededRandom("estimate");
    const logNormal = () => Math.exp(Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random()));
    const held = times(1000, () => {
      const { low, high } = forecastSum(times(6, logNormal), 159);
      const total = sum(times(159, logNormal));
      return Number(low <= total && total <= high);
    });
    expect(sum(held)).toBeGreaterThan(850);
  });
});

it("gives no star for a saving that the table does not show", () => {
  const runs = [0.050004, 0.05, 0.06].map((cost) => runOf([row("a", true, { usage: { cost } })]));
  const cells = runs.map((_, at) => ({ folder: `c${at}`, levels: [at] }));
  const result = summarizeSweep({ factors: [{ flag: "seed", values: ["1", "2", "3"] }], cells, runs });
  expect(result.cells.map((cell) => cell.best_tradeoff)).toEqual([true, true, false]);
});
