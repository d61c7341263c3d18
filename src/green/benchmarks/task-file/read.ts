import { readFile, stat } from "node:fs/promises";
import { uniqBy } from "es-toolkit";
import type { BenchmarkTask, Level } from "../../../core/contract/benchmark.js";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import type { OnProgress } from "../../../core/contract/progress.js";
import type { ColumnChoices } from "../../../core/settings/table/evaluation.js";
import { decode } from "../../../core/text/decode.js";
import { strictJson } from "../../../core/text/json.js";
import { oneLine } from "../../../core/text/terminal-text.js";
import { cellsOf, isObject, numbered, type Row } from "./cells.js";
import { addChoices, type ParsedRow } from "./choices.js";
import { columnNotices, findColumn, findColumns, plainName } from "./columns.js";
import { csvRows } from "./grid.js";
import { decrypted, looksEncrypted, parseRow } from "./row.js";

/** A string can be little longer. */
const MAX_BYTES = 500e6;

export interface ReadOptions {
  columns?: ColumnChoices | undefined;
  encoding?: string | undefined;
  onProgress?: OnProgress | undefined;
  signal?: AbortSignal | undefined;
}

export interface TaskSet {
  /** Of every level that the files hold. */
  tasks: BenchmarkTask[];
  /** By a task's id, the attachment that lies in its own row. */
  images: Map<string, Buffer>;
}

/** The names that a split's metadata can have, best first. */
export function metadataNames(level: Level | null): string[] {
  const endings = ["parquet", "jsonl", ...(level ? [`level${level}.parquet`] : []), "json", "csv"];
  return endings.map((ending) => `metadata.${ending}`);
}

/** A clone that was made without Git LFS has a small text file in place of each large one. */
export function refuseLfsPointer(file: string, bytes: Buffer): void {
  if (!bytes.toString("latin1", 0, 64).startsWith("version https://git-lfs.")) return;
  throw new GaiaError(`${file} is a Git LFS pointer, not the file itself. Run \`git lfs pull\` in that clone.`);
}

/** Every task of a file, or of its shards. No error quotes a question or an answer, since errors are public. */
export async function readTasks(files: string[], options: ReadOptions = {}): Promise<TaskSet> {
  const { columns: choices = {}, onProgress } = options;
  const [first = ""] = files;
  const rows: (Row & { file: string })[] = [];
  for (const file of files) for (const row of await readRows(file, options)) rows.push({ ...row, file });
  if (rows.length === 0) throw new GaiaError(`${first} holds no tasks.`);
  const spellings = new Set(rows.flatMap(({ value }) => (isObject(value) ? Object.keys(value) : [])));
  const names = uniqBy([...spellings], plainName).filter(Boolean);
  const columns = findColumns(first, names, choices);
  const notices = columnNotices(first, names, columns, choices);
  const places = new Map<string, string>();
  const images = new Map<string, Buffer>();
  const parsed: ParsedRow[] = [];
  for (const [position, row] of rows.entries()) {
    const cells = decrypted(cellsOf(row.file, row), columns);
    const { task, image } = await parseRow(cells, columns, choices, position);
    // Ids name folders, and some file systems ignore letter case.
    const earlier = places.get(task.id.toLowerCase());
    if (earlier) throw cells.error(`the ${columns.id} ${task.id} is already used in ${earlier}.`);
    places.set(task.id.toLowerCase(), row.place);
    if (image) images.set(task.id, image);
    parsed.push({ task, cells });
  }
  if (parsed.every(({ task }) => looksEncrypted(task.question)))
    throw new GaiaError(
      `${first}: "${columns.question}" looks encrypted, and no canary column holds its key. Decrypt the file first.`,
    );
  addChoices(parsed, columns);
  const tasks = parsed.map(({ task }) => task);
  const unscored = rows.filter((_, at) => tasks[at]?.gold === null);
  const column = columns.answer ?? columns.aliases;
  if (column && unscored[0]) {
    const first = unscored.slice(0, 10).map(({ place }) => place);
    const some = `${first.join(", ")}${unscored.length > 10 ? ", …" : ""}`;
    const where = `"${column}" is empty or "?" in ${unscored.length === rows.length ? "every row" : some}`;
    notices.push(`${unscored[0].file}: ${where}, which leaves ${unscored.length} of ${rows.length} tasks unscored.`);
  }
  for (const text of notices) onProgress?.({ type: "notice", text });
  return { tasks, images };
}

