import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { attempt } from "es-toolkit";
import { type BenchmarkTask, type Level, parseLevel } from "../../../core/contract/benchmark.js";
import type { ColumnChoices } from "../../../core/settings/table/evaluation.js";
import { oneLine } from "../../../core/text/terminal-text.js";
import { type Cells, isObject, itemsOf, withPlainKeys } from "./cells.js";
import { type Columns, isGaiaFormat } from "./columns.js";

/** No path is this long without a dot. */
const MIN_BASE64_CHARS = 64;

const BASE64 = /^[A-Za-z\d+/]+={0,2}$/;
/** A shorter question without spaces may be a word or a sum. */
const MIN_CIPHERTEXT_CHARS = 16;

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
  // A row gets a message of its own, since `all` is no choice there.
  const [, level] = attempt(() => parseLevel(text));
  if (level) return level;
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

/** The right answers of a row. With `listsAreWhole`, a list in the answer's cell is one answer with several parts. */
function goldOf(cells: Cells, columns: Columns, listsAreWhole: boolean): Pick<BenchmarkTask, "gold" | "aliases"> {
  const answers = [...answersIn(cells, columns, listsAreWhole), ...aliasesIn(cells, columns.aliases)];
  const [gold = null, ...others] = new Set(answers.filter((answer) => !["", "?"].includes(answer.trim())));
  // To the official scorer, an alias of punctuation alone equals an empty answer.
  const aliases = others.filter((alias) => /[^\s!-/:-@[-`{-~]/.test(alias));
  return aliases.length > 0 ? { gold, aliases } : { gold };
}

function answersIn(cells: Cells, columns: Columns, listsAreWhole: boolean): string[] {
  const value = cells.value(columns.answer);
  // As in TriviaQA.
  if (isObject(value) && value.aliases)
    return [value.value, value.aliases].flatMap((each) => itemsOf([each].flat()) ?? []);
  // `[1, 2]` as text is an answer in its own right, and so is any text of GAIA's.
  const isText = typeof value === "string" && (isGaiaFormat(columns) || !/['"]/.test(value));
  const items = isText ? undefined : itemsOf(value);
  if (!items) return [cells.text(columns.answer) ?? ""];
  if (items.length <= 1 || listsAreWhole) return [items.join(", "), ...(typeof value === "string" ? [value] : [])];
  const flag = JSON.stringify(`aliases=${oneLine(columns.answer ?? "", 40)}`);
  throw cells.error(
    `"${columns.answer}" holds a list. If any one of its items is a right answer, add --columns ${flag}. ` +
      "If the answer is the whole list, add --columns aliases=none.",
  );
}

function aliasesIn(cells: Cells, column: string | undefined): string[] {
  const value = cells.value(column);
  // SQuAD's are `{"text": […]}`.
  return itemsOf(isObject(value) ? value.text : value) ?? [cells.text(column) ?? ""];
}

/** From a data URL, base64, bytes, a path, an address, or the Hub's `{bytes, path}`: the picture, or where it is. */
function imageOf(cells: Cells, column: string | undefined): Buffer | string | undefined {
  const cell = cells.value(column);
  const [first, ...others] = Array.isArray(cell) ? cell : (itemsOf(cell) ?? [cell]);
  if (others.length > 0) throw cells.error(`"${column}" holds several images, and a task takes one attachment.`);
  const value: unknown = isObject(first)
    ? (first.bytes ?? first.path ?? first.src ?? ("bytes" in first ? "" : first))
    : first;
  if (value instanceof Uint8Array) return value.length > 0 ? Buffer.from(value) : undefined;
  if (value === undefined || value === null) return undefined;
  if (typeof value !== "string")
    throw cells.error(`"${column}" holds no image. To ignore it, add --columns image=none.`);
  const text = value.trim();
  const [head = ""] = /^data:[^,]{0,100};base64,/i.exec(text) ?? [];
  const isBase64 = head || (text.length >= MIN_BASE64_CHARS && !/[^A-Za-z\d+/=\s]/.test(text));
  return isBase64 ? Buffer.from(text.slice(head.length), "base64") : text || undefined;
}

async function imageName(bytes: Buffer, cells: Cells, column: string | undefined): Promise<string> {
  const found = await (await import("file-type")).fileTypeFromBuffer(bytes).catch(() => undefined);
  const extension = bytes.subarray(0, 1000).includes("<svg") ? "svg" : found?.ext;
  if (extension) return `image.${extension}`;
  throw cells.error(`"${column}" holds no image of a known format. To ignore it, add --columns image=none.`);
}

/**
 * BrowseComp keeps its rows out of training data: question and answer are base64 of the text XOR the SHA-256 of the
 * row's `canary`, repeated. Many other sets have a canary beside plain text, and their cells come back as they are.
 */
export function decrypted(cells: Cells, { canary, question, answer }: Columns): Cells {
  const password = cells.value(canary);
  const sample = cells.text(question)?.trim() ?? "";
  if (typeof password !== "string" || !password || sample.length < MIN_CIPHERTEXT_CHARS || !isBase64(sample))
    return cells;
  const key = createHash("sha256").update(password).digest();
  const text = (column: string | undefined): string | undefined => {
    const stored = cells.text(column);
    if (!stored?.trim() || (column !== question && column !== answer)) return stored;
    const bytes = Buffer.from(stored, "base64").map((byte, at) => byte ^ (key[at % key.length] ?? 0));
    if (isBase64(stored.trim()) && isUtf8(bytes)) return Buffer.from(bytes).toString();
    throw cells.error(
      `"${column}" looks encrypted, but its "${canary}" does not decrypt it as BrowseComp's does. Decrypt the file first.`,
    );
  };
  return { ...cells, text, value: (column) => (column === answer ? text(column) : cells.value(column)) };
}

/** Base64 of bytes that are no text, as where a set's key is not in the file. */
export function looksEncrypted(question: string): boolean {
  const isMixed = /[a-z]/.test(question) && /[A-Z]/.test(question) && /[\d+/=]/.test(question);
  return (
    question.length >= MIN_CIPHERTEXT_CHARS && isMixed && isBase64(question) && !isUtf8(Buffer.from(question, "base64"))
  );
}

function isBase64(text: string): boolean {
  return text.length % 4 === 0 && BASE64.test(text);
}
