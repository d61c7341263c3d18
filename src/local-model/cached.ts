import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { cachedSnapshots, snapshotPath } from "../core/hub/cache.js";
import type { Hub } from "../core/hub/client.js";
import { buildsAmong, chooseBuild } from "./builds.js";
import type { HubSource, ModelFile } from "./source.js";

export const convertedQuant = "Q8_0";

/** `v1` is the converter's version: raise it when the same weights would give another file. */
export function convertedFolder(hub: Hub, name: string): string {
  return join(hub.cache, "gaia-converted", "v1", name.replaceAll("/", "--"));
}

export function isConvertibleTo(quant: string | undefined): boolean {
  return quant === undefined || quant.toUpperCase() === convertedQuant;
}

/** The model, if it is on this machine and ready to load. Asks nothing of the Hub. */
export async function cachedModel(hub: Hub, { repo, quant, revision = "" }: HubSource): Promise<ModelFile | undefined> {
  const folder = convertedFolder(hub, repo);
  const converted = (await filesIn(folder)).find((name) => name.startsWith(revision) && name.endsWith(".gguf"));
  if (converted && isConvertibleTo(quant)) return { name: `${repo}:${convertedQuant}`, path: join(folder, converted) };

  for (const snapshot of await cachedSnapshots(hub, { type: "model", name: repo })) {
    const root = snapshotPath(hub, snapshot, "");
    const build = chooseBuild(buildsAmong(await filesIn(root)), quant);
    if (build?.parts[0]) return { name: `${repo}:${build.quant}`, path: join(root, build.parts[0]) };
  }
  return undefined;
}

/** Leaves out links whose blob has been deleted. */
async function filesIn(folder: string): Promise<string[]> {
  const names = await readdir(folder, { recursive: true }).catch(() => []);
  return names.filter((name) => existsSync(join(folder, name)));
}
