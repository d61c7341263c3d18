import { basename } from "node:path";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import type { ColumnChoices } from "../../../core/settings/table/evaluation.js";
import { megabyte } from "../../../documents/limits.js";
import { openPlainPool } from "../../../documents/parser/pool.js";
import { numbered, type Row } from "./cells.js";
import { findColumns, usedColumns } from "./columns.js";
import { sheetRows } from "./grid.js";

/** What a file should be, and what to do if it is not. */
const FORMATS = {
  parquet: ["a whole parquet file", "Download or export it again"],
  workbook: ["a workbook that can be read", "Save it again as xlsx or CSV"],
};

/** Workbooks and Parquet files are parsed in a process that can be stopped, since a damaged one can hang its library. */
export async function binaryRows(
  file: string,
  bytes: Buffer,
  format: keyof typeof FORMATS,
  choices: ColumnChoices,
  signal: AbortSignal = new AbortController().signal,
): Promise<Row[]> {
  const source = { name: basename(file), bytes };
  const size = Math.floor(bytes.length / megabyte);
  const advice = "as happens when bytes inside it have changed";
  const pool = openPlainPool(10 + size * 10, 1024 + Math.min(size * 100, 7168), advice);
  const damaged = (error: unknown): never => {
    signal.throwIfAborted();
    const [kind, remedy] = FORMATS[format];
    throw new GaiaError(`${file} is damaged, or not ${kind}. ${messageOf(error).replace(/\.$/, "")}. ${remedy}.`);
  };
  if (format === "workbook")
    return sheetRows(file, await pool("workbookValues", [source], signal).catch(damaged), choices);
  const names = await pool("parquetColumns", [source], signal).catch(damaged);
  // The others may be most of the file, as previews of images are.
  const used = usedColumns(findColumns(file, names, choices));
  const records = await pool("parquetRecords", [source, used], signal).catch(damaged);
  const empty = Object.fromEntries(names.map((name) => [name, null]));
  return numbered(records.map((record) => ({ ...empty, ...record })));
}
