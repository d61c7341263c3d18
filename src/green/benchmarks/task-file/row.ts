import type { BenchmarkTask, Level } from "../../../core/contract/benchmark.js";
import { parseLevel } from "../../../core/contract/benchmark.js";
import type { ColumnChoices } from "../../../core/settings/table/evaluation.js";
import { oneLine } from "../../../core/text/terminal-text.js";
import { type Cells, isObject, withPlainKeys } from "./cells.js";
import type { Columns } from "./columns.js";
import { goldOf } from "./gold.js";
import { imageName, imageOf } from "./image.js";

/** A task without an id is named after its `position`, which counts from 0. `image` is one that the row itself holds. */
export async function parseRow(
  cells: Cells,
  columns: Columns,
  choices: ColumnChoices,
  position: number,
): Promise<{ task: BenchmarkTask; image?: Buffer }> {
  const question = cells.text(columns.question);
  if (!question?.trim()) throw cells.error(`"${columns.question}" is ${question === undefined ? "missing" : "empty"}.`);
  const file = cells.text(columns.file)?.trim() || cells.text(columns.filePath)?.trim().split(/[\\/]/).at(-1);
  const notes = cells.value(columns.notes);
  const steps = isObject(notes) && withPlainKeys(notes).get("steps");
  const task = {
    id: cells.text(columns.id)?.trim() || `task-${position}`,
    level: levelOf(cells, columns.level),
    question: question.replace(/\r\n/g, "\n"),
    ...goldOf(cells, columns, choices.aliases === "none"),
    fileName: file ? attachmentName(file, cells) : null,
    steps: (typeof steps === "string" && steps) || null,
  };
  const image = imageOf(cells, columns.image);
  if (!image || image === file) return { task };
  if (typeof image === "string" && /^https?:\/\//i.test(image))
    return { task: { ...task, question: `${task.question.trimEnd()}\n\nThe image is at ${image}` } };
  if (file) {
    throw cells.error(
      `it has both a file and an "${columns.image}", and a task takes one attachment. Add --columns image=none or file=none.`,
    );
  }
  if (typeof image === "string") return { task: { ...task, fileName: attachmentName(image, cells) } };
  return { task: { ...task, fileName: await imageName(image, cells, columns.image) }, image };
}

function levelOf(cells: Cells, column: string | undefined): Level {
  const text = cells.text(column)?.trim() || "1";
  try {
    const level = parseLevel(text);
    if (level) return level;
  } catch {
    // A row gets a message of its own, since `all` is no choice there.
  }
  throw cells.error(
    `"${column}" must be 1, 2 or 3, not "${oneLine(text, 12)}". To ignore that column, add --columns level=none.`,
  );
}

function attachmentName(given: string, cells: Cells): string {
  const name = given.replaceAll("\\", "/").replace(/^(\.\/)+/, "");
  const refuse = (why: string): Error => cells.error(`the attachment "${oneLine(given, 80)}" ${why}.`);
  if (/^(\/|[a-z]:)|\0/i.test(name) || name.split("/").includes(".."))
    throw refuse("must be inside the metadata's folder");
  if (isHidden(name)) throw refuse("is a hidden or .env file, which may hold keys, so it is never sent");
  return name;
}

/** For a relative path. */
export function isHidden(path: string): boolean {
  return /(^|[\\/])\.[^\\/]|\.env$/i.test(path);
}
