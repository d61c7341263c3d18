import { attemptAsync, pick } from "es-toolkit";
import type { Benchmark, BenchmarkTask, Level, Split } from "../../../core/contract/benchmark.js";
import type { Check } from "../../../core/contract/check.js";
import { messageOf, UsageError } from "../../../core/contract/errors.js";
import { type Hub, openHub } from "../../../core/hub/client.js";
import { packagePath } from "../../../core/process/package.js";
import { absolutePath } from "../../../core/settings/host.js";
import { hubSettings, hubToken } from "../../../core/settings/hub.js";
import type { GreenSettings } from "../../../core/settings/settings.js";
import type { BenchmarkOptions } from "../definition.js";
import { checkGate, findCached, hubDataset, hubSource, tokenRemedy } from "./hub.js";
import { localSource } from "./local-source.js";
import { gradedTask } from "./prompt.js";
import { attachmentsOf, prepareAttachments, type TaskSource } from "./source.js";

type DownloadOptions = Omit<BenchmarkOptions, "dataset" | "grade">;
type Downloaded = Pick<TaskSource, "revision" | "split" | "folder"> &
  Record<"tasks" | "attachments", number> & { level: Level | null };

/** `dataset` is `gaia`, `practice`, `hf:OWNER/REPO` or a path. */
export async function loadGaia(options: BenchmarkOptions): Promise<Benchmark> {
  const source = await sourceFor(options);
  return {
    ...pick(source, ["name", "revision", "split"]),
    tasks: tasksOf(source, options.level),
    prepare: (tasks) => prepareAttachments(source, tasks),
    open: async (task) => gradedTask(task, await attachmentsOf(source, task), options.grade),
    close: async () => {},
  };
}

/** Brings the Hub's latest revision of a split or level into the cache, with its attachments. */
export async function downloadGaia(options: DownloadOptions): Promise<Downloaded> {
  const { split, level } = options;
  const source = await hubSource(hubFor(options), split, level, true);
  const tasks = tasksOf(source, level);
  await prepareAttachments(source, tasks);
  const attachments = tasks.filter((task) => task.fileName !== null).length;
  return { revision: source.revision, split, level, tasks: tasks.length, attachments, folder: source.folder };
}

/** Whether the split is cached or a token is set. It does not ask the Hub. */
export async function gaiaIsAvailable(settings: GreenSettings, split: Split): Promise<boolean> {
  const hub = hubFor({ settings });
  return hub.token !== undefined || (await findCached(hub, split, null)) !== undefined;
}

export async function checkDataset(settings: GreenSettings): Promise<Check[]> {
  const failed = (error: unknown): Omit<Check, "name"> => ({ state: "fail", detail: messageOf(error) });
  return [{ name: "dataset", ...(await datasetState(settings).catch(failed)) }];
}

async function datasetState(settings: GreenSettings): Promise<Omit<Check, "name">> {
  const hub = hubFor({ settings });
  const cached = await findCached(hub, "validation", null);
  const copy = cached && `GAIA's validation split is cached, at revision ${cached.snapshot.revision.slice(0, 7)}`;
  if (hub.token && !hub.offline) {
    const [error] = await attemptAsync(() => checkGate(hub));
    if (!error) return { state: "ok", detail: `the token opens GAIA${copy ? `; ${copy}` : ""}` };
    const [cause = "", ...remedy] = messageOf(error).split(/(?<=\.) /);
    const detail = copy ? `${copy}, but ${cause}` : cause;
    return { state: copy ? "warn" : "fail", detail, remedy: remedy.join(" ") || undefined };
  }
  if (copy) return { state: "ok", detail: copy };
  if (hub.token) {
    const remedy = "Unset HF_HUB_OFFLINE and run `gaia download`.";
    return { state: "fail", detail: "GAIA is not cached, and HF_HUB_OFFLINE is set", remedy };
  }
  const detail = "GAIA is not cached and no token is set, so `gaia launch` uses the practice set";
  return { state: "warn", detail, remedy: `GAIA is gated. ${tokenRemedy}` };
}

async function sourceFor(options: BenchmarkOptions): Promise<TaskSource> {
  const { dataset, split, level } = options;
  if (dataset.toLowerCase() === "gaia") return hubSource(hubFor(options), split, level, false);
  const { columns, encoding, hubTokenPath, host } = options.settings;
  const reading = { columns, encoding, onProgress: options.onProgress, signal: options.signal };
  const keyFiles = [host.variables.GAIA_ENV_FILE, ".env", hubTokenPath].flatMap((path) =>
    path ? absolutePath(path, host.home) : [],
  );
  if (dataset.startsWith("hf:")) return hubDataset(hubFor(options), dataset, split, reading);
  if (dataset.toLowerCase() !== "practice") return localSource(dataset, split, level, { ...reading, keyFiles });
  if (split !== "validation") throw new UsageError(`The practice set has no ${split} split. Use --split validation.`);
  return { ...(await localSource(packagePath("practice"), split, level, { isOurs: true })), name: "practice" };
}

function hubFor({ settings, onProgress, signal }: Pick<DownloadOptions, "settings" | "onProgress" | "signal">): Hub {
  return openHub(hubSettings(settings), settings.host, { token: hubToken(settings), onProgress, signal });
}

function tasksOf(source: TaskSource, level: Level | null): BenchmarkTask[] {
  return source.tasks.filter((task) => level === null || task.level === level);
}
