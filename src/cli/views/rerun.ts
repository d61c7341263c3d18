import type { EvalResult } from "../../core/contract/result.js";
import { oneLine } from "../../core/text/terminal-text.js";
import { pText, testNames } from "../../green/analysis/paired-test.js";
import type { RerunChoice, RerunVerdict } from "../../green/analysis/rerun.js";
import { plural, shortId } from "../../green/analysis/wording.js";
import type { StoredRun } from "../../green/store/records.js";
import { caveatsView, columns, indent, paragraphs, wrapped } from "./layout.js";
import { pathWord, resultView, shownPath } from "./result.js";

/** What is about to run, or why nothing is. */
export function choiceView(old: StoredRun, { failed, ids, causes }: RerunChoice, only: string): string {
  const name = shownPath(old.dir);
  const unfinished = old.tasks.length * old.environment.settings.repeat - old.rows.length;
  const command = `gaia launch --resume ${pathWord(old.dir)}`;
  const resume = unfinished > 0 && `${plural(unfinished, "attempt")} of it never ended. For those: ${command}`;
  const counts = [...causes].map(([cause, tasks]) => `${cause} ${tasks.size}`).join(", ");
  const others = ids.length > failed.length ? `, and the other ${ids.length - failed.length} to confirm` : "";
  const lead =
    ids.length > 0
      ? `Running again ${plural(failed.length, "failed task")} of ${name} (--only ${only})${others}.`
      : `Nothing to run again: no task of ${name} ${counts ? `matches --only ${only}. It has: ${counts}` : "failed"}.`;
  return [lead, resume].filter(Boolean).join("\n");
}

export function rerunView(result: EvalResult, run: StoredRun, verdict: RerunVerdict): string {
  return paragraphs(
    resultView(result, run),
    caveatsView(verdict.caveats),
    `Against ${shownPath(verdict.rerun_of)}:\n${tasksView(verdict, result)}`,
    closingView(verdict, result),
  );
}

export function differencesView({ differences }: RerunVerdict): string {
  if (differences.length === 0) return "No recorded setting differs from the old run.";
  const rows = differences.map(({ name, values }) => [name, ...values.map((value) => value ?? "-")]);
  return `Settings that differ from the old run:\n${indent(columns([["Setting", "Was", "Now"], ...rows]))}`;
}

function tasksView(verdict: RerunVerdict, { rerun }: EvalResult): string {
  const groups: [name: string, ids: string[], always: boolean][] = [
    ["Fixed", verdict.fixed, true],
    ["Broken", verdict.broken, rerun?.confirm === true],
    ["Still failing", verdict.still_failing, true],
    ["Still passing", verdict.still_passing, false],
    ["Not judged", verdict.not_judged, false],
  ];
  const lines = groups
    .filter(([, ids, always]) => always || ids.length > 0)
    .map(([name, ids]) => {
      const head = `  ${name.padEnd(14)}${String(ids.length).padStart(4)}  `;
      return (head + wrapped(ids.map((id) => oneLine(shortId(id), 80)).join(" "), head.length)).trimEnd();
    });
  return lines.join("\n");
}

function closingView(
  { test, p_value, conclusion, fixed, run_folder }: RerunVerdict,
  result: EvalResult,
): string | false {
  if (test && p_value !== null)
    return `Paired test: p ${pText(p_value).replace(/^\d/, "= $&")}, ${testNames[test]}\n${conclusion}`;
  if (!result.complete) return `Once it is resumed and finished: gaia rerun ${pathWord(run_folder)} --verdict`;
  return (
    fixed.length > 0 &&
    "Some failures pass on a second try by chance, and a change can break other tasks. Add --confirm to test it."
  );
}
