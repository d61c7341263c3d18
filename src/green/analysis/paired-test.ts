// The viewer's page tests against the baseline that its reader picks, so this file needs nothing of Node.
import { mapValues, sum } from "es-toolkit";
import { signFlipP } from "./statistics.js";
import { plural, sideLetter } from "./wording.js";

export const outcomes = ["both", "only_a", "only_b", "neither"] as const;
type Outcome = (typeof outcomes)[number];

/**
 * Two runs, task by task. With repeats, `only_a` and `only_b` are the tasks on which that run has the higher mean,
 * `both` those with the same mean above zero, and `neither` those that no attempt got right.
 */
export interface Pairing extends Record<Outcome, number> {
  task_ids: Record<Outcome, string[]>;
  test: "mcnemar" | "sign-flip";
  /** Exact and two-sided. */
  p_value: number;
  leader: "a" | "b" | null;
}

export const SIGNIFICANCE = 0.05;

export const testNames = { mcnemar: "exact McNemar test", "sign-flip": "exact sign-flip test on task means" };

export interface Scores {
  /** Each task's right attempts, of `repeat`. */
  rights: number[];
  repeat: number;
  /** The mean of an attempt, or 0 where it is not known. */
  seconds: number;
}

export interface Pair extends Pairing {
  a: string;
  b: string;
  /** Holm's correction for the number of pairs. */
  p_adjusted: number;
  /** The average time of `a` over that of `b`. */
  time_ratio: number | null;
}

/** Each run against the one whose position `against` gives, unless that is itself. */
export function pairsOf(scores: Scores[], ids: readonly string[], against: (run: number) => number): Pair[] {
  const pairs = scores.flatMap((b, at) => {
    const a = scores[against(at)];
    if (!a || against(at) === at) return [];
    const time_ratio = a.seconds > 0 && b.seconds > 0 ? Number((a.seconds / b.seconds).toPrecision(4)) : null;
    return [{ a: sideLetter(against(at)), b: sideLetter(at), ...pairScores(a, b, ids), time_ratio }];
  });
  const sorted = pairs.map((pair) => pair.p_value).sort((a, b) => a - b);
  const scaled = sorted.map((p, rank) => p * (sorted.length - rank));
  const holm = (p: number): number => Math.min(1, Math.max(...scaled.slice(0, sorted.indexOf(p) + 1)));
  return pairs.map((pair) => ({ ...pair, p_adjusted: holm(pair.p_value) }));
}

export function solePair({ pairs }: { pairs: Pair[] }): Pair | undefined {
  return pairs.length === 1 ? pairs[0] : undefined;
}

export function pairScores(a: Scores, b: Scores, ids: readonly string[]): Pairing {
  const [repeatA, repeatB] = [a.repeat, b.repeat];
  const common = greatestDivisor(repeatA, repeatB);
  const task_ids: Pairing["task_ids"] = { both: [], only_a: [], only_b: [], neither: [] };
  const differences = ids.map((id, at) => {
    const [rightA, rightB] = [a.rights[at] ?? 0, b.rights[at] ?? 0];
    // The difference of the means, over their common denominator, so that it is a whole number.
    const difference = (rightA * repeatB - rightB * repeatA) / common;
    if (difference === 0) task_ids[rightA > 0 ? "both" : "neither"].push(id);
    else task_ids[difference > 0 ? "only_a" : "only_b"].push(id);
    return difference;
  });
  const lead = sum(differences);
  return {
    ...mapValues(task_ids, (some) => some.length),
    task_ids,
    test: repeatA === 1 && repeatB === 1 ? "mcnemar" : "sign-flip",
    p_value: signFlipP(differences),
    leader: lead === 0 ? null : lead > 0 ? "a" : "b",
  };
}

function greatestDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestDivisor(b, a % b);
}

export function outcomeLabels({ test }: Pairing, a = "A", b = "B"): Record<Outcome, string> {
  if (test === "mcnemar") return { both: "Both right", only_a: `Only ${a}`, only_b: `Only ${b}`, neither: "Neither" };
  return { both: "Equal, above zero", only_a: `${a} higher`, only_b: `${b} higher`, neither: "Neither" };
}

export function pText(p: number): string {
  return p < 0.0001 ? "< 0.0001" : p.toFixed(4);
}

/** `p = 0.3075, exact McNemar test`. */
export function testText({ p_value, test }: Pairing): string {
  return `p ${p_value < 0.0001 ? "" : "= "}${pText(p_value)}, ${testNames[test]}`;
}

export function conclusionOf({ p_value, leader, only_a, only_b }: Pairing, a = "A", b = "B"): string {
  if (only_a + only_b === 0) return `${a} and ${b} did equally well on every task, so nothing here tells them apart.`;
  if (leader === null) {
    return `${a} and ${b} differ on ${plural(only_a + only_b, "task")} but tie overall, so neither is shown to be better.`;
  }
  const often = p_value < 0.001 ? "less than 0.1%" : `about ${(100 * p_value).toFixed(p_value < 0.1 ? 1 : 0)}%`;
  const verdict = p_value < SIGNIFICANCE ? "statistically significant" : "not statistically significant";
  return `The lead of ${leader === "a" ? a : b} is ${verdict}: two equally good agents would show a gap at least this large ${often} of the time.`;
}

/** With fewer differing tasks, even a loss on every one is not significant. */
const FEWEST_DECISIVE_TASKS = Math.floor(Math.log2(2 / SIGNIFICANCE)) + 1;

/** Whether B is significantly worse than A, and what to tell whoever gates on that. */
export function regressionCheck(pairing: Pairing): { isWorse: boolean; text: string } {
  const { p_value, leader, both, only_a, only_b } = pairing;
  if (p_value < SIGNIFICANCE) {
    const isWorse = leader === "a";
    return { isWorse, text: `B is significantly ${isWorse ? "worse" : "better"} than A.` };
  }
  const tooSmall = "The runs are too small to tell whether B is worse";
  if (both + only_a + only_b < FEWEST_DECISIVE_TASKS) {
    const reason = `that takes at least ${FEWEST_DECISIVE_TASKS} shared tasks that A gets right`;
    return { isWorse: false, text: `${tooSmall}: ${reason}. Run more tasks.` };
  }
  const behind = `${tooSmall}: it is behind, but by no more than chance explains. Run more tasks, or use --repeat.`;
  return { isWorse: false, text: leader === "a" ? behind : "B is not behind A." };
}
