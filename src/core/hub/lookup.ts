import { z } from "zod";
import type { Fetch } from "../net/http.js";
import { explain, get, type Hub, type Repo, retryWhileBusy, type Snapshot } from "./client.js";
import { HubError } from "./errors.js";

export interface HubFile {
  /** From the repository's root, with forward slashes. */
  path: string;
  size: number;
  /** Known for large (LFS) files only. */
  sha256: string | null;
  /** Git's hash, which is the checksum of a small file. Null where the Hub hides hashes from a caller without access. */
  gitSha1: string | null;
}

const sha1 = z.string().regex(/^[0-9a-f]{40}$/);
const sha256 = z.string().regex(/^[0-9a-f]{64}$/);

const entrySchema = z.object({
  path: z.string(),
  size: z.number().int().nonnegative(),
  oid: sha1.nullable().catch(null),
  lfs: z.object({ oid: sha256.nullable().catch(null) }).nullish(),
});

/** The commit that the repository's main branch is at now. */
export function latestSnapshot(hub: Hub, repo: Repo): Promise<Snapshot> {
  return lookUp(hub, repo, async (fetch) => {
    const response = await fetch(`${hub.endpoint}/api/${repo.type}s/${repo.name}/revision/main`);
    const { sha } = z.object({ sha: sha1 }).parse(await response.json());
    return { type: repo.type, name: repo.name, revision: sha, latest: true };
  });
}

/** Every file of the snapshot, or those under `folder`. */
export function listFiles(hub: Hub, snapshot: Snapshot, folder?: string): Promise<HubFile[]> {
  return lookUp(hub, snapshot, async (fetch) => {
    const library = await import("@huggingface/hub");
    const { type, name, revision } = snapshot;
    const request = { repo: { type, name }, revision, path: folder, recursive: true, hubUrl: hub.endpoint, fetch };
    const files: HubFile[] = [];
    for await (const entry of library.listFiles(request)) {
      if (entry.type !== "file") continue;
      const { path, size, oid, lfs } = entrySchema.parse(entry);
      files.push({ path, size, sha256: lfs?.oid ?? null, gitSha1: lfs ? null : oid });
    }
    return files;
  });
}

/** Rejects as a download of the file would, and keeps nothing. Anyone may list a gated repository. */
export function checkAccess(hub: Hub, snapshot: Snapshot, file: HubFile): Promise<void> {
  return lookUp(hub, snapshot, async (fetch) => (await fetch(fileUrl(hub, snapshot, file.path))).body?.cancel());
}

export function fileUrl(hub: Hub, { type, name, revision }: Snapshot, path: string): string {
  const escaped = path.split("/").map(encodeURIComponent).join("/");
  return `${hub.endpoint}/${type === "dataset" ? "datasets/" : ""}${name}/resolve/${revision}/${escaped}`;
}

async function lookUp<T>(hub: Hub, repo: Repo, ask: (fetch: Fetch) => Promise<T>): Promise<T> {
  const what = repo.name;
  if (!/^\w[\w.-]*(\/\w[\w.-]*)?$/.test(what)) throw new HubError("missing", `"${what}" is not a repository's name.`);
  try {
    return await ask((url) =>
      retryWhileBusy(hub, () =>
        get(hub, { url: String(url), what, timeout: AbortSignal.timeout(Math.ceil(hub.lookupTimeout * 1000)) }),
      ),
    );
  } catch (error) {
    const garbled = error instanceof SyntaxError || error instanceof z.ZodError;
    throw explain(hub, what, garbled ? new Error("the reply is not a Hub's") : error);
  }
}
