import { readFile, stat } from "node:fs/promises";
import type { BenchmarkTask, Level } from "../../../core/contract/benchmark.js";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import { decodeText } from "../../../core/text/decode.js";
import { parseRow } from "./row.js";

const maxBytes = 100e6;

interface Row {
  /** Such as `line 7`. */
  place: string;
  value: unknown;
}

/** The names that a split's metadata can have, best first. */
export function metadataNames(level: Level | null): string[] {
  return ["metadata.parquet", "metadata.jsonl", ...(level ? [`metadata.level${level}.parquet`] : []), "metadata.json"];
}

/** A clone that was made without Git LFS has a small text file in place of each large one. */
export function refuseLfsPointer(file: string, bytes: Buffer): void {
  if (!bytes.toString("latin1", 0, 64).startsWith("version https://git-lfs.")) return;
  throw new GaiaError(`${file} is a Git LFS pointer, not the file itself. Run \`git lfs pull\` in that clone.`);
}

/** Every task of a parquet, JSONL or JSON file. No message quotes a question or an answer, since errors are public. */
export async function readMetadata(file: string): Promise<BenchmarkTask[]> {
  const bytes = await readBytes(file);
  refuseLfsPointer(file, bytes);
  const isParquet = bytes.toString("latin1", 0, 4) === "PAR1" || /\.parquet$/i.test(file);
  const rows = isParquet ? await parquetRows(file, bytes) : jsonRows(file, decodeText(bytes));
  if (rows.length === 0) throw new GaiaError(`${file} holds no tasks.`);
  const places = new Map<string, string>();
  return rows.map(({ place, value }) => {
    const task = parseRow(value, `${file}, ${place}`);
    // Ids name folders, and some file systems ignore letter case.
    const first = places.get(task.id.toLowerCase());
    if (first) throw new GaiaError(`${file}, ${place}: the task_id ${task.id} is already used in ${first}.`);
    places.set(task.id.toLowerCase(), place);
    return task;
  });
}

async function readBytes(file: string): Promise<Buffer> {
  try {
    if ((await stat(file)).size <= maxBytes) return await readFile(file);
  } catch (error) {
    throw new GaiaError(`Cannot read ${file}: ${messageOf(error)}`);
  }
  throw new GaiaError(`${file} is over ${maxBytes / 1e6} MB, the limit for a metadata file.`);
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

function jsonRows(file: string, text: string): Row[] {
  // DOS tools end a file with Ctrl-Z, and files that were joined have a byte order mark in the middle.
  const lines = text.split(/\r\n?|\n/).map((line) => (line === "\x1a" ? "" : line.trim()));
  const whole = parseJson(lines.join("\n"));
  if (whole !== undefined && lines.filter(Boolean).length > 1) return numbered([whole].flat());
  if (Array.isArray(whole)) return numbered(whole);
  return lines.flatMap((line, at) => {
    if (line === "") return [];
    const value = parseJson(line);
    if (value !== undefined) return [{ place: `line ${at + 1}`, value }];
    throw new GaiaError(`${file}, line ${at + 1}: not valid JSON. Each line must be one whole task, as a JSON object.`);
  });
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
