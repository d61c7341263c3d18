import { hash, randomUUID } from "node:crypto";
import { mkdir, open, readdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { LlamaContextSequence } from "../llama.js";

/**
 * Keeps the model's state after a prompt's prefix (every message but the last) from one process to the next.
 * An agent's prefix is the same on every run, and a small CPU takes minutes to read it.
 */
export interface PrefixCache {
  /** Whether to save a prefix of `length` tokens, of which `cached` are read already. Asked once a request. */
  wants(length: number, cached: number): boolean;
  save(): Promise<void>;
}

/** Fewer are quick to read again. More would take gigabytes, at some 200 kB a token. */
const MIN_UNCACHED_TOKENS = 128;
const MAX_PREFIX_TOKENS = 4096;

/** Restores the saved prefix into an empty sequence. The store only saves time, so none of its faults is an error. */
export async function restorePrefix(
  sequence: LlamaContextSequence,
  modelPath: string,
  folder: string,
): Promise<PrefixCache> {
  const { size, mtimeMs } = await stat(modelPath);
  const { llama, gpuLayers } = sequence.model;
  // The state of other weights or another engine would give nonsense, or crash llama.cpp.
  const engine = [llama.llamaCppRelease.release, llama.gpu, gpuLayers, sequence.context.flashAttention];
  const stem = join(folder, digest([modelPath]), digest([size, mtimeMs, ...engine]));
  const saved = await findComplete(stem).catch(() => undefined);
  if (saved) await sequence.loadStateFromFile(saved, { acceptRisk: true }).catch(() => sequence.clearHistory());

  let asked = false;
  return {
    wants(length, cached) {
      // Only a process's first prefix is kept. Later ones hold the questions and tool results of earlier turns.
      const first = !asked;
      asked = true;
      return first && length - cached >= MIN_UNCACHED_TOKENS && length <= MAX_PREFIX_TOKENS;
    },
    save: () => saveAtomically(sequence, stem).catch(() => {}),
  };
}

/** llama.cpp aborts on a state that is cut short, so the name carries the size. */
async function completeName(stem: string, file: string): Promise<string> {
  return `${stem}-${(await stat(file)).size}.state`;
}

async function findComplete(stem: string): Promise<string | undefined> {
  for (const name of await readdir(dirname(stem))) {
    const file = join(dirname(stem), name);
    if (file === (await completeName(stem, file))) return file;
  }
  return undefined;
}

async function saveAtomically(sequence: LlamaContextSequence, stem: string): Promise<void> {
  const folder = dirname(stem);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  for (const name of await readdir(folder)) await rm(join(folder, name), { force: true });
  const partial = join(folder, `${randomUUID()}.partial`);
  try {
    await sequence.saveStateToFile(partial);
    const handle = await open(partial, "r+");
    await handle.sync().finally(() => handle.close());
    await rename(partial, await completeName(stem, partial));
  } finally {
    await rm(partial, { force: true });
  }
}

function digest(parts: unknown[]): string {
  return hash("sha256", JSON.stringify(parts)).slice(0, 16);
}
