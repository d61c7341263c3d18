import {
  appendFileSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { attempt } from "es-toolkit";
import { codeOf, GaiaError, messageOf, UsageError } from "../../core/contract/errors.js";
import { isRunFolder, withoutTornLine } from "./reader.js";

type Content = string | Uint8Array | Iterable<string>;

/** Writes a file whole or not at all. Given pieces, it holds only one at a time in memory. */
export function writeWhole(path: string, content: Content): void {
  let draft: string | undefined;
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    // A device or a pipe, such as /dev/stdout, must be written to and not replaced.
    if (existing && !existing.isFile()) return void writeContent(path, content);
    const target = existing ? realpathSync(path) : path;
    mkdirSync(dirname(target), { recursive: true });
    draft = `${target}.${process.pid}.tmp`;
    writeContent(draft, content);
    renameSync(draft, target);
  } catch (error) {
    attempt(() => draft && rmSync(draft));
    throw writeFailure(path, error);
  }
}

export function writeJson(path: string, value: object): void {
  writeWhole(path, `${JSON.stringify(value, null, 2)}\n`);
}

export function lineOf(value: object): string {
  return `${JSON.stringify(value)}\n`;
}

/** A replacer for JSON that other programs read. Python's parsers refuse half of a surrogate pair. */
export function wellFormed(_: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}

function writeContent(path: string, content: Content): void {
  const pieces = typeof content === "string" || content instanceof Uint8Array ? [content] : content;
  const file = openSync(path, "w");
  try {
    for (const piece of pieces) writeFileSync(file, piece);
  } finally {
    closeSync(file);
  }
}

const reasons: Record<string, string> = {
  ENOSPC: "the disk is full. Free some space.",
  EDQUOT: "the disk quota is used up. Free some space.",
  EFBIG: "the file has reached the system's size limit.",
  EACCES: "permission is denied. Choose a place that you may write to.",
  EROFS: "the file system is read-only. Choose another place.",
  EISDIR: "it is a folder. Name a file.",
  EEXIST: "a file is in the way. Choose another place.",
  ENOTDIR: "a file is in the way. Choose another place.",
};

/** Words a system error for a person. Any other error is a fault of ours, and stays as it is. */
export function writeFailure(path: string, error: unknown, sequel = ""): unknown {
  const code = codeOf(error);
  if (error instanceof GaiaError || !code) return error;
  return new GaiaError(`Cannot write ${path}: ${reasons[code] ?? `${messageOf(error)}.`}${sequel}`, { cause: error });
}

/** For a file that a person names: a slip of the tab key must not replace what hours of running produced. */
export function writeExport(path: string, content: Content): void {
  refuseRunFile(path);
  writeWhole(path, content);
}

/** What a run is read from. */
export const RECORD_FILES = ["environment.json", "tasks.jsonl", "matrix.jsonl", "unscored.jsonl", "probes.jsonl"];
export const DERIVED_FILES = ["summary.json", "matrix.csv", "report.html"];
/** All that a run writes. */
export const RUN_ENTRIES = [...RECORD_FILES, ...DERIVED_FILES, "run.log", "diagnoses.jsonl", "traces/", "images/"];

const PROTECTED = [...RUN_ENTRIES, ".gitignore"].map((name) => basename(name)).filter((name) => name !== "report.html");

export function refuseRunFile(path: string): void {
  if (isRunFile(path)) throw new UsageError(`${path} is part of a run. Choose another --out.`);
}

export function isRunFile(path: string): boolean {
  const real = existsSync(path) && statSync(path).isFile() ? realpathSync(path) : resolve(path);
  for (let entry = real; entry !== dirname(entry); entry = dirname(entry)) {
    // Some systems ignore the case of names.
    if (PROTECTED.includes(basename(entry).toLowerCase()) && isRunFolder(dirname(entry))) return true;
  }
  return false;
}

/** Removes what a kill left of a file's last line, so that the next line is sound. */
export function dropTornLine(path: string): void {
  if (!existsSync(path)) return;
  const whole = readFileSync(path);
  const sound = withoutTornLine(whole);
  if (sound.length < whole.length) truncateSync(path, sound.length);
  if (sound.lastIndexOf("\n") < sound.length - 1) appendFileSync(path, "\n");
}
