/**
 * A file of JSON lines that processes share without a lock. A record is added by one appending write, and removed
 * by overwriting it with spaces, so no line ever moves. A line that a crash tore is skipped.
 */
import { mkdir, open, readFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { z } from "zod";
import { codeOf, GaiaError } from "../../../core/contract/errors.js";
import { recordOf, strictJson } from "../../../core/text/json.js";

const FORMAT_VERSION = 1;

interface Line<T> {
  record: T;
  /** Byte positions in the file. */
  start: number;
  end: number;
}

export async function readLog<T>(file: string, schema: z.ZodType<T>): Promise<Line<T>[]> {
  const bytes = await readFile(file).catch((error: unknown) => {
    if (codeOf(error) === "ENOENT") return Buffer.alloc(0);
    throw error;
  });
  if (/^(fffe|feff)/.test(bytes.toString("hex", 0, 2))) throw new GaiaError(`${file} is UTF-16. Save it as UTF-8.`);
  const lines: Line<T>[] = [];
  for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
    end = bytes.indexOf("\n", start);
    if (end < 0) end = bytes.length;
    const record = parseLine(file, bytes.toString("utf8", start, end).trim(), schema);
    if (record) lines.push({ record, start, end });
  }
  return lines;
}

function parseLine<T>(file: string, text: string, schema: z.ZodType<T>): T | undefined {
  const value = text && strictJson(text);
  const version = recordOf(value).format_version;
  if (typeof version === "number" && version > FORMAT_VERSION) {
    throw new GaiaError(`${file} has format ${version}, from a newer gaia-agentbeats. Upgrade, or use another folder.`);
  }
  return schema.safeParse(value).data;
}

export async function appendToLog(file: string, records: object[]): Promise<void> {
  const lines = records.map((record) => JSON.stringify({ format_version: FORMAT_VERSION, ...record }));
  // The first line break parts these records from a torn one before them.
  const bytes = Buffer.from(`\n${lines.join("\n")}\n`);
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await using handle = await open(file, "a", 0o600);
  const { bytesWritten } = await handle.write(bytes);
  if (bytesWritten < bytes.length) throw new GaiaError(`Cannot write to ${file}: the disk is full.`);
  await handle.datasync();
}

export async function eraseFromLog(file: string, lines: Line<unknown>[]): Promise<void> {
  if (lines.length === 0) return;
  await using handle = await open(file, "r+");
  for (const { start, end } of lines) await handle.write(" ".repeat(end - start), start);
  await handle.datasync();
}
