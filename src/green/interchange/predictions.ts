import { attempt } from "es-toolkit";
import Papa from "papaparse";
import { GaiaError, messageOf } from "../../core/contract/errors.js";
import { decodeText } from "../../core/text/decode.js";
import { isRecord, recordOf, strictJson } from "../../core/text/json.js";
import { oneLine } from "../../core/text/terminal-text.js";
import { readBytes } from "../store/reader.js";

/** Replies by task id. */
export type Predictions = Map<string, string>;

/** A record after its place, such as `line 3`, for messages. */
type Entry = [where: string, record: unknown];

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
  const [error, whole] = attempt((): unknown => JSON.parse(text.trim()));
  if (!error) return jsonEntries(whole);
  if (/^\s*(\[\s*\{|\{[ \t]*[\r\n])/.test(text))
    throw new GaiaError(`it is not valid JSON (${oneLine(messageOf(error), 160)}).`);
  if (!/^\s*\{/.test(text)) return csvEntries(text);
  return text.split(/\r\n?|\n/).flatMap((line, at): Entry[] => {
    if (/^\s*($|#|\/\/)/.test(line)) return [];
    const record = strictJson(line.trim().replace(/,$/, ""));
    if (record === undefined) throw new GaiaError(`line ${at + 1} is not JSON. Each line must be one whole object.`);
    return [[`line ${at + 1}`, record]];
  });
}

/** A list of records, one record, a list under some key, or an object from task id to answer. */
function jsonEntries(value: unknown): Entry[] {
  if (Array.isArray(value)) return value.map((record, at) => [`entry ${at + 1}`, record]);
  if (!isRecord(value)) throw new GaiaError(`it holds no records. ${EXPECTED}`);
  const has = (record: unknown, names: string[]): boolean => indexFor(Object.keys(recordOf(record)), names) >= 0;
  const list = Object.values(value).find((inner) => Array.isArray(inner) && has(inner[0], answerNames));
  if (list) return jsonEntries(list);
  if (has(value, idNames)) return [["line 1", value]];
  const fieldsOf = (inner: unknown): object => (isRecord(inner) ? inner : { model_answer: inner });
  return jsonEntries(Object.entries(value).map(([task_id, inner]) => ({ task_id, ...fieldsOf(inner) })));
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
    return data.flatMap((row, at): Entry[] => {
      const [task_id = "", model_answer = ""] = [idNames, answerNames].map((names) => row[indexFor(header, names)]);
      const isFiller = row.every((cell) => cell.trim() === "") || (row[0]?.startsWith("#") && !model_answer);
      if (at <= top || isFiller || indexFor([task_id], ["taskid"]) === 0) return [];
      // Cutting a list at its first comma would turn a right answer into a wrong one without a word.
      const remedy = `Put quotes around an answer that holds "${delimiter}".`;
      if (row.slice(header.findLastIndex((name) => name.trim()) + 1).some((cell) => cell.trim()))
        throw new GaiaError(`row ${at + 1} has more cells than the header. ${remedy}`);
      return [[`row ${at + 1}`, { task_id, model_answer }]];
    });
  }
  throw new GaiaError(`it has no header with both columns. ${EXPECTED}`);
}

function collect(entries: Entry[]): Predictions {
  const predictions: Predictions = new Map();
  const places = new Map<string, string>();
  for (const [where, record] of entries) {
    if (!isRecord(record)) throw new GaiaError(`${where} is not an object. ${EXPECTED}`);
    const valueFor = (names: string[]): unknown => Object.values(record)[indexFor(Object.keys(record), names)];
    const [given, answer] = [valueFor(idNames), valueFor(answerNames)];
    if (given === undefined || answer === undefined)
      throw new GaiaError(`${where} has no ${given === undefined ? "task_id" : "model_answer"}. ${EXPECTED}`);
    const id = typeof given === "string" || typeof given === "number" ? String(given).trim() : "";
    if (!id) throw new GaiaError(`${where} has an empty task_id.`);
    const reply = replyText(answer, where);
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
