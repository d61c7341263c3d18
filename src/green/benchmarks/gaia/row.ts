import { z } from "zod";
import type { BenchmarkTask, Level } from "../../../core/contract/benchmark.js";
import { GaiaError } from "../../../core/contract/errors.js";
import { parseLevel } from "../../../core/contract/level.js";
import { oneLine } from "../../../core/text/terminal-text.js";
import { type Columns, plainName } from "./columns.js";

export interface Row {
  /** Such as `line 7`, for messages. */
  place: string;
  value: unknown;
}

const stepsSchema = z.preprocess(withPlainKeys, z.object({ steps: z.string() }));

/** `where` names the file and line. A task without an id is named after its `position`, which counts from 0. */
export function parseRow(value: unknown, columns: Columns, position: number, where: string): BenchmarkTask {
  const row = z.record(z.string(), z.unknown()).safeParse(withPlainKeys(value)).data;
  if (!row) throw new GaiaError(`${where}: a task must be a JSON object.`);
  // Exporters turn `"17"` into a number, and parquet's integers arrive as BigInt.
  const cell = (name: string | undefined): string | undefined => {
    const found = name === undefined ? undefined : row[plainName(name)];
    if (found === undefined || found === null) return undefined;
    if (typeof found === "object") throw new GaiaError(`${where}: "${name}" must be text or a number.`);
    return String(found);
  };
  const question = cell(columns.question);
  if (!question?.trim())
    throw new GaiaError(`${where}: "${columns.question}" is ${question === undefined ? "missing" : "empty"}.`);
  const gold = cell(columns.answer) ?? "";
  const fileName = cell(columns.file)?.trim() || cell("file_path")?.trim().split(/[\\/]/).at(-1);
  return {
    id: cell(columns.id)?.trim() || `task-${position}`,
    level: levelOf(cell(columns.level)?.trim() || "1", columns, where),
    question: question.replace(/\r\n/g, "\n"),
    gold: ["", "?"].includes(gold.trim()) ? null : gold,
    fileName: attachmentName(fileName, where),
    steps: stepsSchema.safeParse(row.annotatormetadata).data?.steps || null,
  };
}

function withPlainKeys(value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [plainName(key), inner]));
}

function levelOf(text: string, columns: Columns, where: string): Level {
  try {
    const level = parseLevel(text);
    if (level) return level;
  } catch {
    // A row gets a message of its own, since `all` is no choice there.
  }
  throw new GaiaError(
    `${where}: "${columns.level}" must be 1, 2 or 3, not "${oneLine(text, 12)}". To ignore that column, add --columns level=none.`,
  );
}

function attachmentName(given: string | undefined, where: string): string | null {
  if (!given) return null;
  const name = given.replaceAll("\\", "/").replace(/^(\.\/)+/, "");
  if (/^(\/|[a-z]:)|\0/i.test(name) || name.split("/").includes("..")) {
    throw new GaiaError(`${where}: the attachment "${oneLine(given, 80)}" must be inside the metadata's folder.`);
  }
  return name;
}
