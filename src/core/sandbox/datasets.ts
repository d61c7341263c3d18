import { readdir, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { makeScratchFolder, removeFolder } from "../process/scratch.js";

// `gaia wrap` is not told where the tasks come from, and no agent may be. So an evaluator leaves a note on this machine.

/** Keeps a dataset from every confined command of this user until `close`. */
export async function announceDataset(path: string): Promise<{ close(): Promise<void> }> {
  const folder = await makeScratchFolder("dataset");
  await writeFile(join(folder, "path"), path);
  return { close: () => removeFolder(folder) };
}

export async function announcedDatasets(): Promise<string[]> {
  const within = async (folder: string, prefix: string): Promise<string[]> =>
    (await readdir(folder).catch(() => [])).filter((name) => name.startsWith(prefix)).map((name) => join(folder, name));
  const roots = await within(tmpdir(), "gaia-scratch-");
  const notes = (await Promise.all(roots.map((root) => within(root, "dataset-")))).flat();
  const paths = await Promise.all(notes.map((note) => readFile(join(note, "path"), "utf8").catch(() => "")));
  return paths.filter(Boolean);
}
