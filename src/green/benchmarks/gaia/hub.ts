import { readdir } from "node:fs/promises";
import { basename, dirname, posix } from "node:path";
import type { Level, Split } from "../../../core/contract/benchmark.js";
import { GaiaError, UsageError } from "../../../core/contract/errors.js";
import type { OnProgress } from "../../../core/contract/progress.js";
import { cachedFile, cachedSnapshots, snapshotPath } from "../../../core/hub/cache.js";
import type { Hub, Repo, Snapshot } from "../../../core/hub/client.js";
import { cacheFile } from "../../../core/hub/download.js";
import { HubError } from "../../../core/hub/errors.js";
import { checkAccess, type HubFile, latestSnapshot, listFiles } from "../../../core/hub/lookup.js";
import { cachedChecksum, verifiedFile } from "../../../core/hub/verify.js";
import { metadataNames, type ReadOptions, readTasks } from "../task-file/read.js";
import { type TaskSource, withChecksums } from "./source.js";

/** A repository that has its tasks in several formats is read in the first of these. */
const FORMATS = [".parquet", ".jsonl", ".csv", ".tsv", ".json", ".xlsx"];
const SPLIT_WORDS = { validation: "validation|valid|val|dev", test: "test|testing|eval", train: "train|training" };

const gaia: Repo = { type: "dataset", name: "gaia-benchmark/GAIA" };
const page = `https://huggingface.co/datasets/${gaia.name}`;

export const tokenRemedy = `Accept its terms at ${page}, make a read token at https://huggingface.co/settings/tokens, and set HF_TOKEN.`;

interface Stored {
  snapshot: Snapshot;
  metadata: string;
  /** The split's files on the Hub, where they have been listed. */
  files?: HubFile[];
}

/** `hf:OWNER/REPO`, at its latest revision. A further `/PATH` names one file or folder of it. */
export async function hubDataset(hub: Hub, dataset: string, split: Split, options: ReadOptions): Promise<TaskSource> {
  const [, name, within = ""] = /^hf:([^/]+\/[^/:]+)(?:[/:](.*?))?\/?$/.exec(dataset) ?? [];
  if (!name) throw new UsageError(`--dataset ${dataset} must have the form hf:OWNER/REPO or hf:OWNER/REPO/PATH.`);
  const repo: Repo = { type: "dataset", name };
  const [snapshot] = hub.offline ? await cachedSnapshots(hub, repo) : [await latestSnapshot(hub, repo)];
  if (!snapshot) throw new GaiaError(`${name} is not cached, and HF_HUB_OFFLINE is set. Unset it once.`);
  const listed = new Map(hub.offline ? [] : (await listFiles(hub, snapshot)).map((file) => [file.path, file]));
  const cached = hub.offline ? await readdir(snapshotPath(hub, snapshot, ""), { recursive: true }) : [];
  const paths = [...listed.keys(), ...cached.map((path) => path.replaceAll("\\", "/"))];
  const obtain = async (path: string): Promise<string | undefined> => {
    const file = listed.get(path);
    return hub.offline ? verifiedFile(hub, snapshot, path) : file && cacheFile(hub, snapshot, file);
  };
  const checksum = async (path: string): Promise<string | undefined> => {
    if (!hub.offline) return listed.get(path)?.sha256 ?? listed.get(path)?.gitSha1 ?? "missing";
    const local = await cachedFile(hub, snapshot, path);
    return local && cachedChecksum(hub, snapshot, local);
  };
  const inside = paths.filter((path) => !within || path === within || path.startsWith(`${within}/`));
  const chosen = chooseFiles(dataset, inside, split);
  hub.onProgress?.({ type: "notice", text: `Reading the tasks in ${chosen.join(", ")} of ${name}.` });
  const files: string[] = [];
  for (const path of chosen) files.push((await obtain(path)) ?? path);
  const set = await readTasks(files, options);
  const folder = posix.dirname(chosen[0] ?? "");
  return {
    name: `hf:${name}`,
    split,
    folder: posix.join(name, folder),
    ...(await withChecksums(set, (fileName) => checksum(posix.join(folder, fileName)))),
    async attachment(fileName) {
      const path = posix.join(folder, fileName);
      if (chosen.includes(path)) throw new GaiaError(`${path} holds the answers, so it cannot be an attachment.`);
      return obtain(path);
    },
  };
}

/** One file, or the shards of one. Many sets have no validation split, so the test split and then any other stand in. */
function chooseFiles(dataset: string, paths: string[], split: Split): string[] {
  const data = paths.filter(
    (path) => FORMATS.includes(posix.extname(path)) && !/(^|\/)(\.|dataset_infos?\.)/.test(path),
  );
  const metadata = data.filter((path) => posix.basename(path).startsWith("metadata."));
  const candidates = metadata.length > 0 ? metadata : data;
  const ofSplit = (words: string): string[] =>
    candidates.filter((path) => new RegExp(`(^|[/_.-])(${words})[/_.\\d-]`, "i").test(path));
  const { test, train } = SPLIT_WORDS;
  const named = [SPLIT_WORDS[split], test, train].map(ofSplit).find(({ length }) => length > 0) ?? candidates;
  const byFormat = FORMATS.map((format) => named.filter((path) => path.endsWith(format)));
  const chosen = byFormat.find(({ length }) => length > 0)?.toSorted();
  if (!chosen) throw new GaiaError(`${dataset} has no file of tasks (${FORMATS.join(", ")}).`);
  const sets = new Set(chosen.map((path) => path.replace(/[-_/]?\d+(-of-\d+.*|\.\w+)$/, "")));
  if (sets.size > 1) {
    const some = chosen.slice(0, 8).join(", ");
    throw new UsageError(
      `${dataset} holds several sets of tasks (${some}). Add the path of one file or folder to its name.`,
    );
  }
  const shards = Number(/-of-(\d+)/.exec(chosen[0] ?? "")?.[1] ?? 0);
  if (chosen.length < shards && paths.length > 1)
    throw new GaiaError(
      `Only ${chosen.length} of the ${shards} files of ${dataset} are here. Run once with the Hub in reach.`,
    );
  return chosen;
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
