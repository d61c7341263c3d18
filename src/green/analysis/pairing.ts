import type { AttemptRow, StoredRun } from "../store/records.js";
import { signFlipP } from "./statistics.js";
import { countRight, scoredTasks } from "./summary.js";
import { plural } from "./wording.js";

export const outcomes = ["both", "only_a", "only_b", "neither"] as const;
export type Outcome = (typeof outcomes)[number];

/**
 * Two runs, task by task. With repeats, `only_a` and `only_b` are the tasks on which that run has the higher mean,
 * `both` those with the same mean above zero, and `neither` those that no attempt got right.
 */
export interface Pairing extends Record<Outcome, number> {
  task_ids: Record<Outcome, string[]>;
  test: "mcnemar" | "sign-flip";
  /** Exact and two-sided. */
  p_value: number;
  /** The run with the higher accuracy on these tasks. */
  leader: "a" | "b" | null;
}

export const SIGNIFICANCE = 0.05;

export const testNames = { mcnemar: "exact McNemar test", "sign-flip": "exact sign-flip test on task means" };

/** The tasks that can be paired: scored, with every repeat finished. */
export function pairableTasks(run: StoredRun): Map<string, AttemptRow[]> {
  return new Map([...scoredTasks(run)].filter(([, rows]) => rows.length === run.environment.settings.repeat));
}

export function sharedTaskIds(runs: readonly StoredRun[]): string[] {
  const [first, ...rest] = runs.map(pairableTasks);
  return [...(first?.keys() ?? [])].filter((id) => rest.every((tasks) => tasks.has(id)));
}

/** For a rerun, with the old run as `a`: `only_b` are the fixed tasks and `only_a` the broken ones. */
export function pairRuns(a: StoredRun, b: StoredRun, ids: readonly string[] = sharedTaskIds([a, b])): Pairing {
  const [repeatA, repeatB] = [a.environment.settings.repeat, b.environment.settings.repeat];
  const [tasksA, tasksB] = [pairableTasks(a), pairableTasks(b)];
  const common = greatestDivisor(repeatA, repeatB);
  const task_ids: Pairing["task_ids"] = { both: [], only_a: [], only_b: [], neither: [] };
  let lead = 0;
  const differences = ids.map((id) => {
    const [rightA, rightB] = [countRight(tasksA.get(id)), countRight(tasksB.get(id))];
    // The difference of the means, over their common denominator, so that it is a whole number.
    const difference = (rightA * repeatB - rightB * repeatA) / common;
    task_ids[outcomeOf(difference, rightA)].push(id);
    lead += difference;
    return difference;
  });
  return {
    both: task_ids.both.length,
    only_a: task_ids.only_a.length,
    only_b: task_ids.only_b.length,
    neither: task_ids.neither.length,
    task_ids,
    test: repeatA === 1 && repeatB === 1 ? "mcnemar" : "sign-flip",
    p_value: signFlipP(differences),
    leader: lead === 0 ? null : lead > 0 ? "a" : "b",
  };
}

function outcomeOf(difference: number, rightA: number): Outcome {
  if (difference === 0) return rightA > 0 ? "both" : "neither";
  return difference > 0 ? "only_a" : "only_b";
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

/** One plain sentence on what the p means. */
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
export function regressionCheck({ p_value, leader, both, only_a, only_b }: Pairing): {
  isWorse: boolean;
  text: string;
} {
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
