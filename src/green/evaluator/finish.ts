import { join } from "node:path";
import type { EvalResult } from "../../core/contract/result.js";
import type { TraceEvent } from "../../core/contract/trace.js";
import { usageSchema } from "../../core/contract/usage.js";
import { summarize } from "../analysis/summary.js";
import { writeJson, writeWhole } from "../store/files.js";
import { createRun, type RunWriter } from "../store/folder.js";
import { type AttemptRow, attemptKey, type StoredRun, tasksById } from "../store/records.js";
import { readWholeTrace } from "../store/traces.js";

interface ReportWriter {
  /** Does an ended attempt's share of the work. */
  add(row: AttemptRow, trace: TraceEvent[] | undefined): void;
  write(run: StoredRun): void;
}

const ROW_FIELDS: (keyof AttemptRow)[] = [
  "task_id",
  "repeat_index",
  "level",
  "is_correct",
  "status",
  "predicted_answer",
  "ended_by",
  "error",
  "elapsed_time",
];

/** `start` is the run as it was before the attempts that are added. */
export async function openReport(start: StoredRun): Promise<ReportWriter> {
  // biome-ignore lint/style/noRestrictedImports: every run ends with a report, whoever started it.
  const { writeReport, reportDraft } = await import("../../viewer/index.js");
  const draft = reportDraft();
  const tasks = tasksById(start);
  // A retry's trace has another path.
  const retried = new Set(start.rows.map(attemptKey));
  return {
    add(row, trace): void {
      const task = tasks.get(row.task_id);
      if (task && !retried.has(attemptKey(row))) draft(start, task, row, trace);
    },
    write: (run) => writeReport(join(run.dir, "report.html"), [run], { draft }),
  };
}

/** Writes summary.json, matrix.csv and report.html, and unlocks the folder even when that fails. */
export async function finishRun(writer: RunWriter, report?: ReportWriter): Promise<EvalResult> {
  await using locked = writer;
  const run = locked.current();
  const result = summarize(run);
  writeJson(join(run.dir, "summary.json"), result);
  writeWhole(join(run.dir, "matrix.csv"), matrixCsv(run));
  (report ?? (await openReport(run))).write(run);
  return result;
}

export async function saveRunAs(run: StoredRun, dir: string): Promise<{ run: StoredRun; result: EvalResult }> {
  await using writer = await createRun(dir, run.environment, run.tasks);
  for (const attempt of run.unscored) writer.recordUnscored(attempt);
  for (const row of run.probes) writer.recordProbe(row);
  for (const row of run.superseded) writer.record(row);
  for (const row of run.rows) writer.record(row, readWholeTrace(run, row));
  return { run: writer.current(), result: await finishRun(writer) };
}

/** One line per attempt, led by the byte order mark that Excel needs to read UTF-8. */
function matrixCsv({ rows }: StoredRun): string {
  const fields = [...ROW_FIELDS, ...usageSchema.keyof().options];
  const records: Record<string, unknown>[] = rows.map((row) => ({ ...row, ...row.usage }));
  const table = [fields, ...records.map((record) => fields.map((field) => record[field]))];
  return `\ufeff${table.map((cells) => `${cells.map(csvCell).join(",")}\r\n`).join("")}`;
}

/** A spreadsheet runs text that starts like a formula, so such text gets an apostrophe. A negative number does not. */
function csvCell(value: unknown): string {
  if (typeof value !== "string") return String(value ?? "");
  const formula = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/.test(value) && !/^-\d+(\.\d+)?$/.test(value);
  const text = formula ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
