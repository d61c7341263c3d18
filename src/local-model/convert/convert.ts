import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, open, readdir, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { GaiaError, messageOf } from "../../core/contract/errors.js";
import type { OnProgress } from "../../core/contract/progress.js";
import { withLock } from "../../core/hub/lock.js";
import { sizeText } from "../source.js";
import { notConvertible } from "./files.js";
import { encodeGguf } from "./gguf.js";
import { describeLlama, llamaTensors } from "./llama.js";
import { isWeightsFile, listTensors } from "./safetensors.js";

/** Converts a folder of Llama safetensors to a Q8_0 GGUF file, unless `target` exists. It exists only when whole. */
export async function convertOnce(folder: string, target: string, onProgress: OnProgress): Promise<void> {
  if (existsSync(target)) return;
  const { config, metadata } = await describeLlama(folder);
  const files = (await readdir(folder)).filter(isWeightsFile);
  if (files.length === 0) throw notConvertible("it has no model.safetensors");
  const stored = await Promise.all(files.map((name) => listTensors(join(folder, name))));
  const gguf = encodeGguf(metadata, llamaTensors(config, stored.flat()));
  try {
    await mkdir(dirname(target), { recursive: true });
    const notice = "Waiting for another process that converts this model.";
    await withLock(target, { notice, onProgress }, () => writeWhole(target, gguf, onProgress));
  } catch (error) {
    throw new GaiaError(
      `Cannot write ${target} (${sizeText(gguf.size)}): ${messageOf(error)}. Make room, or set HF_HUB_CACHE.`,
    );
  }
}

async function writeWhole(target: string, gguf: ReturnType<typeof encodeGguf>, onProgress: OnProgress): Promise<void> {
  // Another process may have converted it meanwhile.
  if (existsSync(target)) return;
  const [folder, prefix] = [dirname(target), `${basename(target)}.partial-`];
  for (const name of await readdir(folder)) {
    if (name.startsWith(prefix)) await rm(join(folder, name), { force: true });
  }
  onProgress({ type: "notice", text: `Converting the model once, to ${target} (${sizeText(gguf.size)}).` });
  const partial = join(folder, prefix + randomUUID());
  const file = await open(partial, "wx");
  try {
    let done = 0;
    for await (const piece of gguf.pieces) {
      await file.writeFile(piece);
      done += piece.length;
      onProgress({ type: "bytes", label: "Converting", done, total: gguf.size });
    }
    await file.sync();
    await file.close();
    await rename(partial, target);
  } finally {
    await file.close();
    await rm(partial, { force: true });
  }
}
