import { randomUUID } from "node:crypto";
import { readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isAlive } from "../process/scratch.js";

// `gaia wrap` is not told where the tasks come from, and no agent may be. So an evaluator leaves a note on this machine.

/** Not TMPDIR, which can differ between two terminals. */
const FOLDER = "/tmp";

/** Keeps a dataset from every confined command of this user until `close`. A machine without /tmp confines none. */
export async function announceDataset(path: string): Promise<{ close(): Promise<void> }> {
  const note = join(FOLDER, `gaia-dataset-${process.pid}-${randomUUID()}`);
  await writeFile(note, path, { mode: 0o600, flag: "wx" }).catch(() => {});
  return { close: () => rm(note, { force: true }).catch(() => {}) };
}

/** The notes of killed evaluators are removed on the way. */
export async function announcedDatasets(): Promise<string[]> {
  const notes = (await readdir(FOLDER).catch(() => [])).filter((name) => /^gaia-dataset-\d+-/.test(name));
  const read = (name: string): Promise<unknown> =>
    isAlive(Number(name.split("-")[2])) ? readFile(join(FOLDER, name), "utf8") : rm(join(FOLDER, name));
  const paths = await Promise.all(notes.map((name) => read(name).catch(() => {})));
  return paths.filter((path): path is string => typeof path === "string" && path !== "");
}
