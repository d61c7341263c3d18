import { readdir, realpath, stat } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import type { Level, Split } from "../../../core/contract/benchmark.js";
import { GaiaError, UsageError } from "../../../core/contract/errors.js";
import { metadataNames, type ReadOptions, readTasks, revisionOf } from "./metadata.js";
import type { Source } from "./source.js";

/** `path` is a copy of the repository, a split's folder, or one file of tasks. */
export async function localSource(
  path: string,
  split: Split,
  level: Level | null,
  options?: ReadOptions,
): Promise<Source> {
  const metadata = await findMetadata(resolve(path), split, level);
  const folder = dirname(metadata);
  const tasks = await readTasks([metadata], options);
  const folderName = basename(folder).toLowerCase();
  return {
    name: "local",
    revision: revisionOf(tasks),
    split: folderName === "test" || folderName === "validation" ? folderName : split,
    folder,
    tasks,
    attachment: async (fileName) => {
      const file = await findFile(folder, fileName.split("/"));
      if (file) await checkSendable(file, metadata);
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
  const fold = (text: string): string => text.normalize().toLowerCase();
  const names = await readdir(folder).catch((): string[] => []);
  const alike = names.includes(name) ? [name] : names.filter((other) => fold(other) === fold(name));
  return alike.length === 1 ? findFile(join(folder, ...alike), deeper) : undefined;
}

/** A link may lead only where the metadata's own does, as in the Hub's cache, whose files are all links. */
async function checkSendable(file: string, metadata: string): Promise<void> {
  const [target, metadataTarget, folder] = [await realpath(file), await realpath(metadata), dirname(metadata)];
  if (target === metadataTarget || /^metadata(\.level\d)?\.(parquet|jsonl)$/i.test(basename(file))) {
    throw new GaiaError(`${file} holds the answers, so it cannot be an attachment.`);
  }
  const inBlobs = dirname(target) === dirname(metadataTarget);
  if (!inBlobs && !target.startsWith(join(await realpath(folder), sep))) {
    throw new GaiaError(`The attachment ${file} is a link that leaves its folder. Put a copy of the file there.`);
  }
}
