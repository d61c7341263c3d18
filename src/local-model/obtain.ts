import { createHash } from "node:crypto";
import { readdir, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { GaiaError, UsageError } from "../core/contract/errors.js";
import type { OnProgress } from "../core/contract/progress.js";
import { cachedFile, repoFolder, snapshotPath } from "../core/hub/cache.js";
import type { Hub, Snapshot } from "../core/hub/client.js";
import { cacheFile } from "../core/hub/download.js";
import { type HubFile, latestSnapshot, listFiles } from "../core/hub/lookup.js";
import { buildsAmong, cachedModel, chooseBuild, convertedFolder, convertedQuant, isConvertibleTo } from "./cached.js";
import { convertOnce } from "./convert/convert.js";
import { descriptionFiles } from "./convert/files.js";
import { describeLlama } from "./convert/llama.js";
import { isWeightsFile } from "./convert/safetensors.js";
import { type HubSource, type ModelFile, type ModelSource, sizeText } from "./source.js";

type ReportingHub = Hub & { onProgress: OnProgress };

export async function obtainModel(hub: ReportingHub, source: ModelSource): Promise<ModelFile> {
  if (source.kind === "hub") return (await cachedModel(hub, source)) ?? fromHub(hub, source);
  if (source.kind === "folder") return fromFolder(hub, source.path);
  return { name: basename(source.path).replace(/\.gguf$/i, ""), path: source.path };
}

async function fromHub(hub: ReportingHub, { repo: name, quant, revision }: HubSource): Promise<ModelFile> {
  const repo = { type: "model", name } as const;
  const snapshot = revision ? { ...repo, revision } : await latestSnapshot(hub, repo);
  const files = await listFiles(hub, snapshot);
  const builds = buildsAmong(files.map(({ path }) => path));
  const build = chooseBuild(builds, quant);
  if (build?.parts[0]) {
    const parts = files.filter(({ path }) => build.parts.includes(path));
    await download(hub, snapshot, parts);
    return { name: `${name}:${build.quant}`, path: snapshotPath(hub, snapshot, build.parts[0]) };
  }

  const hasWeights = files.some(({ path }) => isWeightsFile(path));
  if (hasWeights && isConvertibleTo(quant)) return fromSafetensors(hub, snapshot, files);
  const quants = [...builds.map((build) => build.quant), ...(hasWeights ? [convertedQuant] : [])];
  if (quants.length === 0) throw new GaiaError(`${name} holds neither a GGUF file nor model.safetensors.`);
  throw new UsageError(`${name} comes as ${quants.join(", ")}. Name one of them, as in hf:${name}:${quants[0]}.`);
}

async function fromSafetensors(hub: ReportingHub, snapshot: Snapshot, files: HubFile[]): Promise<ModelFile> {
  const folder = snapshotPath(hub, snapshot, "");
  for (const file of files.filter(({ path }) => descriptionFiles.includes(path))) {
    await cacheFile({ ...hub, onProgress: undefined }, snapshot, file);
  }
  await describeLlama(folder);
  const weights = files.filter(({ path }) => isWeightsFile(path));
  await download(hub, snapshot, weights);
  const path = join(convertedFolder(hub, snapshot.name), `${snapshot.revision}-${convertedQuant}.gguf`);
  await convertOnce(folder, path, hub.onProgress);
  return { name: `${snapshot.name}:${convertedQuant}`, path };
}

async function download(hub: ReportingHub, snapshot: Snapshot, files: HubFile[]): Promise<void> {
  let bytes = 0;
  for (const file of files) bytes += (await cachedFile(hub, snapshot, file.path)) ? 0 : file.size;
  if (bytes > 0) {
    const route = `from ${new URL(hub.endpoint).host} to ${repoFolder(hub, snapshot)}`;
    hub.onProgress({ type: "notice", text: `Downloading the model ${snapshot.name} (${sizeText(bytes)}) ${route}.` });
  }
  for (const file of files) await cacheFile(hub, snapshot, file);
}

/** The result is named after the files' sizes and times, so that retrained weights are converted again. */
async function fromFolder(hub: ReportingHub, folder: string): Promise<ModelFile> {
  const names = (await readdir(folder)).sort();
  if (!names.some(isWeightsFile)) {
    throw new UsageError(`${folder} has no model.safetensors. For a GGUF model, name the .gguf file itself.`);
  }
  const hash = createHash("sha256").update(folder);
  for (const name of names.filter((name) => isWeightsFile(name) || descriptionFiles.includes(name))) {
    const { size, mtimeMs } = await stat(join(folder, name));
    hash.update(`\0${name} ${size} ${mtimeMs}`);
  }
  const path = join(convertedFolder(hub, "local"), `${hash.digest("hex").slice(0, 16)}-${convertedQuant}.gguf`);
  await convertOnce(folder, path, hub.onProgress);
  return { name: `${basename(folder)}:${convertedQuant}`, path };
}
