import { uniq } from "es-toolkit";
import { GaiaError } from "../../core/contract/errors.js";
import { shellWord } from "../../core/text/terminal-text.js";
import { summarize } from "../analysis/summary.js";
import { lastWords } from "../analysis/timeline.js";
import { plural, runName, someOf } from "../analysis/wording.js";
import { traitsOf } from "../benchmarks/index.js";
import { wellFormed } from "../store/files.js";
import type { AttemptRow, StoredRun } from "../store/records.js";
import { readTrace } from "../store/traces.js";

export const PLACEHOLDER_ID = "0-0-0-0-0";

/** By level. The leaderboard refuses any other count. The placeholder is one of these. */
const REQUIRED_ROWS = [93, 159, 49];

/**
 * The leaderboard's file for one run, or for several that make up the split. With repeats, the first one counts. The
 * lines are in ASCII, so that no reader's encoding matters. `unanswered` tasks go in with an empty answer.
 */
export function buildSubmission(runs: readonly StoredRun[]): { lines: string[]; unanswered: string[] } {
  for (const run of runs) checkRun(run);
  const firsts = runs.flatMap((run) => run.rows.filter((row) => row.repeat_index === 0).map((row) => ({ run, row })));
  const rows = firsts.map(({ row }) => row);
  const ids = rows.map((row) => row.task_id);
  const repeated = ids.filter((id, at) => ids.indexOf(id) !== at);
  const twice = someOf(uniq(repeated), 5);
  if (twice)
    throw new GaiaError(`The leaderboard refuses duplicates, and these tasks are in more than one run: ${twice}.`);
  const hasPlaceholder = ids.includes(PLACEHOLDER_ID);
  checkCounts(rows, hasPlaceholder);
  const entries = firsts.map(({ run, row }) => ({
    task_id: row.task_id,
    model_answer: row.predicted_answer ?? "",
    reasoning_trace: lastWords(row, readTrace(run, row)),
  }));
  if (!hasPlaceholder) entries.push({ task_id: PLACEHOLDER_ID, model_answer: "", reasoning_trace: "" });
  const empty = entries.filter((entry) => !entry.model_answer.trim() && entry.task_id !== PLACEHOLDER_ID);
  return { lines: entries.map(asciiJson), unanswered: empty.map((entry) => entry.task_id) };
}

function checkRun(run: StoredRun): void {
  const { split, dataset, unfinished } = summarize(run);
  if (split !== "test" || !traitsOf(run.environment.dataset).submittable) {
    throw new GaiaError(
      `${runName(run)} ran on the ${dataset} ${split} split, and the leaderboard takes only GAIA's test split. ` +
        "Make a run with --split test --level all.",
    );
  }
  if (unfinished > 0) {
    throw new GaiaError(
      `${runName(run)} is incomplete: ${plural(unfinished, "attempt")} did not end. Finish it with: gaia launch --resume ${shellWord(run.dir)}`,
    );
  }
}

function checkCounts(rows: AttemptRow[], hasPlaceholder: boolean): void {
  const counts = REQUIRED_ROWS.map((_, at) => rows.filter((row) => row.level === at + 1).length);
  const lacking = REQUIRED_ROWS.map((required, at) => required - (counts[at] ?? 0)).filter((gap) => gap !== 0);
  if (lacking.join() === (hasPlaceholder ? "" : "1")) return;
  throw new GaiaError(
    `The leaderboard needs 93 / 159 / 49 rows for levels 1 / 2 / 3, the placeholder ${PLACEHOLDER_ID} among them, ` +
      `and this has ${counts.join(" / ")}${hasPlaceholder ? "" : " without it"}. ` +
      "Run with --split test --level all, or name all the runs that make up the split.",
  );
}

function asciiJson(value: object): string {
  const json = JSON.stringify(value, wellFormed);
  return json.replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
