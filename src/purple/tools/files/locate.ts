import { constants } from "node:fs";
import { open, readdir, readlink, realpath, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { GaiaError } from "../../../core/contract/errors.js";
import { checkFileSize } from "../../../documents/limits.js";

export interface TaskFile {
  /** Relative to the task's folder, with forward slashes. */
  name: string;
  /** What the path goes on to name inside the file, which is then an archive. */
  member: string;
  /** Changes when the file does, since the model's code can write to it. */
  version: string;
  size: number;
  bytes(): Promise<Uint8Array>;
}

/** The file that a model means. Nothing outside the folder is ever opened, through a link or otherwise. */
export async function locate(folder: string, given: string): Promise<TaskFile> {
  const path = given
    .trim()
    .replace(/^(["'`])(.*)\1$/, "$2")
    .replace(/^file:\/\//, "")
    .replaceAll("\\", "/");
  if (/^https?:\/\//i.test(path)) throw new GaiaError("That is a web address, not a file. Use read_page for it.");
  const exact = path.includes("\0") ? undefined : await fileOnPath(folder, resolve(folder, path));
  if (exact) return exact;
  const names = await listFiles(folder);
  const alike = names.filter((name) => folded(name) === folded(path));
  const guess = alike.length === 1 && alike[0] ? await fileOnPath(folder, join(folder, alike[0])) : undefined;
  if (guess) return guess;
  const cause = isInside(folder, resolve(folder, path)) ? "is not a file in" : "is outside";
  const more = names.length > 40 ? ", …" : "";
  const there = names.length > 0 ? `Its files: ${names.slice(0, 40).join(", ")}${more}` : "It holds no files.";
  throw new GaiaError(`"${path.slice(0, 200)}" ${cause} the task's folder. ${there}`);
}

function folded(path: string): string {
  return basename(path).normalize().toLowerCase();
}

function isInside(folder: string, path: string): boolean {
  const rest = relative(folder, path);
  return rest.split(sep)[0] !== ".." && !isAbsolute(rest);
}

async function fileOnPath(folder: string, whole: string): Promise<TaskFile | undefined> {
  for (let path = whole; path !== folder && isInside(folder, path); path = dirname(path)) {
    const real = await realpath(path).catch(() => undefined);
    if (real === undefined) continue;
    const name = relative(folder, path).replaceAll(sep, "/");
    if (!isInside(folder, real)) throw leavesFolder(name);
    const stats = await stat(real);
    if (!stats.isFile()) return undefined;
    const member = relative(path, whole).replaceAll(sep, "/");
    const version = `${stats.ino}:${stats.size}:${stats.ctimeMs}`;
    return { name, member, version, size: stats.size, bytes: () => readInside(folder, real, name) };
  }
  return undefined;
}

function leavesFolder(name: string): GaiaError {
  return new GaiaError(`${name} is a link that leads outside the task's folder, so it is not read.`);
}

/** The model's code may swap a folder for a link at any moment, so the file is checked again once it is open. */
async function readInside(folder: string, path: string, name: string): Promise<Uint8Array> {
  await using file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  const stats = await file.stat();
  const opened = await readlink(`/proc/self/fd/${file.fd}`).catch(() => realpath(path));
  if (!stats.isFile() || !isInside(folder, opened)) throw leavesFolder(name);
  checkFileSize(name, stats.size);
  return await file.readFile();
}

/** Nearest first, and only so many: the model's code can make any number. */
async function listFiles(folder: string): Promise<string[]> {
  const names: string[] = [];
  const folders = [""];
  for (const [visited, inner] of folders.entries()) {
    if (names.length > 1000 || visited > 100) break;
    for (const entry of await readdir(join(folder, inner), { withFileTypes: true }).catch(() => [])) {
      if (entry.isFile()) names.push(inner + entry.name);
      else if (entry.isDirectory() && !entry.name.startsWith(".")) folders.push(`${inner}${entry.name}/`);
    }
  }
  return names;
}