async function readRows(file: string, options: ReadOptions): Promise<Row[]> {
  const { columns: choices = {}, signal } = options;
  const bytes = await readBytes(file);
  refuseLfsPointer(file, bytes);
  const head = bytes.toString("latin1", 0, 4);
  const isParquet = head === "PAR1" || /\.parquet$/i.test(file);
  if (isParquet || head === "PK\x03\x04" || /\.(xlsx|xlsm|xls|ods)$/i.test(file))
    return (await import("./binary.js")).binaryRows(file, bytes, isParquet ? "parquet" : "workbook", choices, signal);
  const text = textOf(file, bytes, options);
  const isJson = /\.(nd)?jsonl?$/i.test(file) || /^\s*(\{|\[\s*\{)/.test(text);
  return isJson ? jsonRows(file, text, choices) : csvRows(file, text, choices);
}

function textOf(file: string, bytes: Buffer, { encoding, onProgress }: ReadOptions): string {
  const { text, guessed } = decode(bytes, encoding);
  if (/\0.?\0.?\0/s.test(text.slice(0, 100)))
    throw new GaiaError(`${file} holds zero bytes, so it is not plain text. If it is UTF-16, add --encoding utf-16le.`);
  const lineOf = (at: number): number => text.slice(0, at).split(/\r\n?|\n/).length;
  if (encoding && text.includes("\ufffd")) {
    const line = lineOf(text.indexOf("\ufffd"));
    throw new GaiaError(`${file}, line ${line}: some bytes are not valid ${encoding}. Give another --encoding.`);
  }
  if (guessed) {
    const at = text.search(/[^\0-\x7f]/);
    const start = Math.max(text.lastIndexOf("\n", at) + 1, at - 40);
    const line = oneLine(text.slice(start, at + 40).replace(/[\r\n].*/s, ""), 80);
    onProgress?.({
      type: "notice",
      text: `${file} is not Unicode, and was read as ${guessed}, which is a guess. Line ${lineOf(at)} reads "${line}". If a letter is wrong, add --encoding NAME, such as windows-1252, or save the file as UTF-8.`,
    });
  }
  return text;
}

async function readBytes(file: string): Promise<Buffer> {
  try {
    if ((await stat(file)).size <= MAX_BYTES) return await readFile(file);
  } catch (error) {
    throw new GaiaError(`Cannot read ${file}: ${messageOf(error)}`);
  }
  throw new GaiaError(`${file} is over ${MAX_BYTES / 1e6} MB, the limit for a metadata file.`);
}

function jsonRows(file: string, text: string, choices: ColumnChoices): Row[] {
  // DOS tools end a file with Ctrl-Z, and files that were joined have a byte order mark in the middle.
  const lines = text.split(/\r\n?|\n/).map((line) => (line === "\x1a" ? "" : line.trim()));
  const whole = parseJson(lines.join("\n"));
  if (whole !== undefined) {
    const tasks = tasksIn(whole, choices);
    if (tasks || lines.filter(Boolean).length > 1) return numbered(tasks ?? [whole]);
  }
  return lines.flatMap((line, at) => {
    if (line === "") return [];
    const value = parseJson(line);
    if (value !== undefined) return [{ place: `line ${at + 1}`, value }];
    throw new GaiaError(`${file}, line ${at + 1}: not valid JSON. Each line must be one whole task, as a JSON object.`);
  });
}

/** The tasks of a whole JSON file: a list, a wrapper such as `{"data": […]}`, or a table in one of pandas' forms. */
function tasksIn(whole: unknown, choices: ColumnChoices): unknown[] | undefined {
  if (Array.isArray(whole)) return whole;
  if (!isObject(whole)) return undefined;
  const questionIn = (value: unknown): string | undefined =>
    isObject(value) ? findColumn("question", Object.keys(value), choices) : undefined;
  const values = Object.values(whole);
  if (questionIn(whole)) return values.every((value) => value instanceof Object) ? transposed(whole) : undefined;
  const { columns, data } = whole;
  if (Array.isArray(columns) && Array.isArray(data) && data.every(Array.isArray))
    return data.map((cells) => Object.fromEntries(columns.map((name, at) => [name, cells[at]])));
  if (values.length > 0 && values.every(questionIn)) return values;
  const lists = values.filter((value): value is unknown[] => Array.isArray(value) && typeof value[0] === "object");
  return lists.length === 1 ? lists[0] : undefined;
}

/** From an object or a list for each column. */
function transposed(table: Record<string, unknown>): unknown[] {
  const columns = Object.entries(table).map(([name, cells]) => [name, Object(cells)] as const);
  const keys = new Set(columns.flatMap(([, cells]) => Object.keys(cells)));
  return [...keys].map((key) => Object.fromEntries(columns.map(([name, cells]) => [name, cells[key]])));
}

const STRING_OR_ODD_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|(?<![\d.e+-])-?\d{16,}(?![\d.e])/gi;

/** Python writes an empty cell of a table as a bare NaN. A long integer becomes text, so that it keeps its digits. */
function parseJson(text: string): unknown {
  const mended = (found: string): string => (found[0] === '"' ? found : /\d/.test(found) ? `"${found}"` : "null");
  return strictJson(/NaN|\d{16}/.test(text) ? text.replace(STRING_OR_ODD_NUMBER, mended) : text);
}
