import { basename, dirname } from "node:path";
import type { Level, Split } from "../../../core/contract/benchmark.js";
import { GaiaError } from "../../../core/contract/errors.js";
import type { OnProgress } from "../../../core/contract/progress.js";
import { cachedFile, cachedSnapshots } from "../../../core/hub/cache.js";
import type { Hub, Repo, Snapshot } from "../../../core/hub/client.js";
import { cacheFile } from "../../../core/hub/download.js";
import { HubError } from "../../../core/hub/errors.js";
import { checkAccess, type HubFile, latestSnapshot, listFiles } from "../../../core/hub/lookup.js";
import { verifiedFile } from "../../../core/hub/verify.js";
import { metadataNames, readTasks } from "../task-file/read.js";
import type { TaskSource } from "./source.js";

const gaia: Repo = { type: "dataset", name: "gaia-benchmark/GAIA" };
const page = `https://huggingface.co/datasets/${gaia.name}`;

export const tokenRemedy = `Accept its terms at ${page}, make a read token at https://huggingface.co/settings/tokens, and set HF_TOKEN.`;

interface Stored {
  snapshot: Snapshot;
  /** The metadata's path in the cache. */
  metadata: string;
  /** The split's files on the Hub, where they have been listed. */
  files?: HubFile[];
}

/** The cached copy is used without asking the Hub, so that a revision never changes under a user, unless `latest`. */
export async function hubSource(given: Hub, split: Split, level: Level | null, latest: boolean): Promise<TaskSource> {
  // A line of progress for each of many small files would be noise.
  const onProgress: OnProgress = (step) => (step.type === "notice" || step.total > 2e6) && given.onProgress?.(step);
  const hub = { ...given, onProgress };
  const cached = latest && !hub.offline ? undefined : await findCached(hub, split, level);
  if (cached) await verifiedFile(hub, cached.snapshot, `2023/${split}/${basename(cached.metadata)}`);
  const stored = cached ?? (await withRemedy(hub, () => fetchMetadata(hub, split, level)));
  const { snapshot, metadata } = stored;
  const fetchAttachment = async (path: string): Promise<string | undefined> => {
    stored.files ??= await listFiles(hub, snapshot, `2023/${split}`);
    const file = stored.files.find((each) => each.path === path);
    return file && cacheFile(hub, snapshot, file);
  };
  const attachment = async (fileName: string): Promise<string | undefined> => {
    const path = `2023/${split}/${fileName}`;
    return (await verifiedFile(hub, snapshot, path)) ?? withRemedy(hub, () => fetchAttachment(path));
  };
  const set = await readTasks([metadata], { signal: hub.signal });
  return { ...set, name: "gaia", revision: snapshot.revision, split, folder: dirname(metadata), attachment };
}

export async function findCached(hub: Hub, split: Split, level: Level | null): Promise<Stored | undefined> {
  for (const snapshot of await cachedSnapshots(hub, gaia)) {
    for (const name of metadataNames(level)) {
      const metadata = await cachedFile(hub, snapshot, `2023/${split}/${name}`);
      if (metadata) return { snapshot, metadata };
    }
  }
  return undefined;
}

/** Rejects as a download would, and keeps nothing. */
export function checkGate(hub: Hub): Promise<void> {
  return withRemedy(hub, async () => {
    const [snapshot, file] = await findOnHub(hub, "validation", null);
    await checkAccess(hub, snapshot, file);
  });
}

async function fetchMetadata(hub: Hub, split: Split, level: Level | null): Promise<Stored> {
  const [snapshot, file, files] = await findOnHub(hub, split, level);
  hub.onProgress?.({ type: "notice", text: `Fetching GAIA's ${split} split into ${hub.cache}` });
  return { snapshot, files, metadata: await cacheFile(hub, snapshot, file) };
}

/** The latest snapshot, the metadata in it, and all of the split's files. */
async function findOnHub(hub: Hub, split: Split, level: Level | null): Promise<[Snapshot, HubFile, HubFile[]]> {
  const snapshot = await latestSnapshot(hub, gaia);
  const files = await listFiles(hub, snapshot, `2023/${split}`);
  const [file] = metadataNames(level).flatMap((name) => files.filter(({ path }) => path === `2023/${split}/${name}`));
  if (!file) throw new GaiaError(`${gaia.name} has no metadata in 2023/${split}. Give a copy with --dataset PATH.`);
  return [snapshot, file, files];
}

/** Turns the Hub's faults into messages about GAIA. A mirror may need no token, but the Hub itself always does. */
async function withRemedy<T>(hub: Hub, work: () => Promise<T>): Promise<T> {
  const noToken = new HubError("no-token", `GAIA is gated, and no Hugging Face token is set. ${tokenRemedy}`);
  if (!hub.token && !hub.offline && page.startsWith(`${hub.endpoint}/`)) throw noToken;
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof HubError)) throw error;
    if (error.fault === "no-token") throw noToken;
    const remedies: Partial<Record<HubError["fault"], string>> = {
      refused: `Accept GAIA's terms at ${page}. A fine-grained token also needs read access to gated repositories.`,
      network: "`gaia download` keeps a copy for offline use.",
      offline: "`gaia download` fills the cache.",
    };
    throw new HubError(error.fault, `${error.message} ${remedies[error.fault] ?? ""}`.trim());
  }
}
