import { join } from "node:path";
import type { EvalResult } from "../../core/contract/result.js";
import { summarize } from "../analysis/summary.js";
import { matrixCsv } from "../store/csv.js";
import { writeWhole } from "../store/files.js";
import { createRun, type RunWriter } from "../store/folder.js";
import { withImageData } from "../store/images.js";
import type { StoredRun } from "../store/records.js";
import { readTrace } from "../store/traces.js";

/** Writes summary.json, matrix.csv and report.html, and unlocks the folder even when that fails. */
export async function finishRun(writer: RunWriter): Promise<EvalResult> {
  try {
    const run = writer.current();
    const result = summarize(run);
    writeWhole(join(run.dir, "summary.json"), `${JSON.stringify(result, null, 2)}\n`);
    writeWhole(join(run.dir, "matrix.csv"), matrixCsv(run));
    // biome-ignore lint/style/noRestrictedImports: every run ends with a report, whoever started it.
    const { writeReport } = await import("../../viewer/index.js");
    writeReport(join(run.dir, "report.html"), [run]);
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
