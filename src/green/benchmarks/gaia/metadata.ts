import { createHash } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import type { BenchmarkTask, Level } from "../../../core/contract/benchmark.js";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import type { OnProgress } from "../../../core/contract/progress.js";
import type { ColumnChoices } from "../../../core/settings/table/evaluation.js";
import { decodeText } from "../../../core/text/decode.js";
import { findColumn, findColumns, plainName, unusedAnswers } from "./columns.js";
import { parseRow, type Row } from "./row.js";
import { csvRows, workbookRows } from "./tables.js";

const MAX_BYTES = 100e6;

export interface ReadOptions {
  columns?: ColumnChoices | undefined;
  onProgress?: OnProgress | undefined;
}

/** The names that a split's metadata can have, best first. */
export function metadataNames(level: Level | null): string[] {
  return [
    "metadata.parquet",
    "metadata.jsonl",
    ...(level ? [`metadata.level${level}.parquet`] : []),
    "metadata.json",
    "metadata.csv",
  ];
}

/** A clone that was made without Git LFS has a small text file in place of each large one. */
export function refuseLfsPointer(file: string, bytes: Buffer): void {
  if (!bytes.toString("latin1", 0, 64).startsWith("version https://git-lfs.")) return;
  throw new GaiaError(`${file} is a Git LFS pointer, not the file itself. Run \`git lfs pull\` in that clone.`);
}

/** Every task of a file, or of its shards. No message quotes a question or an answer, since errors are public. */
export async function readTasks(files: string[], options: ReadOptions = {}): Promise<BenchmarkTask[]> {
  const { columns: choices = {}, onProgress } = options;
  const [first = ""] = files;
  const rows: (Row & { file: string })[] = [];
  for (const file of files) for (const row of await readRows(file, choices)) rows.push({ ...row, file });
  if (rows.length === 0) throw new GaiaError(`${first} holds no tasks.`);
  const names = columnNames(rows);
  const columns = findColumns(first, names, choices);
  const text = unusedAnswers(first, names, columns, choices);
  if (text) onProgress?.({ type: "notice", text });
  const places = new Map<string, string>();
  return rows.map(({ file, place, value }, position) => {
    const task = parseRow(value, columns, position, `${file}, ${place}`);
    // Ids name folders, and some file systems ignore letter case.
    const earlier = places.get(task.id.toLowerCase());
    if (earlier) throw new GaiaError(`${file}, ${place}: the ${columns.id} ${task.id} is already used in ${earlier}.`);
    places.set(task.id.toLowerCase(), place);
    return task;
  });
}

/** Of the tasks and not the bytes, so that a copy with other line endings is the same dataset. */
export function revisionOf(tasks: BenchmarkTask[]): string {
  return createHash("sha256").update(JSON.stringify(tasks)).digest("hex").slice(0, 40);
}

/** Each as it is first spelt. */
function columnNames(rows: Row[]): string[] {
  const names = new Set(rows.flatMap(({ value }) => (typeof value === "object" && value ? Object.keys(value) : [])));
  return [...new Map([...names].reverse().map((name) => [plainName(name), name])).values()].reverse().filter(Boolean);
}

async function readRows(file: string, choices: ColumnChoices): Promise<Row[]> {
  const bytes = await readBytes(file);
  refuseLfsPointer(file, bytes);
  if (bytes.toString("latin1", 0, 4) === "PAR1" || /\.parquet$/i.test(file)) return parquetRows(file, bytes);
  if (/\.(xlsx|xlsm|xls|ods)$/i.test(file)) return workbookRows(file, bytes, choices);
  const text = decodeText(bytes);
  const isJson = /\.(nd)?jsonl?$/i.test(file) || /^\s*(\{|\[\s*\{)/.test(text);
  return isJson ? jsonRows(file, text, choices) : csvRows(file, text, choices);
}

async function readBytes(file: string): Promise<Buffer> {
  try {
    if ((await stat(file)).size <= MAX_BYTES) return await readFile(file);
  } catch (error) {
    throw new GaiaError(`Cannot read ${file}: ${messageOf(error)}`);
  }
  throw new GaiaError(`${file} is over ${MAX_BYTES / 1e6} MB, the limit for a metadata file.`);
}

async function parquetRows(file: string, bytes: Buffer): Promise<Row[]> {
  const { parquetMetadata, parquetReadObjects } = await import("hyparquet");
  try {
    const buffer = new Uint8Array(bytes).buffer;
    const metadata = parquetMetadata(buffer);
    const codecs = metadata.row_groups.flatMap((group) => group.columns.map((column) => column.meta_data?.codec));
    const builtIn = codecs.every((codec) => codec === "SNAPPY" || codec === "UNCOMPRESSED");
    const compressors = builtIn ? undefined : (await import("hyparquet-compressors")).compressors;
    return numbered(await parquetReadObjects({ file: buffer, metadata, compressors }));
  } catch (error) {
    throw new GaiaError(`${file} is not a whole parquet file (${messageOf(error)}). Download or export it again.`);
  }
}

function jsonRows(file: string, text: string, choices: ColumnChoices): Row[] {
  // DOS tools end a file with Ctrl-Z, and files that were joined have a byte order mark in the middle.
  const lines = text.split(/\r\n?|\n/).map((line) => (line === "\x1a" ? "" : line.trim()));
  const whole = parseJson(lines.join("\n"));
  if (whole !== undefined) {
    const tasks = listIn(whole, choices);
    if (tasks || lines.filter(Boolean).length > 1) return numbered(tasks ?? [whole]);
  }
  return lines.flatMap((line, at) => {
    if (line === "") return [];
    const value = parseJson(line);
    if (value !== undefined) return [{ place: `line ${at + 1}`, value }];
    throw new GaiaError(`${file}, line ${at + 1}: not valid JSON. Each line must be one whole task, as a JSON object.`);
  });
}

/** The tasks of a whole JSON file: a list, or the one list of objects in a wrapper such as `{"data": […]}`. */
function listIn(whole: unknown, choices: ColumnChoices): unknown[] | undefined {
  if (Array.isArray(whole)) return whole;
  if (typeof whole !== "object" || !whole || findColumn("question", Object.keys(whole), choices)) return undefined;
  const lists = Object.values(whole).filter((value) => Array.isArray(value) && typeof value[0] === "object");
  return lists.length === 1 ? lists[0] : undefined;
}

/** Python writes an empty cell of a table as a bare NaN. */
function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|NaN/g, (found) => (found === "NaN" ? "null" : found)));
  } catch {
    return undefined;
  }
}

function numbered(values: unknown[]): Row[] {
  return values.map((value, at) => ({ place: `row ${at + 1}`, value }));
}
