import { existsSync } from "node:fs";
import type { Prices } from "../../core/contract/prices.js";
import { addUsage, type Usage, usageOf } from "../../core/contract/usage.js";
import type { RunWriter } from "../store/folder.js";
import { attemptKey } from "../store/records.js";
import { readAllTraces, tracePath } from "../store/traces.js";
import { priced } from "./attempt.js";

/** An attempt that was killed has no row, but its trace holds what it used. That is added to the unscored attempts. */
export function recordKilledAttempts(writer: RunWriter, prices: Prices | undefined): void {
  const {
    dir,
    tasks,
    rows,
    superseded,
    unscored = [],
    probes = [],
    unscoredProbes = [],
    environment,
  } = writer.current();
  const written = [...rows, ...superseded];
  for (const { task_id } of tasks) {
    for (
      let repeat_index = 0;
      repeat_index < environment.settings.repeat + Number(Boolean(environment.probed));
      repeat_index++
    ) {
      const id = { task_id, repeat_index };
      const isOwn = (attempt: typeof id): boolean => attemptKey(attempt) === attemptKey(id);
      if (!existsSync(tracePath(dir, id, written.filter(isOwn).length))) continue;
      const events = readAllTraces(dir, id);
      const counted = addUsage(
        [...written, ...unscored, ...probes, ...unscoredProbes].filter(isOwn).map(({ usage }) => usage),
      );
      const usage = lessOf(priced(usageOf(events), prices), counted);
      if (!usage?.steps && !usage?.prompt_tokens && !usage?.cost) continue;
      const started_at = new Date(events.at(-1)?.at ?? Date.now()).toISOString();
      writer.recordUnscored({
        ...id,
        cause: "interrupted",
        error: "Its process was killed.",
        usage,
        started_at,
        elapsed_time: 0,
      });
    }
  }
}

function lessOf(whole: Usage | null, part: Usage): Usage | undefined {
  const rest = Object.entries(whole ?? {}).map(([field, value]) => {
    const left = value === null ? null : value - (part[field as keyof Usage] ?? 0);
    // Sums of dollars differ by their order.
    return [field, left !== null && left < 1e-9 ? 0 : left];
  });
  return whole ? Object.fromEntries(rest) : undefined;
}
