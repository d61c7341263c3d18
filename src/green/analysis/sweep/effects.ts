import { SIGNIFICANCE } from "../paired-test.js";
import { mean, signFlipP, standardDeviation, studentQuantile, toPercent } from "../statistics.js";

/** One value of a factor against its first value, over all settings of the other factors. */
export interface Contrast {
  /** Percentage points of accuracy. */
  effect: number;
  /** A factor's intervals hold together with 95% confidence. */
  ci95: [number, number];
  /** Of the exact sign-flip test on tasks, times the factor's number of contrasts. */
  p_value: number;
  significant: boolean;
}

/**
 * `rights[level][task]` counts the right attempts, of `attempts` each. Tasks are the unit, since a task's attempts are
 * not independent. It gives a contrast for each level after the first.
 */
export function contrastsOf([baseline = [], ...others]: readonly (readonly number[])[], attempts: number): Contrast[] {
  return others.map((rights) => {
    const differences = rights.map((right, task) => right - (baseline[task] ?? 0));
    const shares = differences.map((difference) => difference / attempts);
    const p_value = Math.min(1, signFlipP(differences) * others.length);
    const [low, high] = pairedInterval(shares, SIGNIFICANCE / others.length);
    const significant = p_value < SIGNIFICANCE && (low > 0 || high < 0);
    // On few tasks the t interval is too narrow, so it reaches zero wherever the exact test shows no effect.
    const [from, to] = significant ? [low, high] : [Math.min(low, 0), Math.max(high, 0)];
    return { effect: toPercent(mean(shares)), ci95: [toPercent(from), toPercent(to)], p_value, significant };
  });
}

function pairedInterval(differences: readonly number[], alpha: number): [number, number] {
  const [tasks, centre] = [differences.length, mean(differences)];
  if (new Set(differences).size <= 1) {
    // No spread was seen, yet this share of other tasks could differ by anything.
    const unseen = 1 - (alpha / 2) ** (1 / tasks);
    return [centre - unseen * (1 + centre), centre + unseen * (1 - centre)];
  }
  const margin = (studentQuantile(1 - alpha, tasks - 1) * standardDeviation(differences)) / Math.sqrt(tasks);
  return [Math.max(centre - margin, -1), Math.min(centre + margin, 1)];
}
