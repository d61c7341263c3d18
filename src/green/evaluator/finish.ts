import { join } from "node:path";
import type { EvalResult } from "../../core/contract/result.js";
import { summarize } from "../analysis/summary.js";
import { matrixCsv } from "../store/csv.js";
import { writeWhole } from "../store/files.js";
import { createRun, type RunWriter } from "../store/folder.js";
import { withImageData } from "../store/images.js";
import { type AttemptRow, attemptKey, type StoredRun } from "../store/records.js";
import { readTrace } from "../store/traces.js";

export interface ReportWriter {
  /** Does an ended attempt's share of the work. */
  add(row: AttemptRow): void;
  write(run: StoredRun): void;
}

/** `start` is the run as it was before the attempts that are added. */
export async function openReport(start: StoredRun): Promise<ReportWriter> {
  // biome-ignore lint/style/noRestrictedImports: every run ends with a report, whoever started it.
  const { writeReport, reportDraft } = await import("../../viewer/index.js");
  const draft = reportDraft();
  const tasks = new Map(start.tasks.map((task) => [task.task_id, task]));
  // A retry's trace has another path.
  const retried = new Set(start.rows.map(attemptKey));
  return {
    add(row): void {
      const task = tasks.get(row.task_id);
      if (task && !retried.has(attemptKey(row))) draft.digest(start, task, row);
    },
    write: (run) => writeReport(join(run.dir, "report.html"), [run], { draft }),
  };
}

/** Writes summary.json, matrix.csv and report.html, and unlocks the folder even when that fails. */
export async function finishRun(writer: RunWriter, report?: ReportWriter): Promise<EvalResult> {
  try {
    const run = writer.current();
    const result = summarize(run);
    writeWhole(join(run.dir, "summary.json"), `${JSON.stringify(result, null, 2)}\n`);
    writeWhole(join(run.dir, "matrix.csv"), matrixCsv(run));
    (report ?? (await openReport(run))).write(run);
    return result;
  } finally {
    await writer.release();
  }
}

/** Stores a run, with the traces of its rows, as a new folder. */
export async function saveRunAs(run: StoredRun, dir: string): Promise<{ run: StoredRun; result: EvalResult }> {
  const writer = await createRun(dir, run.environment, run.tasks);
  try {
    for (const attempt of [...(run.unscored ?? []), ...(run.unscoredProbes ?? [])]) writer.recordUnscored(attempt);
    for (const row of run.probes ?? []) writer.recordProbe(row);
    for (const row of run.superseded) writer.record(row, []);
    for (const row of run.rows) writer.record(row, withImageData(run.dir, readTrace(run, row)));
    return { run: writer.current(), result: await finishRun(writer) };
  } finally {
    await writer.release();
  }
}
