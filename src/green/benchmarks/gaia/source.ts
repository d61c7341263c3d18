import { createHash } from "node:crypto";
import pLimit from "p-limit";
import type { BenchmarkTask, Split } from "../../../core/contract/benchmark.js";
import { revisionOf } from "../revision.js";
import type { TaskSet } from "../task-file/read.js";

/** A split's files, on this machine or on the Hub. */
export interface TaskSource extends TaskSet {
  name: string;
  revision: string;
  split: Split;
  folder: string;
  /** The attachment's path on this machine, fetched if need be. Undefined when the dataset lacks it. */
  attachment(fileName: string): Promise<string | undefined>;
}

/** For a dataset that has no commit of its own. `checksum` gives undefined where it cannot know an attachment's. */
export async function withChecksums(
  { tasks, images }: TaskSet,
  checksum: (fileName: string) => Promise<string | undefined>,
): Promise<TaskSet & Pick<TaskSource, "revision">> {
  const names = new Set(tasks.flatMap(({ id, fileName }) => (fileName === null || images.has(id) ? [] : [fileName])));
  const ofFiles = new Map(await pLimit(8).map(names, async (name) => [name, await checksum(name)] as const));
  const ofImages = new Map([...images].map(([id, bytes]) => [id, createHash("sha256").update(bytes).digest("hex")]));
  const all = [...ofFiles.values(), ...ofImages.values()];
  const withHash = (task: BenchmarkTask): BenchmarkTask => {
    const fileHash = ofImages.get(task.id) ?? ofFiles.get(task.fileName ?? "");
    return fileHash && /^[\da-f]{64}$/.test(fileHash) ? { ...task, fileHash } : task;
  };
  const revision = revisionOf(tasks, all.every((known) => known !== undefined) ? all : []);
  return { tasks: tasks.map(withHash), images, revision };
}
