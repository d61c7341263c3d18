import { createHash } from "node:crypto";
import { type FileHandle, mkdir, open, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { GaiaError, messageOf } from "../contract/errors.js";
import { Scope } from "../process/waiting.js";
import { copyBlob, linkBlob, recordMain, repoFolder, sizeOf, snapshotPath } from "./cache.js";
import { checksumOf } from "./checksums.js";
import { explain, get, type Hub, pauseAfter, type Snapshot } from "./client.js";
import { HubError } from "./errors.js";
import { withLock } from "./lock.js";
import { fileUrl, type HubFile } from "./lookup.js";

const MAX_TRIES_WITHOUT_PROGRESS = 3;

interface Download {
  hub: Hub;
  url: string;
  what: string;
  file: HubFile;
}

/**
 * Gives the file's path in the cache, and downloads it first if need be. An interrupted download is resumed, and the
 * path exists only once the checksum is right. The library's own downloader is of no use on a read-only mirror.
 */
export async function cacheFile(hub: Hub, snapshot: Snapshot, file: HubFile): Promise<string> {
  const path = snapshotPath(hub, snapshot, file.path);
  // A dataset decides scores, so its cached files are read again. A model's gigabytes would delay each start.
  const isDataset = snapshot.type === "dataset";
  const isCached = async (at: string): Promise<boolean> =>
    isDataset ? (file.sha256 ?? file.gitSha1) !== null && isWhole(hub, file, at) : (await sizeOf(at)) === file.size;
  const url = fileUrl(hub, snapshot, file.path);
  const blobName = file.sha256 ?? file.gitSha1 ?? createHash("sha256").update(url).digest("hex");
  const blob = join(repoFolder(hub, snapshot), "blobs", blobName);
  if (await isCached(path)) {
    // Where Python's tools cannot link, they keep no blob. With one, the file can be verified offline.
    if (isDataset && (await sizeOf(blob)) === undefined) await copyBlob(path, blob).catch(() => {});
    return path;
  }
  if ((await sizeOf(path)) !== undefined)
    hub.onProgress?.({ type: "notice", text: `${path} differs from the Hub's file, and is fetched again.` });
  try {
    await mkdir(dirname(blob), { recursive: true });
    await withLock(`${blob}.gaia`, { ...hub, notice: "Waiting for another download of the same file." }, async () => {
      if (await isCached(blob)) return;
      await downloadBlob({ hub, url, what: `${snapshot.name}/${file.path}`, file }, blob);
    });
    await linkBlob(blob, path);
    // A mirror may give no checksums. Then the file is checked against what was downloaded.
    if (isDataset && (file.sha256 ?? file.gitSha1) === null)
      await copyBlob(blob, join(dirname(blob), await checksumOf(blob, "sha256")));
    if (snapshot.latest) await recordMain(hub, snapshot);
    return path;
  } catch (error) {
    hub.signal?.throwIfAborted();
    throw error instanceof GaiaError ? error : diskError(hub, error);
  }
}

function diskError(hub: Hub, error: unknown): GaiaError {
  return new GaiaError(`Cannot write to ${hub.cache}: ${messageOf(error)}. Make room, or set HF_HUB_CACHE.`);
}

async function downloadBlob(download: Download, blob: string): Promise<void> {
  // Python's tools take another lock, so they must not find this under their own name, `<blob>.incomplete`.
  const partial = `${blob}.gaia.incomplete`;
  if (((await sizeOf(partial)) ?? 0) > download.file.size) await rm(partial);
  const handle = await open(partial, "a");
  await fill(download, handle).finally(() => handle.close());
  if (await isWhole(download.hub, download.file, partial)) return rename(partial, blob);
  await rm(partial);
  throw new HubError("checksum", `${download.what} arrived damaged (wrong checksum) and was discarded. Try again.`);
}

async function fill(download: Download, handle: FileHandle): Promise<void> {
  const { hub, what, file } = download;
  let [furthest, failures] = [(await handle.stat()).size, 0];
  while (furthest < file.size) {
    try {
      return await appendRest(download, handle);
    } catch (error) {
      const failure = explain(hub, what, error);
      const { size } = await handle.stat();
      failures = size > furthest ? 0 : failures + 1;
      furthest = Math.max(furthest, size);
      const isPassing = failure instanceof HubError && failure.fault === "network";
      if (!isPassing || failures >= MAX_TRIES_WITHOUT_PROGRESS) throw failure;
      await pauseAfter(hub, failure, failures);
    }
  }
}

async function appendRest({ hub, url, what, file }: Download, handle: FileHandle): Promise<void> {
  const tooLong = new Error("no answer in time");
  using silence = new Scope().abortAfter(hub.downloadTimeout, tooLong);
  let done = (await handle.stat()).size;
  const headers = { "accept-encoding": "identity", ...(done > 0 && { range: `bytes=${done}-` }) };
  const response = await get(hub, { url, what, headers, timeout: silence.signal });
  if (response.status !== 206 && done > 0) {
    await handle.truncate(0);
    done = 0;
  }
  for await (const chunk of response.body ?? []) {
    await handle.appendFile(chunk).catch((error: unknown) => Promise.reject(diskError(hub, error)));
    done += chunk.length;
    if (done > file.size) return;
    silence.abortAfter(hub.downloadTimeout, tooLong);
    hub.onProgress?.({ type: "bytes", label: basename(file.path), done, total: file.size });
  }
  if (done < file.size) throw new Error("the download ended early");
  await handle.sync();
}

async function isWhole(hub: Hub, file: HubFile, path: string): Promise<boolean> {
  if ((await sizeOf(path)) !== file.size) return false;
  const expected = file.sha256 ?? file.gitSha1;
  return expected === null || expected === (await checksumOf(path, file.sha256 ? "sha256" : "git", hub.signal));
}
