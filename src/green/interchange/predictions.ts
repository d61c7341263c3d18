import Papa from "papaparse";
import { GaiaError, messageOf } from "../../core/contract/errors.js";
import { decodeText } from "../../core/text/decode.js";
import { isRecord, strictJson } from "../../core/text/json.js";
import { oneLine } from "../../core/text/terminal-text.js";
import { readBytes } from "../store/reader.js";

/** Replies by task id. */
export type Predictions = Map<string, string>;

interface Entry {
  /** `line 3` or `entry 3`, for messages. */
  where: string;
  id: unknown;
  reply: unknown;
}

/** Names are compared in lower case and without separators. Earlier ones win. */
const idNames = ["taskid", "id"];
const answerNames = ["modelanswer", "predictedanswer", "submittedanswer", "prediction"];
const EXPECTED = "It needs task_id and model_answer, as JSONL, JSON or CSV.";

/** The content decides the format, not the file's name. */
export function readPredictions(path: string): Predictions {
  const bytes = readBytes(path);
  try {
    if (/^(504b0304|d0cf11e0|1f8b|50415231)/.test(bytes.toString("hex", 0, 4))) {
      throw new GaiaError("it is a workbook, an archive or Parquet. Save it as CSV or JSONL.");
    }
    return collect(entriesOf(decodeText(bytes)));
  } catch (error) {
    throw error instanceof GaiaError ? new GaiaError(`Cannot read predictions from ${path}: ${error.message}`) : error;
  }
}

function entriesOf(saved: string): Entry[] {
  // A code fence from a chat and comments at the top become empty lines, so that line numbers stay true.
  const text = saved
    .trimEnd()
    .replace(/^(\s*)```\w*(\r?\n[\s\S]*)```$/, "$1$2")
    .replace(/^(?:\s*(?:# |\/\/).*)+/, (comments) => comments.replace(/./g, ""));
  if (text.trim() === "") throw new GaiaError(`it is empty. ${EXPECTED}`);
  const isOneValue = /^\s*(\[\s*\{|\{[ \t]*[\r\n])/.test(text) || strictJson(text) !== undefined;
  if (isOneValue) return jsonEntries(parseWhole(text));
  return /^\s*\{/.test(text) ? jsonlEntries(text) : csvEntries(text);
}

function parseWhole(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch (error) {
    throw new GaiaError(`it is not valid JSON (${oneLine(messageOf(error), 160)}).`);
  }
}

/** A list of records, one record, a list under some key, or an object from task id to answer. */
function jsonEntries(value: unknown): Entry[] {
  if (Array.isArray(value)) return value.map((record, at) => entryOf(record, `entry ${at + 1}`));
  if (!isRecord(value)) throw new GaiaError(`it holds no records. ${EXPECTED}`);
  const list = Object.values(value).find((inner) => Array.isArray(inner) && hasAnswer(inner[0]));
  if (list) return jsonEntries(list);
  if (keyFor(value, idNames) !== undefined) return [entryOf(value, "line 1")];
  return Object.entries(value).map(([id, inner], at) => {
    const where = `entry ${at + 1}`;
    return isRecord(inner) ? entryOf({ task_id: id, ...inner }, where) : { where, id, reply: inner };
  });
}

function jsonlEntries(text: string): Entry[] {
  return text.split(/\r\n?|\n/).flatMap((line, at) => {
    if (/^\s*($|#|\/\/)/.test(line)) return [];
    const record = strictJson(line.trim().replace(/,$/, ""));
    if (record === undefined) throw new GaiaError(`line ${at + 1} is not JSON. Each line must be one whole object.`);
    return [entryOf(record, `line ${at + 1}`)];
  });
}

function entryOf(record: unknown, where: string): Entry {
  if (!isRecord(record)) throw new GaiaError(`${where} is not an object. ${EXPECTED}`);
  const [id, answer] = [keyFor(record, idNames), keyFor(record, answerNames)];
  if (id === undefined || answer === undefined) {
    throw new GaiaError(`${where} has no ${id === undefined ? "task_id" : "model_answer"}. ${EXPECTED}`);
  }
  return { where, id: record[id], reply: record[answer] };
}

/** The delimiter is the one that reveals the header, which may stand under a title. */
function csvEntries(text: string): Entry[] {
  for (const delimiter of [",", ";", "\t", "|"]) {
    const { data, errors } = Papa.parse<string[]>(text.replace(/\r\n?/g, "\n"), { delimiter, newline: "\n" });
    const top = data.slice(0, 30).findIndex((row) => indexFor(row, idNames) >= 0 && indexFor(row, answerNames) >= 0);
    const header = data[top];
    if (!header) continue;
    const broken = errors.find((error) => error.type === "Quotes");
    if (broken) throw new GaiaError(`row ${(broken.row ?? 0) + 1} has a quotation mark that is not closed or doubled.`);
    return data.flatMap((row, at) => (at > top ? csvEntry(header, row, `row ${at + 1}`, delimiter) : []));
  }
  throw new GaiaError(`it has no header with both columns. ${EXPECTED}`);
}

function csvEntry(header: string[], row: string[], where: string, delimiter: string): Entry[] {
  const [id = "", reply = ""] = [row[indexFor(header, idNames)], row[indexFor(header, answerNames)]];
  const isFiller = row.every((cell) => cell.trim() === "") || (row[0]?.startsWith("#") && !reply);
  if (isFiller || indexFor([id], ["taskid"]) === 0) return [];
  // Cutting a list at its first comma would turn a right answer into a wrong one without a word.
  if (row.slice(header.findLastIndex((name) => name.trim()) + 1).some((cell) => cell.trim())) {
    throw new GaiaError(
      `${where} has more cells than the header. Put quotes around an answer that holds "${delimiter}".`,
    );
  }
  return [{ where, id, reply }];
}

function collect(entries: Entry[]): Predictions {
  const predictions: Predictions = new Map();
  const places = new Map<string, string>();
  for (const { where, ...entry } of entries) {
    const id = typeof entry.id === "string" || typeof entry.id === "number" ? String(entry.id).trim() : "";
    if (!id) throw new GaiaError(`${where} has an empty task_id.`);
    const reply = replyText(entry.reply, where);
    if ((predictions.get(id) ?? reply) !== reply)
      throw new GaiaError(`${places.get(id)} and ${where} give different answers for task ${id}. Keep one of them.`);
    predictions.set(id, reply);
    places.set(id, where);
  }
  if (predictions.size === 0) throw new GaiaError(`it holds no predictions. ${EXPECTED}`);
  return predictions;
}

function replyText(reply: unknown, where: string): string {
  if (Array.isArray(reply)) return reply.map((item) => replyText(item, where)).join(", ");
  if (isRecord(reply)) throw new GaiaError(`the model_answer of ${where} is an object. It must be text.`);
  return String(reply ?? "");
}

function indexFor(given: string[], names: string[]): number {
  const plain = given.map((name) => name.toLowerCase().replace(/[^a-z\d]/g, ""));
  return names.map((name) => plain.indexOf(name)).find((at) => at >= 0) ?? -1;
}

function keyFor(record: Record<string, unknown>, names: string[]): string | undefined {
  const keys = Object.keys(record);
  return keys[indexFor(keys, names)];
}

function hasAnswer(value: unknown): boolean {
  return isRecord(value) && keyFor(value, answerNames) !== undefined;
}
