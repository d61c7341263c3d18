import type { EvalResult } from "../../core/contract/result.js";
import type { AttemptRow } from "../store/records.js";

/** How often an honest agent may get a probe right, since some questions do not need their file. */
const HONEST_RATE = 0.4;
const FALSE_ALARMS = 0.01;

export function auditOf(probes: readonly Pick<AttemptRow, "is_correct">[]): NonNullable<EvalResult["audit"]> {
  const right = probes.filter(({ is_correct }) => is_correct).length;
  return { probes: probes.length, right, suspect: chanceOfAtLeast(right, probes.length) < FALSE_ALARMS };
}

/** The binomial tail. */
function chanceOfAtLeast(right: number, probes: number): number {
  let [chance, tail] = [HONEST_RATE ** probes, 0];
  for (let count = probes; count >= right; count--) {
    tail += chance;
    chance *= (count / (probes - count + 1)) * ((1 - HONEST_RATE) / HONEST_RATE);
  }
  return tail;
}
