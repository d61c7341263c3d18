import { clamp, sum } from "es-toolkit";

const Z_95 = 1.959963984540054;

export function mean(values: readonly number[]): number {
  return values.length === 0 ? 0 : sum(values) / values.length;
}

export function round(value: number, digits = 2): number {
  return Number(value.toFixed(digits));
}

/** Only the noise of binary fractions is rounded away, since what shows a percentage rounds it. */
export function toPercent(share: number): number {
  return round(100 * share, 10);
}

/** In US dollars. Null when no part is known. */
export function totalCost(parts: (number | null | undefined)[]): number | null {
  const known = parts.filter((cost) => typeof cost === "number");
  return known.length > 0 ? round(sum(known), 8) : null;
}

const PERCENT_FIELD = /^(accuracy|accuracy_ci95|pass_rate|pass_at_k|pass_all_k|majority_vote|effect|ci95)$/;

/** For JSON, whose percentages have two decimals. Text is made from the unrounded ones, or 34.247 would show as 34.3. */
export function roundPercentages<T>(result: T): T {
  const rounded = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(rounded) : typeof value === "number" ? round(value) : value;
  return JSON.parse(JSON.stringify(result, (key, value) => (PERCENT_FIELD.test(key) ? rounded(value) : value)));
}

/**
 * Wilson's 95% interval for the mean of the tasks' means. Repeats of a task are not independent, so it gets the
 * effective sample size: the number of tasks when each task's repeats agree, and never more than the attempts.
 */
export function percentInterval(taskMeans: readonly number[], repeat: number): [number, number] {
  const [tasks, share] = [taskMeans.length, mean(taskMeans)];
  const spread = share * (1 - share);
  const gain = spread === 0 || tasks < 2 ? 1 : spread / standardDeviation(taskMeans) ** 2;
  const size = tasks * clamp(gain, 1, repeat);
  const weight = Z_95 ** 2 / size;
  const centre = (share + weight / 2) / (1 + weight);
  const half = (Z_95 * Math.sqrt((spread + weight / 4) / size)) / (1 + weight);
  return [toPercent(Math.max(0, centre - half)), toPercent(Math.min(1, centre + half))];
}

/**
 * The exact two-sided p of the sign-flip test: the chance of a total this far from zero if each task's difference
 * were as likely to go either way. Differences must be whole numbers. When all are -1, 0 or 1, it is McNemar's test.
 */
export function signFlipP(differences: readonly number[]): number {
  const sizes = differences.filter((difference) => difference !== 0).map(Math.abs);
  const total = sum(sizes);
  const smallerSide = (total - Math.abs(sum(differences))) / 2;
  // chances[s] is the chance that the differences that fall to one side add up to s.
  const chances = new Float64Array(smallerSide + 1);
  chances[0] = 1;
  for (const size of sizes) {
    for (let s = smallerSide; s >= 0; s--) {
      chances[s] = ((chances[s] ?? 0) + (s >= size ? (chances[s - size] ?? 0) : 0)) / 2;
    }
  }
  return Math.min(1, 2 * sum([...chances]));
}

/** Of a sample, so with n - 1. */
export function standardDeviation(values: readonly number[]): number {
  const centre = mean(values);
  return Math.sqrt(sum(values.map((value) => (value - centre) ** 2)) / Math.max(values.length - 1, 1));
}

/** The t for which Student's distribution holds this `share` between -t and t. */
export function studentQuantile(share: number, degrees: number): number {
  let [low, high] = [0, Math.PI / 2];
  for (let step = 0; step < 50; step++) {
    const middle = (low + high) / 2;
    [low, high] = studentShare(middle, degrees) < share ? [middle, high] : [low, middle];
  }
  return Math.sqrt(degrees) * Math.tan(low);
}

/** The finite series for whole degrees of freedom, where `angle` is atan(t / sqrt(degrees)). */
function studentShare(angle: number, degrees: number): number {
  const [sine, cosine, isOdd] = [Math.sin(angle), Math.cos(angle), degrees % 2 === 1];
  let series = 0;
  for (let power = Number(isOdd), term = cosine ** power; power <= degrees - 2; power += 2) {
    series += term;
    term *= (cosine ** 2 * (power + 1)) / (power + 2);
  }
  return isOdd ? (angle + sine * series) / (Math.PI / 2) : sine * series;
}
