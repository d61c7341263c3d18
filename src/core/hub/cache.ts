import { randomUUID } from "node:crypto";
import { copyFile, link, mkdir, readdir, readFile, rename, stat, symlink, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { GaiaError } from "../contract/errors.js";
import type { Hub, Repo, Snapshot } from "./client.js";

/** Holds `refs/`, `blobs/` and `snapshots/`, laid out as Hugging Face's Python tools do. */
export function repoFolder(hub: Hub, repo: Repo): string {
  return join(hub.cache, [`${repo.type}s`, ...repo.name.split(/[\\/]/)].join("--"));
}

/** Where a file of the snapshot is, or will be. */
export function snapshotPath(hub: Hub, snapshot: Snapshot, path: string): string {
  if (path.split(/[\\/]/).includes("..")) throw new GaiaError(`The path ${path} leaves ${snapshot.name}.`);
  return join(repoFolder(hub, snapshot), "snapshots", snapshot.revision, path);
}

/** A file's path, if all of it is in the cache. */
export async function cachedFile(hub: Hub, snapshot: Snapshot, path: string): Promise<string | undefined> {
  const local = snapshotPath(hub, snapshot, path);
  return (await sizeOf(local)) === undefined ? undefined : local;
}

/** The snapshots that the cache holds some files of: the main branch's first, then the newest first. */
export async function cachedSnapshots(hub: Hub, repo: Repo): Promise<Snapshot[]> {
  const folder = repoFolder(hub, repo);
  const main = (await readFile(join(folder, "refs", "main"), "utf8").catch(() => "")).trim();
  const revisions = (await readdir(join(folder, "snapshots")).catch(() => [])).filter((name) => /^\w{40}$/.test(name));
  const ranked = await Promise.all(
    revisions.map(async (revision) => ({
      revision,
      rank: revision === main ? Infinity : (await stat(join(folder, "snapshots", revision))).mtimeMs,
    })),
  );
  return ranked.sort((a, b) => b.rank - a.rank).map(({ revision }) => ({ type: repo.type, name: repo.name, revision }));
}

/** Records that the main branch is at this snapshot. */
export function recordMain(hub: Hub, snapshot: Snapshot): Promise<void> {
  return atomically(join(repoFolder(hub, snapshot), "refs", "main"), (draft) => writeFile(draft, snapshot.revision));
}

/** Windows without developer mode, and some mounted disks, have no symbolic links. */
export function linkBlob(blob: string, path: string): Promise<void> {
  return atomically(path, (draft) =>
    symlink(relative(dirname(path), blob), draft)
      .catch(() => link(blob, draft))
      .catch(() => copyFile(blob, draft)),
  );
}

export function copyBlob(path: string, blob: string): Promise<void> {
  return atomically(blob, (draft) => copyFile(path, draft));
}

export async function sizeOf(path: string): Promise<number | undefined> {
  const found = await stat(path).catch(() => undefined);
  return found?.isFile() ? found.size : undefined;
}

async function atomically(path: string, make: (draft: string) => Promise<void>): Promise<void> {
  const draft = join(dirname(path), `.${randomUUID()}`);
  await mkdir(dirname(path), { recursive: true });
  await make(draft);
  await rename(draft, path);
}
