import { realpath, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, relative, sep } from "node:path";
import { GaiaError } from "../../../core/contract/errors.js";
import { isRunFile } from "../../store/files.js";
import { isRunFolder } from "../../store/reader.js";
import { isHidden } from "../task-file/row.js";

/** Refuses an attachment that could give an agent keys or answers. `keyFiles` are those that the settings name. */
export async function checkSendable(file: string, metadata: string, keyFiles: string[]): Promise<void> {
  const [target, folder, store] = await Promise.all([
    realpath(file),
    realpath(dirname(metadata)),
    realpath(metadata).then(dirname),
  ]);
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
