import { createHash } from "node:crypto";
import pLimit from "p-limit";
import type { Split } from "../../../core/contract/benchmark.js";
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
): Promise<Pick<TaskSource, "tasks" | "revision">> {
  const names = new Set(tasks.flatMap(({ id, fileName }) => (fileName === null || images.has(id) ? [] : [fileName])));
  const ofFiles = await pLimit(8).map(names, (name) => checksum(name));
  const ofImages = [...images.values()].map((bytes) => createHash("sha256").update(bytes).digest("hex"));
  const byName = new Map([...names].map((name, at) => [name, ofFiles[at]]));
  const byId = new Map([...images.keys()].map((id, at) => [id, ofImages[at]]));
  return {
    revision: revisionOf(tasks, ofFiles.every((known) => known !== undefined) ? [...ofFiles, ...ofImages] : []),
    tasks: tasks.map((task) => {
      const fileHash = byId.get(task.id) ?? byName.get(task.fileName ?? "");
      return fileHash && /^[\da-f]{64}$/.test(fileHash) ? { ...task, fileHash } : task;
    }),
  };
}
