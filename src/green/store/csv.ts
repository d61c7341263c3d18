import { usageSchema } from "../../core/contract/usage.js";
import type { StoredRun } from "./records.js";

type Cell = string | number | boolean | null;

const rowFields = [
  "task_id",
  "repeat_index",
  "level",
  "is_correct",
  "status",
  "predicted_answer",
  "ended_by",
  "error",
  "elapsed_time",
] as const;
const usageFields = usageSchema.keyof().options;

/** One line per attempt, led by the byte order mark that Excel needs to read UTF-8. */
export function* matrixCsv(run: StoredRun): Generator<string> {
  yield `\ufeff${line([...rowFields, ...usageFields])}`;
  for (const row of run.rows) {
    yield line([...rowFields.map((field) => row[field]), ...usageFields.map((field) => row.usage?.[field] ?? null)]);
  }
}

function line(cells: Cell[]): string {
  return `${cells.map(cell).join(",")}\r\n`;
}

/** A spreadsheet runs text that starts like a formula, so such text gets an apostrophe. A negative number does not. */
function cell(value: Cell): string {
  if (typeof value !== "string") return String(value ?? "");
  const formula = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/.test(value) && !/^-\d+(\.\d+)?$/.test(value);
  const text = formula ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
