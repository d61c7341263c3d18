import { official } from "../../core/answers/scorers.js";
import type { EvalResult } from "../../core/contract/result.js";
import { type Obstacle, type StoredRun, tasksById } from "../store/records.js";
import { changedTaskIds, narrowed } from "./pairing.js";
import { summarize } from "./summary.js";
import { plural, sideLetter, someOf, warningsOf } from "./wording.js";

/** What could mislead a reader of a comparison on the tasks `ids`. No sentence holds gated text. */
export function caveatsOf(runs: readonly StoredRun[], ids: readonly string[]): string[] {
  const paired = runs.map((run) => narrowed(run, new Set(ids)));
  const ofRuns = runs.map((run, at) => ownCaveats(run, paired[at] ?? run));
  const own = [...new Set(ofRuns.flat())].map((caveat) => {
    const sides = ofRuns.flatMap((caveats, at) => (caveats.includes(caveat) ? sideLetter(at) : []));
    return `${sides.join(", ")}: ${caveat}`;
  });
  return [...own, ...jointCaveats(runs, paired.map(summarize), ids)];
}

/** Counts are of the `paired` part of the run, as the figures are. */
function ownCaveats(run: StoredRun, paired: StoredRun): string[] {
  const result = summarize(paired);
  const { product, agent } = run.environment;
  return [
    ...warningsOf({ ...summarize(run), replay_misses: result.replay_misses }),
    run.source && officialVerdicts(paired),
    result.errors > 0 && `${plural(result.errors, "attempt")} ended in an error or a time-out, counted as wrong.`,
    result.retried_errors > 0 && `${plural(result.retried_errors, "attempt")} ran again after an error.`,
    result.trouble_repeats > 0 &&
      `${plural(result.trouble_repeats, "attempt")} went unscored and ran again, after trouble.`,
    result.tasks_with_leaks && `The leak guard withheld pages on ${plural(result.tasks_with_leaks, "task")}.`,
    agent.kind === "remote" && !agent.profile && "The agent does not report its model, prompt or tools.",
    product.dirty && "The harness had uncommitted changes.",
  ].filter((caveat) => typeof caveat === "string");
}

function officialVerdicts(run: StoredRun): string | false {
  const tasks = tasksById(run);
  const changed = run.rows.filter(
    (row) =>
      row.status === "answered" &&
      row.is_correct !== null &&
      official(row.predicted_answer ?? "", tasks.get(row.task_id)?.gold ?? "") !== row.is_correct,
  );
  if (changed.length === 0 || run.environment.settings.scorer !== run.source) return false;
  return `The official scorer would change ${plural(changed.length, "verdict")}. Add --scorer official to use it.`;
}

function jointCaveats(runs: readonly StoredRun[], results: EvalResult[], ids: readonly string[]): string[] {
  const unequal = (obstacle: Obstacle, what: string): string | false => {
    const counts = results.map((result) => result[`failed_with_${obstacle}`]);
    const each = counts.map((count, at) => `${count} in ${sideLetter(at)}`).join(", ");
    const caveat = `The runs differ in the failed tasks on which ${what} (${each}), which may explain a gap.`;
    return new Set(counts).size > 1 && caveat;
  };
  const varies = (value: (run: StoredRun) => unknown, among = runs): boolean => new Set(among.map(value)).size > 1;
  const measured = runs.filter((run) => run.environment.agent.kind !== "predictions");
  const all = new Set(runs.flatMap((run) => run.tasks.map((task) => task.task_id)));
  const changed = changedTaskIds(runs);
  const unfinished = all.size - ids.length - changed.length;
  return [
    unequal("search_blocked", "search was blocked"),
    unequal("browser_timeout", "the browser timed out"),
    varies(({ environment: { settings } }) => `${settings.scorer} ${settings.judge_model}`) &&
      "The runs were scored by different scorers. Add --scorer official to score them alike.",
    unfinished > 0 && `Left out, as not finished and scored in every run: ${plural(unfinished, "task")}.`,
    changed.length > 0 &&
      `Left out, as the question, gold answer or attachment is not the same in every run: ${someOf(changed, 10)}.`,
    varies(({ environment: { settings } }) => `${settings.timeout} ${settings.max_steps}`, measured) &&
      "The runs had different time or step limits.",
    varies(({ environment }) => `${environment.settings.concurrency} ${environment.machine.cpu}`, measured) &&
      "The runs differ in concurrency or hardware, so their times do not compare like for like.",
  ].filter((caveat) => typeof caveat === "string");
}
