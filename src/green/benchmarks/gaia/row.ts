import { z } from "zod";
import type { BenchmarkTask, Level } from "../../../core/contract/benchmark.js";
import { GaiaError } from "../../../core/contract/errors.js";
import { parseLevel } from "../../../core/contract/level.js";
import { oneLine } from "../../../core/text/terminal-text.js";

/** Exporters turn `"17"` into a number, and parquet's integers arrive as BigInt. */
function column(name: string): z.ZodType<string> {
  const error = ({ input }: { input?: unknown }): string =>
    input === undefined || input === null ? `"${name}" is missing` : `"${name}" must be text or a number`;
  return z.union([z.string(), z.number(), z.bigint()], { error }).transform(String);
}

function filled(name: string): z.ZodType<string> {
  return column(name).refine((text) => text.trim() !== "", `"${name}" is empty`);
}

/** The keys are GAIA's column names, as `withPlainKeys` spells them. */
const rowSchema = z.object(
  {
    taskid: filled("task_id"),
    question: filled("Question"),
    level: filled("Level"),
    finalanswer: column("Final answer").nullish(),
    filename: column("file_name").nullish(),
    filepath: column("file_path").nullish(),
    annotatormetadata: z
      .preprocess(withPlainKeys, z.object({ steps: z.string() }))
      .nullish()
      .catch(null),
  },
  { error: "a task must be a JSON object" },
);

/** `where` names the file and line, for messages. */
export function parseRow(value: unknown, where: string): BenchmarkTask {
  const parsed = rowSchema.safeParse(withPlainKeys(value));
  if (!parsed.success) throw new GaiaError(`${where}: ${parsed.error.issues.map((each) => each.message).join("; ")}.`);
  const row = parsed.data;
  const gold = row.finalanswer ?? "";
  return {
    id: row.taskid.trim(),
    level: levelOf(row.level, where),
    question: row.question.replace(/\r\n/g, "\n"),
    gold: ["", "?"].includes(gold.trim()) ? null : gold,
    fileName: attachmentName(row.filename?.trim() || row.filepath?.trim().split(/[\\/]/).at(-1), where),
    steps: row.annotatormetadata?.steps || null,
  };
}

/** `Final answer`, `final_answer` and `FinalAnswer` are one column. */
function withPlainKeys(value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  const plain = (key: string): string => key.toLowerCase().replace(/[\s_-]/g, "");
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [plain(key), inner]));
}

function levelOf(text: string, where: string): Level {
  try {
    const level = parseLevel(text);
    if (level) return level;
  } catch {
    // A row gets a message of its own, since `all` is no choice there.
  }
  throw new GaiaError(`${where}: "Level" must be 1, 2 or 3, not "${oneLine(text, 12)}".`);
}

function attachmentName(given: string | undefined, where: string): string | null {
  if (!given) return null;
  const name = given.replaceAll("\\", "/").replace(/^(\.\/)+/, "");
  if (/^(\/|[a-z]:)|\0/i.test(name) || name.split("/").includes("..")) {
    throw new GaiaError(`${where}: the attachment "${oneLine(given, 80)}" must be inside the metadata's folder.`);
  }
  return name;
}
