import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import type { EvalResult } from "../../core/contract/result.js";
import { oneLine, shellWord } from "../../core/text/terminal-text.js";
import { type Diagnosis, diagnoseRun } from "../../green/analysis/diagnosis.js";
import { summarizeUnrounded } from "../../green/analysis/summary.js";
import {
  type Fact,
  incidentFacts,
  intervalText,
  noAccuracyReason,
  percentText,
  plural,
  repeatFacts,
  scopeText,
  secondsText,
  shortId,
  usageFacts,
  verdictOf,
  warningsOf,
} from "../../green/analysis/wording.js";
import { type AttemptRow, attemptKey, isTimed, type StoredRun } from "../../green/store/records.js";
import { columns, factList, paragraphs } from "./layout.js";

/** The totals come after the tasks, so that they are what a long run leaves on the screen. */
export function resultView(result: EvalResult, run: StoredRun, { report = true } = {}): string {
  const title = [run.environment.label, result.model, scopeText(result)].filter(Boolean).join(" | ");
  const path = join(run.dir, "report.html");
  return paragraphs(
    run.rows.length > 0 && taskTable(run),
    `${oneLine(title, 200)}\n${factList(totals(run))}`,
    warningsOf(result).join("\n"),
    report && existsSync(path) && `Report: ${shownPath(path)}`,
  );
}

/** Relative where that is the plainer way to say it. */
export function shownPath(path: string): string {
  const near = relative(process.cwd(), path);
  return near.startsWith("..") ? path : near || ".";
}

/** The same as a word of a command. */
export function pathWord(path: string): string {
  return shellWord(shownPath(path));
}

function totals(run: StoredRun): Fact[] {
  const result = summarizeUnrounded(run);
  const accuracy =
    result.accuracy === null
      ? `none, since ${noAccuracyReason(result)}`
      : `${percentText(result.accuracy)} (95% interval ${intervalText(result.accuracy_ci95)})`;
  const levels = result.by_level.filter((level) => level.score !== null);
  const perLevel = levels.map(({ level, score, max_score }) => `level ${level}: ${score}/${max_score}`).join(", ");
  const repeats = result.repeat > 1 ? ` (${plural(run.tasks.length * result.repeat, "attempt")})` : "";
  const facts: Fact[] = [
    [result.repeat > 1 ? "Mean accuracy" : "Accuracy", accuracy],
    ...repeatFacts(result),
    ["Total tasks", `${run.tasks.length}${repeats}`],
    ["Correct", result.score === null ? "" : `${result.score}${levels.length > 1 ? ` (${perLevel})` : ""}`],
    ["Errors", `${result.errors}${result.timeouts ? ` (${result.timeouts} timed out)` : ""}`],
    ...incidentFacts(result),
    ["Average time", isTimed(run) ? `${secondsText(result.avg_time)} (${secondsText(result.time_used)} in all)` : ""],
    ...usageFacts(result.usage),
  ];
  return facts.filter(([, value]) => value);
}

function taskTable(run: StoredRun): string {
  const diagnoses = new Map(diagnoseRun(run).map((diagnosis) => [attemptKey(diagnosis), diagnosis]));
  const golds = new Map(run.tasks.map((task) => [task.task_id, task.gold]));
  const shown: [string, boolean, (row: AttemptRow) => string][] = [
    ["Task", true, (row) => oneLine(shortId(row.task_id), 40)],
    ["Repeat", run.environment.settings.repeat > 1, (row) => String(row.repeat_index)],
    ["Level", true, (row) => String(row.level)],
    ["Result", true, verdictOf],
    ["Time", isTimed(run), (row) => secondsText(row.elapsed_time)],
    ["Answer", true, (row) => oneLine(row.predicted_answer ?? "", 24)],
    ["Gold", run.tasks.some((task) => task.gold !== null), (row) => oneLine(golds.get(row.task_id) ?? "", 24)],
    ["Cause", diagnoses.size > 0, (row) => causeText(row, diagnoses.get(attemptKey(row)))],
  ];
  const used = shown.filter(([, wanted]) => wanted);
  return columns([used.map(([name]) => name), ...run.rows.map((row) => used.map(([, , cell]) => cell(row)))]);
}

function causeText(row: AttemptRow, diagnosis: Diagnosis | undefined): string {
  if (diagnosis?.cause === "error" && row.error) return `error: ${oneLine(row.error, 200)}`;
  if (diagnosis?.cause === "gold-in-tool-result") return `${diagnosis.cause} (step ${diagnosis.step})`;
  return diagnosis?.cause ?? "";
}
