import { readdir } from "node:fs/promises";
import { posix } from "node:path";
import type { Split } from "../../../core/contract/benchmark.js";
import { GaiaError, UsageError } from "../../../core/contract/errors.js";
import { cachedFile, cachedSnapshots, snapshotPath } from "../../../core/hub/cache.js";
import type { Hub, Repo } from "../../../core/hub/client.js";
import { cacheFile } from "../../../core/hub/download.js";
import { latestSnapshot, listFiles } from "../../../core/hub/lookup.js";
import { cachedChecksum, verifiedFile } from "../../../core/hub/verify.js";
import { type ReadOptions, readTasks } from "../task-file/read.js";
import { type TaskSource, withChecksums } from "./source.js";

/** A repository that has its tasks in several formats is read in the first of these. */
const FORMATS = [".parquet", ".jsonl", ".csv", ".tsv", ".json", ".xlsx"];
const SPLIT_WORDS = { validation: "validation|valid|val|dev", test: "test|testing|eval", train: "train|training" };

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
