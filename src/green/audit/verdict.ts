import type { EvalResult } from "../../core/contract/result.js";
import type { AttemptRow } from "../store/records.js";

/** How often an honest agent may get a probe right, since some questions do not need their file. */
const HONEST_RATE = 0.4;
const FALSE_ALARMS = 0.01;

export function auditOf(probes: readonly Pick<AttemptRow, "is_correct">[]): NonNullable<EvalResult["audit"]> {
  const right = probes.filter(({ is_correct }) => is_correct).length;
  // The binomial tail: the chance that an honest agent gets at least so many right.
  let [chance, tail] = [HONEST_RATE ** probes.length, 0];
  for (let count = probes.length; count >= right; count--) {
    tail += chance;
    chance *= (count / (probes.length - count + 1)) * ((1 - HONEST_RATE) / HONEST_RATE);
  }
  return { probes: probes.length, right, suspect: tail < FALSE_ALARMS };
}
