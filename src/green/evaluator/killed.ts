import { existsSync } from "node:fs";
import type { Prices } from "../../core/contract/prices.js";
import { usageOf } from "../../core/contract/usage.js";
import type { RunWriter } from "../store/folder.js";
import { attemptIds, isSameAttempt, paidAttempts, uncountedUsage } from "../store/records.js";
import { readAllTraces, tracePath } from "../store/traces.js";
import { priced } from "./attempt.js";

/** An attempt that was killed has no row, but its trace holds what it used. That is added to the unscored attempts. */
export function recordKilledAttempts(writer: RunWriter, prices: Prices | undefined): void {
  const run = writer.current();
  const { settings, probed } = run.environment;
  const [written, paid] = [[...run.rows, ...run.superseded], paidAttempts(run)];
  for (const id of attemptIds(run.tasks, settings.repeat + (probed ? 1 : 0))) {
    const isOwn = (other: typeof id): boolean => isSameAttempt(other, id);
    if (!existsSync(tracePath(run.dir, id, written.filter(isOwn).length))) continue;
    const events = readAllTraces(run.dir, id);
    const traced = priced(usageOf(events), prices);
    const usage = traced && uncountedUsage(traced, paid.filter(isOwn));
    if (!usage?.steps && !usage?.prompt_tokens && !usage?.cost) continue;
    const times = { started_at: new Date(events.at(-1)?.at ?? Date.now()).toISOString(), elapsed_time: 0 };
    writer.recordUnscored({ ...id, cause: "interrupted", error: "Its process was killed.", usage, ...times });
  }
}
