import { isUtf8 } from "node:buffer";
import { parquetMetadata, parquetReadObjects, parquetSchema, type SchemaElement } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { exactly, withTime } from "../formatting/cell-format.js";
import { limits } from "../limits.js";
import { asBuffer, type Parsed, type Source } from "../source.js";
import { counted, markdownTable } from "../table.js";

/** A Date would lose what is finer than a millisecond. */
const parsers = {
  timestampFromMilliseconds: (count: bigint) => timestamp(count, 3),
  timestampFromMicroseconds: (count: bigint) => timestamp(count, 6),
  timestampFromNanoseconds: (count: bigint) => timestamp(count, 9),
  dateFromDays: (days: number) => new Date(days * 86_400_000).toISOString().split("T")[0],
};

export async function parquetToMarkdown({ bytes }: Source): Promise<Parsed> {
  const file = new Uint8Array(bytes).buffer;
  const metadata = parquetMetadata(file);
  const columns = parquetSchema(metadata).children.map(({ element }) => element);
  const total = Number(metadata.num_rows);
  const rowEnd = Math.min(total, Math.ceil(limits.parquetCells / Math.max(columns.length, 1)));
  const rows = await parquetReadObjects({ file, metadata, compressors, parsers, rowEnd, utf8: false });
  const table = markdownTable([
    columns.map(({ name }) => name),
    ...rows.map((row) => columns.map((column) => cellText(row[column.name], column))),
  ]);
  const title = `A Parquet table of ${counted(total, "row")} and ${counted(columns.length, "column")}.`;
  if (rowEnd === total) return { markdown: `${title}\n\n${table}` };
  return {
    markdown: `${title} Only the first ${rowEnd} rows are shown; Python can read them all.\n\n${table}`,
    unread: `rows after ${rowEnd}`,
  };
}

export function parquetColumns({ bytes }: Source): string[] {
  return parquetSchema(parquetMetadata(new Uint8Array(bytes).buffer)).children.map(({ element }) => element.name);
}

/** Numbers, dates and times come as text, as the markdown shows them. Lists, structures and bytes stay what they are. */
export async function parquetRecords({ bytes }: Source, columns: string[]): Promise<Record<string, unknown>[]> {
  const file = new Uint8Array(bytes).buffer;
  const metadata = parquetMetadata(file);
  const rows = await parquetReadObjects({ file, metadata, compressors, parsers, columns, utf8: false });
  if (rows.length !== Number(metadata.num_rows))
    throw new Error(`it has ${rows.length} of its ${metadata.num_rows} rows`);
  for (const { element } of parquetSchema(metadata).children) {
    const { name, type, logical_type: logical, converted_type: converted } = element;
    const filled = rows.filter((row) => row[name] !== undefined && typeof row[name] !== "object");
    for (const row of filled) row[name] = Number.isNaN(row[name]) ? "" : cellText(row[name], element);
    // pandas stores a column of dates as timestamps.
    const isTimestamp = type === "INT96" || (logical?.type ?? converted)?.startsWith("TIMESTAMP");
    if (isTimestamp && filled.every((row) => / 00:00:00( UTC)?$/.test(row[name])))
      for (const row of filled) row[name] = row[name].split(" ")[0];
  }
  return rows;
}

/** All the text in the file, as JSON. Undefined when it unpacks to more than `maxBytes`. */
export async function parquetText({ bytes }: Source, maxBytes: number): Promise<string | undefined> {
  const file = new Uint8Array(bytes).buffer;
  const size = parquetMetadata(file).row_groups.reduce((sum, group) => sum + Number(group.total_byte_size), 0);
  if (size > maxBytes) return undefined;
  const rows = await parquetReadObjects({ file, compressors });
  return JSON.stringify(rows, (_, value: unknown) => (typeof value === "bigint" ? 0 : value));
}

function timestamp(count: bigint, digits: number): string {
  const unit = 10n ** BigInt(digits);
  const fraction = ((count % unit) + unit) % unit;
  const whole = new Date(Number((count - fraction) / unit) * 1000).toISOString().slice(0, -5).replace("T", " ");
  return whole + `.${String(fraction).padStart(digits, "0")}`.replace(/\.?0*$/, "");
}

function cellText(value: unknown, { type, logical_type: logical, converted_type: converted }: SchemaElement): string {
  if (value === null || value === undefined) return "";
  if (logical?.type === "TIME")
    return withTime("", Math.round(Number(value) / { MILLIS: 1, MICROS: 1e3, NANOS: 1e6 }[logical.unit]));
  if (logical?.type === "TIMESTAMP" && logical.isAdjustedToUTC) return `${value} UTC`;
  if (typeof value === "number" && type === "FLOAT") return shortestFloat(value);
  if (typeof value === "number" && (converted ?? logical?.type) === "DECIMAL" && !Number.isSafeInteger(value))
    return exactly(value);
  const shown = plain(value);
  return typeof shown === "object" ? JSON.stringify(shown, (_, inner: unknown) => plain(inner)) : String(shown);
}

/** As a 32-bit number, 0.1 is 0.10000000149011612. */
function shortestFloat(value: number): string {
  const candidates = [6, 7, 8, 9].map((digits) => Number(value.toPrecision(digits)));
  return String(candidates.find((candidate) => Math.fround(candidate) === value) ?? value);
}

function plain(value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (!(value instanceof Uint8Array)) return value;
  return isUtf8(value) && !value.includes(0) ? asBuffer(value).toString() : `[${counted(value.length, "byte")}]`;
}
