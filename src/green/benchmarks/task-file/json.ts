import { GaiaError } from "../../../core/contract/errors.js";
import type { ColumnChoices } from "../../../core/settings/table/evaluation.js";
import { strictJson } from "../../../core/text/json.js";
import { isObject, numbered, type Row } from "./cells.js";
import { findColumn } from "./columns.js";

export function jsonRows(file: string, text: string, choices: ColumnChoices): Row[] {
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
