import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { cachedSnapshots, snapshotPath } from "../core/hub/cache.js";
import type { Hub } from "../core/hub/client.js";
import type { HubSource, ModelFile } from "./source.js";

interface Build {
  quant: string;
  /** A large model comes in several files. llama.cpp is given the first. */
  parts: string[];
}

const PART_SUFFIX = /(?:-\d{5}-of-(\d{5}))?\.gguf$/i;
const QUANT_SUFFIX = /(?:^|[-_./])((?:UD-)?(?:[IT]?Q\d\w*|BF16|FP?(?:16|32)|MXFP4\w*))$/i;
const PREFERRED_QUANTS = ["Q4_K_M", "Q8_0"];

export const convertedQuant = "Q8_0";

/** The builds of which every part is among `paths`. A vision projector is not a model. */
export function buildsAmong(paths: string[]): Build[] {
  const files = paths.filter((path) => PART_SUFFIX.test(path) && !/mmproj|imatrix\.gguf$/i.test(path)).sort();
  const stemOf = (path: string): string => path.replace(PART_SUFFIX, "");
  return [...new Set(files.map(stemOf))].flatMap((stem) => {
    const parts = files.filter((path) => stemOf(path) === stem);
    const whole = parts.length >= Number(PART_SUFFIX.exec(parts[0] ?? "")?.[1] ?? 1);
    return whole ? [{ quant: QUANT_SUFFIX.exec(stem)?.[1]?.toUpperCase() ?? stem, parts }] : [];
  });
}

/** The build that was named, by its quantisation or its file; else a usual one, or the only one. */
export function chooseBuild(builds: Build[], quant: string | undefined): Build | undefined {
  const named = (wanted: string): Build | undefined =>
    builds.find((build) => [build.quant, build.parts[0]].some((name) => name?.toUpperCase() === wanted.toUpperCase()));
  if (quant) return named(quant);
  return PREFERRED_QUANTS.map(named).find(Boolean) ?? (builds.length === 1 ? builds[0] : undefined);
}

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
