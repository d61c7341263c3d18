import { createHash } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import pLimit from "p-limit";
import type { BenchmarkTask, Split } from "../../../core/contract/benchmark.js";
import { codeOf, GaiaError, messageOf } from "../../../core/contract/errors.js";
import type { Attachment } from "../../../core/contract/solver.js";
import { revisionOf } from "../revision.js";
import { refuseLfsPointer, type TaskSet } from "../task-file/read.js";
import { sentName } from "./prompt.js";

/** A split's files, on this machine or on the Hub. */
export interface TaskSource extends TaskSet {
  name: string;
  revision: string;
  split: Split;
  folder: string;
  /** The attachment's path on this machine, fetched if need be. Undefined when the dataset lacks it. */
  attachment(fileName: string): Promise<string | undefined>;
}

/** In base64, this still fits the 64 MB that an agent's service takes. */
const maxBytes = 45e6;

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

/** Fetches and reads each attachment once. One message counts all that are missing. */
export async function prepareAttachments(source: TaskSource, tasks: BenchmarkTask[]): Promise<void> {
  const limit = pLimit(4);
  const lacks = async (task: BenchmarkTask): Promise<boolean> =>
    task.fileName !== null && (await readAttachment(source, task.id, task.fileName)) === undefined;
  const lacking = await limit.map(tasks, lacks).finally(() => limit.clearQueue());
  const [first, ...others] = tasks.filter((_, at) => lacking[at]);
  if (first) throw missing(source, first, others.length);
}

export async function attachmentsOf(source: TaskSource, task: BenchmarkTask): Promise<Attachment[]> {
  if (task.fileName === null) return [];
  const bytes = await readAttachment(source, task.id, task.fileName);
  if (bytes === undefined) throw missing(source, task, 0);
  const { lookup } = await import("mime-types");
  const name = sentName(task, task.fileName);
  return [{ name, mediaType: lookup(name) || "application/octet-stream", bytes }];
}

async function readAttachment(source: TaskSource, id: string, fileName: string): Promise<Buffer | undefined> {
  const tooLarge = (what: string): GaiaError =>
    new GaiaError(`${what} is over ${maxBytes / 1e6} MB, the limit for an attachment.`);
  const image = source.images.get(id);
  if (image && image.length > maxBytes) throw tooLarge(`The image of task ${id}`);
  if (image) return image;
  const file = await source.attachment(fileName);
  if (file === undefined) return undefined;
  const unreadable = (error: unknown): never => {
    throw new GaiaError(`Cannot read the attachment ${file} (${codeOf(error) ?? messageOf(error)}).`);
  };
  if ((await stat(file).catch(unreadable)).size > maxBytes) throw tooLarge(file);
  const bytes = await readFile(file).catch(unreadable);
  refuseLfsPointer(file, bytes);
  return bytes;
}

function missing(source: TaskSource, task: BenchmarkTask, others: number): GaiaError {
  const more = others > 0 ? `, and so ${others === 1 ? "is 1 more" : `are ${others} more`}` : "";
  const place = source.name === "gaia" ? "the Hub's repository" : source.folder;
  return new GaiaError(
    `The attachment ${task.fileName} of task ${task.id} is missing from ${place}${more}. ` +
      "Restore it, or choose other tasks with --task-ids.",
  );
}
