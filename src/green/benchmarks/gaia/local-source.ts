import { readdir, realpath, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import type { Level, Split } from "../../../core/contract/benchmark.js";
import { GaiaError, UsageError } from "../../../core/contract/errors.js";
import { checksumOf } from "../../../core/hub/checksums.js";
import { isRunFile } from "../../store/files.js";
import { isRunFolder } from "../../store/reader.js";
import { metadataNames, type ReadOptions, readTasks } from "../task-file/read.js";
import { isHidden } from "../task-file/row.js";
import { type TaskSource, withChecksums } from "./source.js";

interface LocalOptions extends ReadOptions {
  keyFiles?: string[];
  /** Its attachments change only with the product, so they need not be read for its revision. */
  isOurs?: boolean;
}

/** `path` is a copy of the repository, a split's folder, or one file of tasks. */
export async function localSource(
  path: string,
  split: Split,
  level: Level | null,
  options: LocalOptions,
): Promise<TaskSource> {
  const metadata = await findMetadata(resolve(path), split, level);
  const folder = dirname(metadata);
  const set = await readTasks([metadata], options);
  const folderName = basename(folder).toLowerCase();
  const checksum = async (fileName: string): Promise<string | undefined> => {
    if (options.isOurs) return undefined;
    const file = await findFile(folder, fileName.split("/"));
    // An attachment that cannot be read is an error only once its task is selected.
    return file ? checksumOf(file, "sha256", options.signal).catch(() => "unreadable") : "missing";
  };
  return {
    name: "local",
    ...(await withChecksums(set, checksum)),
    split: folderName === "test" || folderName === "validation" ? folderName : split,
    folder,
    attachment: async (fileName) => {
      const file = await findFile(folder, fileName.split("/"));
      if (file) await checkSendable(file, metadata, options.keyFiles ?? []);
      return file;
    },
  };
}

async function findMetadata(path: string, split: Split, level: Level | null): Promise<string> {
  const found = await stat(path).catch(() => undefined);
  if (found?.isFile()) return path;
  if (!found) {
    throw new UsageError(
      `There is no dataset at ${path}. --dataset takes gaia, practice, shop, hf:OWNER/REPO, a folder or a file.`,
    );
  }
  for (const folders of [["2023", split], [split], []]) {
    for (const name of metadataNames(level)) {
      const file = await findFile(path, [...folders, name]);
      if (file) return file;
    }
  }
  throw new UsageError(`Found no metadata.parquet or metadata.jsonl in ${path}, nor in its 2023/${split} or ${split}.`);
}

/** A dataset that was made on Windows or macOS may spell a name in another letter case or Unicode form. */
async function findFile(folder: string, [name, ...deeper]: string[]): Promise<string | undefined> {
  if (name === undefined) return (await stat(folder).catch(() => undefined))?.isFile() ? folder : undefined;
  const exact = await findFile(join(folder, name, ...deeper), []);
  if (exact) return exact;
  const fold = (text: string): string => text.normalize().toLowerCase();
  const names = await readdir(folder).catch((): string[] => []);
  const alike = names.includes(name) ? [name] : names.filter((other) => fold(other) === fold(name));
  return alike.length === 1 ? findFile(join(folder, ...alike), deeper) : undefined;
}

/** Refuses an attachment that could give an agent keys or answers. `keyFiles` are those that the settings name. */
async function checkSendable(file: string, metadata: string, keyFiles: string[]): Promise<void> {
  const target = await realpath(file);
  const folder = await realpath(dirname(metadata));
  const store = dirname(await realpath(metadata));
  const refuse = (what: string): GaiaError => new GaiaError(`${file} ${what}, so it cannot be an attachment.`);
  const isMetadata = [file, target].some((path) => /^metadata(\.level\d)?\.(parquet|jsonl)$/i.test(basename(path)));
  if (isMetadata || (await isSameFile(file, metadata))) throw refuse("holds the answers");
  for (const keyFile of keyFiles) if (await isSameFile(file, keyFile)) throw refuse("holds your keys");
  // In the Hub's cache every file is a link to a blob.
  if (basename(store) === "blobs" && dirname(target) === store) return;
  const inside = relative(folder, target);
  if (inside.split(sep)[0] === ".." || isAbsolute(inside))
    throw new GaiaError(`The attachment ${file} is a link that leaves its folder. Put a copy of the file there.`);
  if (isHidden(inside)) throw refuse("is a link to a hidden file");
  const isReport = basename(target).toLowerCase() === "report.html" && isRunFolder(dirname(target));
  if (isReport || isRunFile(target)) throw refuse("is a file of a run, which holds answers");
}

/** Through hard links too. */
async function isSameFile(...paths: [string, string]): Promise<boolean> {
  const [one, other] = await Promise.all(paths.map((path) => stat(path, { bigint: true }).catch(() => undefined)));
  return one !== undefined && one.ino > 0 && one.ino === other?.ino && one.dev === other.dev;
}
