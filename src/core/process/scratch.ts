import { createHash, randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { chmod, lstat, mkdtemp, readdir, realpath, rename, rm, utimes } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import { join, sep } from "node:path";
import { codeOf } from "../contract/errors.js";
import { lazy } from "./waiting.js";

const TOUCH_INTERVAL_MS = 60_000;
const ABANDONED_AFTER_MS = 86_400_000;

/** The folder that holds all of this process's scratch folders. It is removed when the process exits. */
export const scratchRoot = lazy(makeRoot);

/** A new private folder, removed when the process exits at the latest. */
export async function makeScratchFolder(prefix: string): Promise<string> {
  return mkdtemp(join(await scratchRoot(), `${prefix}-`));
}

/** The same for one that is often not needed. `path` makes it at first use. */
export async function lazyScratchFolder(prefix: string): Promise<{ path(): string; remove(): Promise<void> }> {
  const start = join(await scratchRoot(), `${prefix}-`);
  let folder: string | undefined;
  return {
    path: () => (folder ??= mkdtempSync(start)),
    remove: async () => void (folder && (await removeFolder(folder))),
  };
}

/**
 * Removes a folder, even one that a model's code has made read-only or deeper than a path can be long. It never
 * rejects: a clean-up must not cost a task its answer, and what is left goes with the scratch root.
 */
export async function removeFolder(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 3 });
  await remove()
    .catch(() => flatten(folder).then(remove))
    .catch(() => {});
}

/** Makes every folder inside `top` writable, and moves it directly under `top`. Names are bytes: any may occur. */
async function flatten(top: string): Promise<void> {
  await chmod(top, 0o700);
  const pending = [top];
  for (const folder of pending) {
    for (const name of await readdir(folder, { encoding: "buffer" })) {
      const path = Buffer.concat([Buffer.from(folder + sep), name]);
      if (!(await lstat(path)).isDirectory()) continue;
      const moved = join(top, randomUUID());
      await chmod(path, 0o700);
      await rename(path, moved);
      pending.push(moved);
    }
  }
}

async function makeRoot(): Promise<string> {
  const folder = await mkdtemp(join(await realpath(tmpdir()), `gaia-scratch-n${pidNamespace()}-${process.pid}-`));
  setInterval(() => utimes(folder, new Date(), new Date()).catch(() => {}), TOUCH_INTERVAL_MS).unref();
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

/**
 * Removes the scratch roots of processes that were killed, since they may hold gated files. A pid means nothing
 * outside its namespace, so another container's or machine's root goes only when its owner has stopped touching it.
 */
export async function sweepScratch(parent: string = tmpdir()): Promise<void> {
  const ownNamespace = pidNamespace();
  for (const name of await readdir(parent).catch(() => [])) {
    const [, namespace, pid] = /^gaia-scratch-(?:n(\w+)-)?(\d+)-/.exec(name) ?? [];
    const stats = pid ? await lstat(join(parent, name)).catch(() => undefined) : undefined;
    if (!stats?.isDirectory() || stats.uid !== (process.getuid?.() ?? stats.uid)) continue;
    const isAbandoned =
      namespace === ownNamespace ? !isAlive(Number(pid)) : Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS;
    if (isAbandoned) await removeFolder(join(parent, name));
  }
}

/** Equal for processes that see each other's pids. */
function pidNamespace(): string {
  let identity: string;
  try {
    identity = readFileSync("/proc/sys/kernel/random/boot_id", "utf8") + readlinkSync("/proc/self/ns/pid");
  } catch {
    identity = hostname();
  }
  return createHash("sha256").update(identity).digest("hex").slice(0, 8);
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}
