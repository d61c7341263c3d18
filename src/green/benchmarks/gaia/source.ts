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

/** Of a dataset that has no commit of its own. `checksum` gives undefined where it cannot know an attachment's. */
export async function contentRevision(
  { tasks, images }: TaskSet,
  checksum: (fileName: string) => Promise<string | undefined>,
): Promise<string> {
  const names = new Set(tasks.flatMap(({ id, fileName }) => (fileName === null || images.has(id) ? [] : [fileName])));
  const ofFiles = await pLimit(8).map(names, (name) => checksum(name));
  const ofImages = [...images.values()].map((bytes) => createHash("sha256").update(bytes).digest("hex"));
  return revisionOf(tasks, ofFiles.every((known) => known !== undefined) ? [...ofFiles, ...ofImages] : []);
}
