import { isUtf8 } from "node:buffer";
import { GaiaError } from "../../../core/contract/errors.js";
import { plainName } from "./columns.js";

export interface Row {
  /** Such as `line 7`, for messages. */
  place: string;
  value: unknown;
  /** By a column's plain name, why its cell cannot be used. */
  problems?: Record<string, string | undefined>;
}

/** One row's cells, by the names of their columns. A column that is undefined has an empty cell. */
export interface Cells {
  value(column: string | undefined): unknown;
  text(column: string | undefined): string | undefined;
  /** Names the file and the row. It must quote no question or answer, since errors are public. */
  error(problem: string): GaiaError;
}

export function cellsOf(file: string, { place, value: given, problems }: Row): Cells {
  const error = (problem: string): GaiaError => new GaiaError(`${file}, ${place}: ${problem}`);
  if (!isObject(given)) throw error("a task must be a JSON object.");
  const row = withPlainKeys(given);
  const value = (column: string | undefined): unknown => {
    if (column === undefined) return undefined;
    const problem = problems?.[plainName(column)];
    if (problem) throw error(`"${column}" in ${problem}.`);
    return row.get(plainName(column)) ?? undefined;
  };
  // Exporters turn `"17"` into a number, and old writers of Parquet store text as bytes.
  const text = (column: string | undefined): string | undefined => {
    const found = value(column);
    if (found instanceof Uint8Array && isUtf8(found)) return Buffer.from(found).toString();
    if (typeof found === "object") throw error(`"${column}" must be text or a number.`);
    return found === undefined ? undefined : String(found);
  };
  return { value, text, error };
}

export function numbered(values: unknown[]): Row[] {
  return values.map((value, at) => ({ place: `row ${at + 1}`, value }));
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Uint8Array);
}

export function withPlainKeys(value: Record<string, unknown>): Map<string, unknown> {
  return new Map(Object.entries(value).map(([key, inner]) => [plainName(key), inner]));
}

const QUOTED = /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"/gs;
const QUOTED_OR_NUMBER = new RegExp(`${QUOTED.source}|-?\\d[\\d.]*`, "gs");
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t" };
const MAX_LIST_CHARS = 100_000;

/** The items of a list of plain values, or of text in which JSON, Python or NumPy wrote one. */
export function itemsOf(value: unknown): string[] | undefined {
  if (Array.isArray(value)) {
    const items = value.filter((item) => item !== null && item !== undefined);
    return items.some((item) => typeof item === "object") ? undefined : items.map(String);
  }
  if (typeof value !== "string" || !value.startsWith("[") || value.length > MAX_LIST_CHARS) return undefined;
  if (!/^\[[\s,]*\]$/.test(value.replace(QUOTED_OR_NUMBER, ""))) return undefined;
  return (value.match(QUOTED_OR_NUMBER) ?? []).map((item) => (/^['"]/.test(item) ? unquoted(item) : item));
}

function unquoted(literal: string): string {
  return literal
    .slice(1, -1)
    .replace(/\\(x[\da-f]{2}|u[\da-f]{4}|.)/gis, (_, code: string) =>
      code.length > 1 ? String.fromCharCode(Number.parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code),
    );
}
