import { usageSchema } from "../../core/contract/usage.js";
import type { AttemptRow, StoredRun } from "./records.js";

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
export function matrixCsv({ rows }: StoredRun): string {
  const cellsOf = (row: AttemptRow): Cell[] => [
    ...rowFields.map((field) => row[field]),
    ...usageFields.map((field) => row.usage?.[field] ?? null),
  ];
  const table = [[...rowFields, ...usageFields], ...rows.map(cellsOf)];
  return `\ufeff${table.map((cells) => `${cells.map(cell).join(",")}\r\n`).join("")}`;
}

/** A spreadsheet runs text that starts like a formula, so such text gets an apostrophe. A negative number does not. */
function cell(value: Cell): string {
  if (typeof value !== "string") return String(value ?? "");
  const formula = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/.test(value) && !/^-\d+(\.\d+)?$/.test(value);
  const text = formula ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
