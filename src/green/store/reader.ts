import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { compact } from "es-toolkit";
import { z } from "zod";
import { codeOf, GaiaError, messageOf } from "../../core/contract/errors.js";
import { decodeText } from "../../core/text/decode.js";
import { parseJson, strictJson } from "../../core/text/json.js";
import {
  type AttemptRow,
  assembleRun,
  attemptRowSchema,
  environmentSchema,
  RUN_FORMAT_VERSION,
  type RunEnvironment,
  type StoredRun,
  taskRecordSchema,
  unscoredSchema,
} from "./records.js";

const REPAIR = "Mend it, or restore the file from a copy.";

export function isRunFolder(dir: string): boolean {
  return existsSync(join(dir, "environment.json")) && existsSync(join(dir, "tasks.jsonl"));
}

/** Reads a run without changing it, so it is safe while the run goes on. A torn last line is passed over. */
export function readRun(dir: string): StoredRun {
  if (!existsSync(dir)) throw new GaiaError(`There is no run at ${dir}: the folder does not exist.`);
  const environment = readEnvironment(dir);
  const tasksPath = join(dir, "tasks.jsonl");
  const tasks = parseLines(tasksPath, readBytes(tasksPath), taskRecordSchema);
  const path = join(dir, "matrix.jsonl");
  const sound = withoutTornLine(existsSync(path) ? readBytes(path) : Buffer.alloc(0));
  const ids = new Set(tasks.map((task) => task.task_id));
  const selected = (row: AttemptRow): boolean => ids.has(row.task_id) && row.repeat_index < environment.settings.repeat;
  const rows = parseLines(path, sound, attemptRowSchema.refine(selected, "this attempt is not one of the run's"));
  const unscored = readLeniently(join(dir, "unscored.jsonl"), unscoredSchema);
  const probes = environment.probed && readLeniently(join(dir, "probes.jsonl"), attemptRowSchema);
  return assembleRun({ dir: resolve(dir), environment, tasks, unscored, probes }, rows);
}

/** For lines that never decide a score: a bad one is passed over. */
export function readLeniently<T>(path: string, schema: z.ZodType<T>): T[] {
  const lines = existsSync(path) ? readBytes(path).toString().split("\n") : [];
  return lines.filter(Boolean).flatMap((line) => parseJson(schema, line.trim()) ?? []);
}

function readEnvironment(dir: string): RunEnvironment {
  const path = join(dir, "environment.json");
  if (!existsSync(path)) {
    throw new GaiaError(`${dir} is not a run folder: it has no environment.json. Name one run's own folder.`);
  }
  const text = decodeText(readBytes(path));
  const version = parseJson(z.object({ format_version: z.number() }), text)?.format_version ?? 0;
  if (version > RUN_FORMAT_VERSION) {
    throw new GaiaError(
      `${dir} has run format ${version}, and this version reads up to ${RUN_FORMAT_VERSION}. Upgrade to a newer gaia-agentbeats.`,
    );
  }
  return parseStrictly(environmentSchema, text, (problem) => `${path} is damaged: ${problem}. ${REPAIR}`);
}

/** A crash can leave half a line, or a stretch of zero bytes, but only after the last line break. */
export function withoutTornLine(bytes: Buffer): Buffer {
  const end = bytes.findLastIndex((byte) => byte > 0x20) + 1;
  const start = end === 0 ? 0 : bytes.lastIndexOf("\n", end - 1) + 1;
  if (strictJson(bytes.toString("utf8", start, end).trim()) === undefined) return bytes.subarray(0, start);
  return bytes.subarray(0, bytes[end] === 0x0a ? end + 1 : end);
}

function parseLines<T>(path: string, bytes: Buffer, schema: z.ZodType<T>): T[] {
  const lines = bytes.toString().split("\n");
  return lines.flatMap((line, at) => {
    const explain = (problem: string): string => `${path}, line ${at + 1}, is damaged: ${problem}. ${REPAIR}`;
    return line.trim() ? [parseStrictly(schema, line, explain)] : [];
  });
}

/** Throws the message that `explain` makes of the first problem. */
export function parseStrictly<T>(schema: z.ZodType<T>, json: string, explain: (problem: string) => string): T {
  const value = strictJson(json.trim());
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const { path = [], message } = parsed.error.issues[0] ?? {};
  throw new GaiaError(explain(value === undefined ? "it is not JSON" : compact([path.join("."), message]).join(": ")));
}

export function readBytes(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new GaiaError(`Cannot read ${path}: ${codeOf(error) === "ENOENT" ? "it does not exist." : messageOf(error)}`);
  }
}
