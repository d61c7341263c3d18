import { rmSync } from "node:fs";
import { chmod, mkdtemp, readdir, realpath, rm, rmdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { codeOf } from "../contract/errors.js";

let root: Promise<string> | undefined;

/** A new private folder, removed when the process exits at the latest. */
export async function makeScratchFolder(prefix: string): Promise<string> {
  root ??= makeRoot().catch((error: unknown) => {
    root = undefined;
    throw error;
  });
  return mkdtemp(join(await root, `${prefix}-`));
}

/** Removes a folder even when a model's code has made parts of it read-only. */
export async function removeFolder(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 3 });
  // Most tasks leave their folder empty, and then one call does.
  await rmdir(folder)
    .catch(remove)
    .catch(() => makeWritable(folder).then(remove));
}

async function makeWritable(folder: string): Promise<void> {
  await chmod(folder, 0o700);
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) await makeWritable(join(folder, entry.name));
  }
}

async function makeRoot(): Promise<string> {
  const folder = await mkdtemp(join(await realpath(tmpdir()), `gaia-scratch-${process.pid}-`));
  process.once("exit", () => {
    try {
      rmSync(folder, { recursive: true, force: true });
    } catch {
      // The next process sweeps it.
    }
  });
  await sweepScratch();
  return folder;
}

/** A process that was killed could not remove its folder, and the folder may hold gated files. */
export async function sweepScratch(): Promise<void> {
  const parent = tmpdir();
  for (const name of await readdir(parent).catch(() => [])) {
    const pid = /^gaia-scratch-(\d+)-/.exec(name)?.[1];
    if (pid && !isAlive(Number(pid))) await rm(join(parent, name), { recursive: true, force: true }).catch(() => {});
  }
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}
