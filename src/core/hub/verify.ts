import { join } from "node:path";
import { basename } from "node:path/posix";
import { messageOf } from "../contract/errors.js";
import { cachedFile, repoFolder, sizeOf } from "./cache.js";
import { checksumOf } from "./checksums.js";
import type { Hub, Snapshot } from "./client.js";
import { cacheFile } from "./download.js";
import { HubError } from "./errors.js";
import { listFiles } from "./lookup.js";

/** As `cachedFile`, for a file that decides a score. One that the cache cannot vouch for is checked with the Hub. */
export async function verifiedFile(hub: Hub, snapshot: Snapshot, path: string): Promise<string | undefined> {
  const local = await cachedFile(hub, snapshot, path);
  if (!local || (await cachedChecksum(hub, snapshot, local))) return local;
  try {
    const folder = path.slice(0, -basename(path).length - 1) || undefined;
    const file = (await listFiles(hub, snapshot, folder)).find((each) => each.path === path);
    if (!file) throw new Error("The Hub has no such file, so delete it.");
    return await cacheFile(hub, snapshot, file);
  } catch (error) {
    hub.signal?.throwIfAborted();
    const cause = hub.offline ? "Unset HF_HUB_OFFLINE once." : messageOf(error);
    throw new HubError(
      "checksum",
      `${local} does not match a checksum of the Hub's, so it may have been edited, and it could not be fetched again. ${cause}`,
    );
  }
}

/** Whoever fills the cache names each blob after its checksum on the Hub, so an intact file's checksum names a blob. */
export async function cachedChecksum(hub: Hub, snapshot: Snapshot, local: string): Promise<string | undefined> {
  for (const kind of ["sha256", "git"] as const) {
    const checksum = await checksumOf(local, kind, hub.signal);
    if ((await sizeOf(join(repoFolder(hub, snapshot), "blobs", checksum))) !== undefined) return checksum;
  }
  return undefined;
}
